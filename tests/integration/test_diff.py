"""Two builds, compared by meaning."""

import json

import pytest
from harness import need


def diff(box, a, b, **options):
    box.write("a.log", a + "\n")
    box.write("b.log", b + "\n")
    return box.flagman("diff", "a.log", "b.log", **options).stdout


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("-DA -DB=2 -Wall -g", "-g -Wall -D B=2 -DA=1"),
        ("-O1 -O3", "-O3"),
        ("-DA=1 -DA=2", "-DA=2"),
        ("-fno-inline -finline", "-finline"),
        ("-Ix -isystem y", "-isystem ./y -I x/../x"),
        ("-O2 -ffast-math -mavx2", "-mavx2 -ffast-math -O2"),
        ("-MD -MF a.d -o a.o", "-o other/a.o"),
    ],
)
def test_what_has_no_effect_is_ignored(box, a, b):
    assert diff(box, f"g++ {a} -c a.cpp", f"g++ {b} -c a.cpp") == "no difference in 1 command\n"


def test_the_linkers_dependency_file_is_ignored(box):
    a, b = "-Wl,--dependency-file=a.d", "-Xlinker --dependency-file -Xlinker b.d"
    assert diff(box, f"g++ a.o {a} -o app", f"g++ a.o {b} -o app") == "no difference in 1 command\n"


def test_spellings_of_nvcc_are_one_option(box):
    a = "nvcc -arch=sm_80 -expt-extended-lambda -Xcompiler=-fPIC,-Wall -c a.cu"
    b = "nvcc --gpu-architecture sm_80 --extended-lambda -Xcompiler -Wall -Xcompiler -fPIC -c a.cu"
    diff(box, a, b)


@pytest.mark.parametrize(
    ("a", "b", "shown"),
    [
        ("g++ -O3 -c a.cpp", "g++ -O3 -O1 -c a.cpp", "-O3 -> -O1"),
        ("g++ -DA -c a.cpp", "g++ -DA -UA -c a.cpp", "-DA -> -UA"),
        (
            "g++ -I/x -I/y -c a.cpp",
            "g++ -I/y -I/x -c a.cpp",
            "order of -I: -I/x first -> -I/y first",
        ),
        ("g++ a.o -lx -ly -o app", "g++ a.o -ly -lx -o app", "order of libraries"),
        ("g++-12 -c a.cpp", "g++-13 -c a.cpp", "compiler: gcc 12 -> gcc 13"),
        ("nvcc -ccbin g++ -c a.cu", "nvcc -ccbin CC -c a.cu", "host compiler: g++ -> CC"),
        ("g++ -c a.cpp", "g++ -c a.cpp\ng++ -c b.cpp", "only in b.log: b.cpp"),
    ],
)
def test_what_has_an_effect_is_shown(box, a, b, shown):
    assert shown in diff(box, a, b, status=1)


def test_a_change_that_many_files_share_is_one_line(box):
    def log(root, options):
        return "\n".join(f"g++ {options} -I{root}/inc -c {root}/s{i}.cpp" for i in range(50))

    shown = diff(box, log("/home/a/p", "-O2"), log("/scratch/q", "-O2 -ffast-math"), status=1)
    assert shown == "a.log -> b.log\nall 50 files\n  + -ffast-math\n"


def test_kokkos_options(box):
    box.kokkos("4.3.01", "ENABLE_CUDA ENABLE_IMPL_CUDA_MALLOC_ASYNC", name="site")
    box.kokkos("4.6.01", "ENABLE_CUDA", name="mine")
    shown = box.flagman("diff", "site", "mine", status=1).stdout
    assert "4.3.01 -> 4.6.01" in shown and "- Kokkos options: KOKKOS_ENABLE_IMPL_CUDA" in shown


def build_in(box, root, generator="Ninja", rules="", **options):
    box.write(f"{root}/lib/part.cpp")
    box.write(f"{root}/main.cpp", "int main() {}\n")
    box.write(f"{root}/lib/CMakeLists.txt", "add_library(part SHARED part.cpp)\n")
    box.write(
        f"{root}/CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.20)
        project(demo CXX)
        include_directories(lib ${CMAKE_BINARY_DIR}/generated)
        add_compile_definitions(DATA="${CMAKE_SOURCE_DIR}/data")
        add_subdirectory(lib)
        add_executable(app main.cpp)
        target_link_libraries(app part)
        """,
    )
    box.rules(rules, f"{root}/flagman.toml")
    build = f"{root.replace('/', '-')}-build"
    exports = "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
    box.cmake(exports, source=root, build=build, generator=generator, **options)
    box.build(build)
    return build


def test_one_project_in_two_places_shows_no_difference(box):
    first, second = build_in(box, "one"), build_in(box, "elsewhere/two", "Unix Makefiles")
    assert box.flagman("diff", first, second).stdout == "no difference in 4 commands\n"
    without = build_in(box, "three", module=False)
    assert "no difference in 2 commands" in box.flagman("diff", first, without).stdout
    box.flagman("diff", f"{second}/compile_commands.json", f"{without}/compile_commands.json")


def test_a_rule_is_named_as_the_cause(box):
    rule = '[[rule]]\nid = "slow"\nwhy = "w"\nwhen = { source = "part.cpp" }\nadd = ["-O1"]'
    builds = build_in(box, "one"), build_in(box, "two", rules=rule)
    [group] = box.json("diff", *builds, status=1)["groups"]
    assert [file.split("/")[-1] for file in group["files"]] == ["part.cpp"]
    assert group["changes"] == [
        {"topic": "option", "a": "", "b": "-O1"},
        {"topic": "rules", "a": "none", "b": "slow"},
    ]
    box.flagman("diff", "--view=asked", *builds)


def test_stats_and_their_trace(box):
    box.start_recording()
    box.script("cc", "case $2 in slow.c) sleep 0.3 ;; esac")
    for source in ("quick.c", "slow.c"):
        box.flagman("./cc", "-c", source)
    stats = box.json("stats", "--trace=trace.json", "--top=1")
    longest = max(box.records(), key=lambda record: record["wall_seconds"])
    assert stats["commands"] == 2 and len(stats["largest"]) == 1
    assert stats["slowest"][0]["file"].endswith(longest["sources"][0])
    events = [
        event for event in json.loads(box.read("trace.json"))["traceEvents"] if "dur" in event
    ]
    assert [event["name"] for event in events] == ["quick.c", "slow.c"]
    assert events[0]["ts"] == 0 and events[0]["dur"] <= events[1]["ts"]
    assert "slow.c" in box.flagman("stats").stdout


@pytest.mark.parametrize(
    ("a", "b", "shown"),
    [
        ("ifx -r8 -c a.f90", "ifx -real-size 64 -c a.f90", "no difference"),
        ("ifx -r8 -c a.f90", "ifx -r8 -real-size 32 -c a.f90", "-r8 -> -real-size 32"),
        ("ifx -xHost -c a.f90", "ifx -xCORE-AVX2 -c a.f90", "-xHost -> -xCORE-AVX2"),
        (
            "ifx -check bounds,uninit -c a.f90",
            "ifx -check uninit -check bounds -c a.f90",
            "no diff",
        ),
        ("crayftn -M 878 -hipa0 -c a.f90", "crayftn -M878 -h ipa0 -c a.f90", "no difference"),
        ("crayftn -O2,ipa0 -c a.f90", "crayftn -O2,ipa3 -c a.f90", "ipa0 -> "),
        ("xlf -WF,-DA,-DB -c a.F90", "xlf -WF,-DB -WF,-DA -c a.F90", "no difference"),
        ("g++ -finline -c a.cpp", "g++ -fno-inline -c a.cpp", "-finline -> -fno-inline"),
        ("g++ -march=a -c a.cpp", "g++ -march=b -c a.cpp", "-march=a -> -march=b"),
    ],
)
def test_each_command_is_compared_in_its_own_dialect(box, a, b, shown):
    assert shown in diff(box, a, b, status=None)


def test_each_source_of_a_command_is_compared_alone(box):
    together = "gcc -O2 -c a.c -x c++ b.c"
    assert "no difference in 2" in diff(box, together, "gcc -O2 -c a.c\ngcc -O2 -c -x c++ b.c")
    shown = diff(box, together, "gcc -O2 -c a.c b.c", status=1)
    assert shown.endswith("\nb.c\n  language: c++ -> c\n")


def test_many_sources_in_one_command(box):
    sources = " ".join(f"routine{i}.f" for i in range(3000))
    shown = diff(box, f"gfortran -O2 -c {sources}", f"gfortran -O3 -c {sources}", status=1)
    assert shown.endswith("all 3000 files\n  -O2 -> -O3\n")


def record_in(box, name, *words, **env):
    box.write(f"{name}/{words[-1]}")
    (box.path / name / ".flagman").mkdir()
    box.flagman(*words, cwd=name, env=env)
    return name


def test_options_in_a_variable_count_as_options(box):
    words = [need("nvcc"), "-arch=sm_80", "-c", "k.cu"]
    plain = record_in(box, "plain", *words)
    fast = record_in(box, "fast", *words, NVCC_APPEND_FLAGS="--use_fast_math")
    shown = box.flagman("diff", plain, fast, status=1).stdout
    assert "NVCC_APPEND_FLAGS: unset -> --use_fast_math" in shown and "  + -" in shown
    log = box.write("fast/a.log", "NVCC_APPEND_FLAGS= nvcc -arch=sm_80 -use_fast_math -c k.cu\n")
    box.flagman("diff", log, fast)


def test_only_the_variables_that_the_compiler_reads_differ(box):
    words = ["gcc", "-c", "a.c"]
    plain = record_in(box, "plain", *words, LOADEDMODULES="gcc/12:cmake")
    other = {"NVCC_APPEND_FLAGS": "-G", "OMPI_CFLAGS": "-g", "LIBRARY_PATH": "/x"}
    box.flagman(
        "diff", plain, record_in(box, "other", *words, LOADEDMODULES="cmake:gcc/12", **other)
    )
    changed = record_in(box, "changed", *words, CPATH="/sw/include", LOADEDMODULES="gcc/13:cmake")
    shown = box.flagman("diff", plain, changed, status=1).stdout
    assert "CPATH: unset -> /sw/include" in shown and "modules: gcc/12 -> gcc/13" in shown


def test_a_variable_that_an_input_could_not_show_is_not_compared(box):
    build = record_in(box, "new", "gcc", "-c", "a.c", CPATH="/sw/include")
    box.flagman("diff", build, box.write("new/a.log", "gcc -c a.c\n"))
    [record] = box.records(build)
    del record["release"], record["environment"]["CPATH"]
    box.flagman("diff", build, box.write("old.jsonl", json.dumps(record, separators=(",", ":"))))


@pytest.mark.parametrize("wrapper", ["mpicc.openmpi", "mpicc.mpich"])
def test_an_mpi_wrappers_own_options_are_no_difference_from_a_log(box, wrapper):
    need(wrapper)
    box.write("a.c", "int main(void) { return 0; }\n")
    box.write("Makefile", "app: a.o; $(CC) a.o -o $@\na.o: a.c; $(CC) $(O) -c $< -o $@\n")
    box.write("make.log", box.run("make", f"CC={wrapper}", "O=-O1").stdout)
    box.flagman("record", "--", "make", "-B", f"CC={wrapper}", "O=-O1")
    assert box.json("diff", "make.log", ".")["compared"] == 2
    box.rules('[[rule]]\nid = "r"\nwhy = "A reason."\nadd = ["-pthread"]')
    box.flagman("record", "--", "make", "-B", f"CC={wrapper}", "O=-O2")
    groups = box.json("diff", "make.log", ".", status=1)["groups"]
    found = {change["b"] for group in groups for change in group["changes"]}
    assert found == {"-O2", "-pthread", "r"}


@pytest.mark.parametrize("version, status", [("12.2", 0), ("12", 0), ("12.20", 1), ("12.2.1", 1)])
def test_a_version_with_fewer_parts_is_no_other_version(box, version, status):
    box.write("a.c")
    for name, number in (("a", "12.2.0"), ("b", version)):
        box.flagman("gcc", "-c", "a.c", env={"FLAGMAN_RECORD_DIR": box.path / name})
        [journal] = (box.path / name).glob("*.jsonl")
        record = json.loads(journal.read_text())
        record["toolchain"]["version"] = number
        journal.write_text(json.dumps(record, separators=(",", ":")) + "\n")
    box.flagman("diff", "a", "b", status=status)


@pytest.mark.parametrize(
    "pair",
    [
        "-ffast-math -fno-finite-math-only",
        "-mavx2 -mno-avx",
        "-fsanitize=address -fno-sanitize=all",
        "-fPIC -fPIE",
    ],
)
def test_the_order_of_options_that_undo_each_other(box, pair):
    swapped = " ".join(pair.split()[::-1])
    found = diff(box, f"g++ {pair} -c a.cpp", f"g++ {swapped} -c a.cpp", status=1)
    assert f"order: {pair} -> {swapped}" in found


def test_the_macros_of_a_separate_preprocessing(box):
    log = "gfortran -E -DV=%d p.F90 > p.f90\ngfortran -c p.f90"
    assert "p.F90\n  -DV=1 -> -DV=2" in diff(box, log % 1, log % 2, status=1)
    diff(box, log % 1, "gcc -MM a.c\ngfortran -c p.f90")


def test_a_log_whose_objects_are_gone(box):
    box.write("p/a.c", "int main(void) { return 0; }\n")
    box.write("p/Makefile", "app: a.o; $(CC) a.o -o app")
    box.write("make.log", box.flagman("record", "--", "make", cwd="p").stdout)
    box.run("rm", "p/a.o", "p/app")
    box.flagman("diff", "../make.log", ".", cwd="p")


@pytest.mark.parametrize("wrapper", ["mpicc.openmpi", "mpicc.mpich"])
def test_flagman_behind_a_wrapper_alone(box, wrapper):
    box.start_recording()
    box.write("a.c", "int main(void) { return 0; }\n")
    box.write("Makefile", "CFLAGS = -pthread\napp: a.o; $(CC) a.o -o app")
    env = {"OMPI_CC": "flagman-cc", "MPICH_CC": "flagman-cc", "FLAGMAN_CC": "gcc"}
    log = box.run("make", f"CC={need(wrapper)}", env=env).stdout
    box.write("same.log", log)
    box.write("other.log", log.replace("-pthread", "-O2"))
    assert box.flagman("diff", "same.log", ".").stdout == "no difference in 2 commands\n"
    box.run("cp", "-r", ".flagman", box.tmp / "behind")
    box.flagman("record", "--", "make", "-B", f"CC={wrapper}", env=env, status=None)
    box.flagman("record", "--", "make", "-B", f"CC={wrapper}", env=env)
    box.flagman("diff", box.tmp / "behind", ".")
    assert "- -O2\n  + -pthread\n" in box.flagman("diff", "other.log", ".", status=1).stdout
