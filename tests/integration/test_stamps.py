"""Programs that say how they were built, with a stamp and without."""

import json
import re
import shutil
import struct

import jsonschema
import pytest
from harness import need

SECTION = ".gnu.warning_flagman"
ON = {"FLAGMAN_STAMP": 1}
ASKS_FOR_OTHER = """
    [[rule]]
    id = "asks"
    why = "It has the script asked for its version."
    when = { source = "**/other.c", version = ">= 5" }
    add = ["-O1"]
"""
PROJECT = """
    project(app C)
    add_library(part STATIC part.c unused.c)
    add_library(deep SHARED deep.c)
    add_library(near SHARED near.c)
    target_link_libraries(near PRIVATE deep)
    add_executable(app main.c)
    target_link_libraries(app part near)
"""


def write_sources(box, directory="."):
    box.write(f"{directory}/main.c", "int part(), near(); int main() { return part() + near(); }\n")
    box.write(f"{directory}/part.c", "int part() { return 0; }\n")
    box.write(f"{directory}/unused.c", "int unused() { return 1; }\n")
    box.write(f"{directory}/near.c", "int deep(); int near() { return deep(); }\n")
    box.write(f"{directory}/deep.c", "int deep() { return 0; }\n")
    box.write(f"{directory}/CMakeLists.txt", PROJECT)


def sources_in(box, program):
    return sorted(entry["file"].rsplit("/")[-1] for entry in box.json("db", program))


def stamp_of(box, program):
    """Its lines, read as the manual says."""
    box.run(need("objcopy", "zstd"), f"--dump-section={SECTION}=note", program, "/dev/null")
    note = (box.path / "note").read_bytes()
    box.write("note.zst", note[20 : 20 + struct.unpack_from("<I", note, 4)[0]])
    return box.run("zstd", "-dc", "note.zst").stdout


def archived(box, *link_options, compile_options=(), archiver="rcs", name="app"):
    write_sources(box)
    box.flagman("gcc", *compile_options, "-c", "main.c", "part.c")
    for source in ("unused.c", "near.c", "deep.c"):
        box.flagman("gcc", *compile_options, "-c", source)
    box.run("gcc-ar", archiver, "libp.a", "part.o", "unused.o", "near.o", "deep.o")
    linked = box.flagman("gcc", "main.o", "-L.", "-lp", *link_options, "-o", name, env=ON)
    assert linked.stderr == ""
    box.run(f"./{name}")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_cmake_project(box, generator):
    write_sources(box)
    box.cmake("-Wno-dev", generator=generator)
    box.build()
    assert "has no stamp" in box.flagman("db", "build/app", status=2).stderr
    box.rules("stamp = true")
    assert "Building" not in box.build().stdout
    assert "Linking" not in box.build().stdout
    box.run("build/app")
    assert sources_in(box, "build/app") == ["main.c", "part.c"]
    header, *records = map(json.loads, stamp_of(box, "build/app").splitlines())
    assert sorted(header["libraries"]) == ["libdeep.so", "libnear.so"]
    schema = json.loads((box.prefix / "share/flagman/schemas/record.schema.json").read_text())
    for record in records + box.records("build"):
        jsonschema.validate(record, schema)
    assert box.explained("--build", "build/app", box.path / "part.c")[1][-1] == "/SOURCE/part.c"
    assert "libnear.so" in box.flagman("explain", "--build", "build/app", "near.c", status=2).stderr
    assert box.json("diff", "build/app", "build", status=1)["groups"] == []

    shutil.copy(box.path / "build/app", box.path / "old")
    box.rules('stamp = true\n[[rule]]\nid = "r"\nwhy = "."\nwhen.source = "deep.c"\nadd = ["-O2"]')
    box.build()
    assert "stamp of libdeep.so" in box.flagman("diff", "old", "build/app", status=1).stdout


@pytest.mark.parametrize(
    "compile_options, link_options, archiver, has_unused",
    [
        ([], [], "rcs", False),
        ([], [], "rcsT", False),
        ([], ["-static"], "rcs", False),
        ([], ["-fuse-ld=gold"], "rcs", False),
        (["-fvisibility=hidden"], ["-Wl,-x"], "rcs", None),
        (["-ffunction-sections"], ["-Wl,--gc-sections"], "rcs", False),
        ([], ["-Wl,-u,unused"], "rcs", True),
        ([], ["-s"], "rcs", True),
        (["-O2", "-flto"], ["-O2", "-flto"], "rcs", True),
    ],
)
def test_the_members_of_an_archive(box, compile_options, link_options, archiver, has_unused):
    archived(box, *link_options, compile_options=compile_options, archiver=archiver)
    found = sources_in(box, "app")
    assert {"deep.c", "main.c", "near.c", "part.c"} <= set(found)
    assert has_unused in (None, "unused.c" in found)


def test_an_archive_counts_as_it_is_and_what_has_no_record_is_named(box):
    archived(box, compile_options=["-O2"])
    box.flagman("gcc", "-O0", "-c", "near.c")
    box.run("gcc", "-Os", "-c", "deep.c")
    box.run("ar", "r", "libp.a", "deep.o")
    box.flagman("gcc", "-r", "main.o", "-o", "joined.o", env=ON)
    assert SECTION not in box.run("readelf", "-SW", "joined.o").stdout
    box.flagman("gcc", "joined.o", "libp.a", "-o", "app", env=ON)
    assert "-O2" in box.explained("--build", "app", "near.c")[1]
    assert sources_in(box, "app") == ["main.c", "near.c", "part.c"]
    assert "libp.a(deep.o) in app" in " ".join(box.json("audit", "app")["unchecked"])


@pytest.mark.parametrize("strip", ["strip", "llvm-strip", "strip --strip-unneeded"])
def test_it_leaves_what_is_loaded_and_survives_strip(box, strip):
    need(strip.split()[0])
    archived(box)
    box.flagman("gcc", "main.o", "-L.", "-lp", "-o", "plain", env={"FLAGMAN_STAMP": "off"})
    plain, stamped = ((box.path / name).read_bytes() for name in ("plain", "app"))
    assert stamped[64 : len(plain)] == plain[64:]
    assert box.run("readelf", "-lW", "app").stdout == box.run("readelf", "-lW", "plain").stdout
    assert box.run("readelf", "-aW", "app").stderr == ""
    before = stamp_of(box, "app")
    assert box.run(*strip.split(), "app").stderr == ""
    box.run("./app")
    assert stamp_of(box, "app") == before and len(sources_in(box, "app")) == 4


@pytest.mark.parametrize("tool", ["cmake", "mapped", "make", "absolute"])
def test_one_build_in_two_places_gives_the_same_bytes(box, tool):
    programs = []
    for place, host in (("one", "alpha"), ("some/other", "beta")):
        write_sources(box, f"{place}/src")
        env = {**ON, "FLAGMAN_HOST": host}
        build = f"{place}/build"
        if tool in ("cmake", "mapped"):
            mapped = f'-DCMAKE_C_FLAGS=-g "-ffile-prefix-map={box.path / place}=."'
            option = mapped if tool == "mapped" else "-Wno-dev"
            box.cmake(option, "-DCMAKE_SKIP_RPATH=ON", source=f"{place}/src", build=build)
            box.run("cmake", "--build", build, "--target", "near", env=env)
            programs.append((box.path / build / "libnear.so").read_bytes())
        else:
            box.write(f"{build}/Makefile", "d.so: deep.o; $(CC) -shared $< -o $@\nVPATH = ../src")
            sources = box.path / place / "src" if tool == "absolute" else "../src"
            box.flagman("record", "--", "make", f"VPATH={sources}", cwd=build, env=env)
            programs.append((box.path / build / "d.so").read_bytes())
    assert programs[0] == programs[1] and SECTION.encode() in programs[0]


def test_it_is_masked_as_a_bundle_is(box):
    box.env.update(USER="marguerite", DEPLOY_TOKEN="tok-4f9a8b7c6d", FLAGMAN_HOST="login17")
    box.rules('stamp = true\n[[rule]]\nid = "r"\nwhy = "."\ndefine = ["LICENCE=${DEPLOY_TOKEN}"]')
    box.write("a.c", "int main() {}\n")
    box.start_recording()
    secrets = ["-DAPI_KEY=abc123def456", '-DURL="https://ci:hunter2@example.org"']
    paths = [f"-I{box.home}/include", "-I/scratch/marguerite/include"]
    box.flagman("gcc", *secrets, *paths, "a.c", "-o", "app", env={"CPATH": box.home / "more"})
    text = stamp_of(box, "app")
    private = ["abc123", "hunter2", "tok-4f", "marguerite", "login17", box.home, box.path]
    assert [word for word in private if str(word) in text] == [] and "-DAPI_KEY=***" in text
    box.flagman("bundle", "app", "-o", "app.tar.gz")
    box.flagman("bundle", ".", "-o", "build.tar.gz")
    for other in (".", "app.tar.gz", "build.tar.gz"):
        assert box.json("diff", "app", other)["compared"] == 1
    box.flagman("diff", "build.tar.gz", ".")


def test_a_secret_that_only_the_compiles_shell_knew(box):
    box.start_recording()
    box.write("a.c", "int main() {}\n")
    box.flagman("gcc", "-DSITE=made_up_99", "-c", "a.c", env={"CI_JOB_TOKEN": "made_up_99"})
    box.flagman("gcc", "a.o", "-o", "app", env=ON)
    assert "made_up" not in stamp_of(box, "app")


def test_a_short_name_stays_within_an_option_or_a_file_name(box):
    box.env["USER"] = "ian"
    box.write("hamiltonian.c", "int main() {}\n")
    words = ["-fsso-struct=little-endian", "-I/scratch/oldian", "-DBY=oldian", "hamiltonian.c"]
    box.flagman("gcc", *words, "-o", "app", env=ON)
    [entry] = box.json("db", "app")
    assert entry["arguments"][1:5] == [words[0], "-I/scratch/olduser", "-DBY=olduser", words[3]]


def macros_in(box, program):
    return re.findall(r"-DV=\d", stamp_of(box, program))


@pytest.fixture
def value(box):
    """Compiles f.o, whose function gives a program its status."""
    box.start_recording()
    box.write("main.c", "int f(void); int main(void) { return f(); }\n")
    box.write("f.c", "int f(void) { return V; }\n")
    return lambda number, *words: box.flagman("gcc", f"-DV={number}", "-c", "f.c", *words)


def test_a_partial_link_holds_its_inputs_as_they_were(box, value):
    value(1)
    box.flagman("gcc", "-r", "f.o", "-o", "r.o")
    value(2)
    box.flagman("gcc", "main.c", "r.o", "-o", "app", env=ON)
    assert macros_in(box, "app") == ["-DV=1"]
    box.run("ld", "-r", "f.o", "-o", "r.o")
    box.flagman("gcc", "main.c", "r.o", "-o", "app", env=ON)
    assert macros_in(box, "app") == [] and "r.o in app" in box.flagman("audit", "app").stdout


def test_a_source_that_an_earlier_step_has_made(box, value):
    box.flagman("gcc", "-DV=1", "-E", "f.c", "-o", "f.i")
    box.flagman("gcc", "-S", "f.i")
    box.flagman("gcc", "-c", "f.s")
    box.flagman("gcc", "main.c", "f.o", "-o", "app", env=ON)
    assert macros_in(box, "app") == ["-DV=1"]


def test_archives_of_the_system_and_behind_a_script(box, value):
    value(1)
    box.run("ar", "rc", "libf.a", "f.o")
    box.write("libscript.a", "GROUP ( libf.a )\n")
    box.write("z.c", "const char* zlibVersion(void); void z(void) { zlibVersion(); }\n")
    box.flagman("gcc", "main.c", "z.c", "-L.", "-lscript", "-l:libz.a", "-o", "app", env=ON)
    assert macros_in(box, "app") == ["-DV=1"]
    assert "libz.a in app" in box.flagman("audit", "app").stdout


def test_a_member_that_an_object_overrides(box, value):
    value(1)
    value(2, "-o", "stub.o")
    box.run("ar", "rc", "libstub.a", "stub.o")
    box.flagman("gcc", "main.c", "f.o", "libstub.a", "-o", "app", env=ON)
    assert macros_in(box, "app") == ["-DV=1"]


def test_a_member_whose_twin_is_in_a_shared_library(box, value):
    box.write(
        "CMakeLists.txt",
        """
        project(p C)
        add_compile_definitions(V=0)
        add_library(still STATIC f.c)
        set_target_properties(still PROPERTIES OUTPUT_NAME f)
        add_library(f SHARED f.c)
        add_executable(app main.c)
        target_link_libraries(app still)
        """,
    )
    box.cmake("-Wno-dev")
    for target in ("still", "f", "app"):
        box.run("ninja", "-C", "build", target, env=ON)
    assert "still.dir" in stamp_of(box, "build/app") and "f.dir" not in stamp_of(box, "build/app")


def test_the_members_of_a_unity_source(box, value):
    box.write("g.c")
    for sources in ("main.c f.c", "main.c f.c g.c"):
        box.write("CMakeLists.txt", f"project(p C)\nadd_executable(app {sources})\n")
        box.cmake("-Wno-dev", "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_C_FLAGS=-DV=0")
        box.build(env=ON)
        box.run("cp", "-n", "build/app", "old", status=None)
    box.flagman("explain", "--build", "old", "f.c")
    box.flagman("diff", "build", "build/app")
    assert "only in build/app: g.c" in box.flagman("diff", "old", "build/app", status=1).stdout


def test_an_output_that_only_the_linker_is_told(box, value):
    box.run("gcc", "-DV=0", "main.c", "f.c")
    linked = box.flagman("gcc", "-DV=1", "main.c", "f.c", "-Wl,-o,app", env=ON)
    assert "no stamp" in linked.stderr and SECTION.encode() not in (box.path / "a.out").read_bytes()


def test_a_static_program_and_a_file_of_debug_information(box, value):
    box.run("gcc", "-g", "-DV=0", "main.c", "f.c", "-o", "app")
    box.run("gcc", "-g", "-DV=0", "main.c", "f.c", "-static", "-o", "static")
    assert "libc.so.6" in box.flagman("diff", "app", "static", status=1).stdout
    box.run("objcopy", "--only-keep-debug", "app", "app.debug")
    assert "libraries that app.debug loads" in box.flagman("diff", "app", "app.debug").stdout


def test_an_audit_of_a_program_whose_build_is_gone(box):
    box.write("b/a.cpp", "int a() { return 0; }\n")
    box.write("b/main.cpp", "int a(); int main() { return a(); }\n")
    box.flagman("g++", "-D_GLIBCXX_USE_CXX11_ABI=0", "-c", "a.cpp", cwd="b")
    box.flagman("g++", "-D_GLIBCXX_USE_CXX11_ABI=1", "-c", "main.cpp", cwd="b")
    box.run("ar", "rcs", "liba.a", "a.o", cwd="b")
    box.flagman("g++", "main.o", "-L.", "-la", "-o", "../app", cwd="b", env=ON)
    shutil.rmtree(box.path / "b")
    [finding] = box.audit("app").values()
    assert "_GLIBCXX_USE_CXX11_ABI is 0" in json.dumps(finding)


def test_two_programs_are_compared_whatever_they_are_called(box):
    archived(box, name="old")
    archived(box, name="same")
    assert box.flagman("diff", "old", "same").stdout == "no difference in 5 commands\n"
    archived(box, "-static-libgcc", name="new")
    assert "+ -static-libgcc" in box.flagman("diff", "old", "new", status=1).stdout


def test_fortran_under_ninja_keeps_its_macros(box):
    need("gfortran")
    box.write("p.F90", "program p\nend\n")
    project = "project(p Fortran)\nadd_compile_definitions(N=7)\nadd_executable(app p.F90)\n"
    box.write("CMakeLists.txt", project)
    box.cmake("-Wno-dev")
    box.build(env=ON)
    assert "-DN=7" in box.explained("--build", "build/app", "p.F90")[1]


@pytest.mark.parametrize("body, has_version", [("exec", True), ("umask 22; exec", False)])
def test_a_stamp_does_not_depend_on_what_was_asked_of_a_script_before(box, body, has_version):
    script = box.script("site/gcc", f'{body} {need("gcc")} "$@"')
    box.write("main.c", "int main() { return 0; }\n")
    box.write("other.c", "int other;\n")
    box.rules(ASKS_FOR_OTHER)
    box.flagman(script, "main.c", "-o", "app", env=ON)
    first = stamp_of(box, "app")
    box.flagman(script, "-c", "other.c", env=ON)
    box.flagman(script, "main.c", "-o", "app", env=ON)
    assert stamp_of(box, "app") == first
    assert ('"version":' in first) == has_version


def test_a_scripts_dialect_does_not_depend_on_another_launch(box):
    script = box.script("site/icc", f'umask 22; {need("clang")} "$@"')
    box.write("a.c", "int a;\n")
    box.write("other.c", "int other;\n")
    box.rules(
        ASKS_FOR_OTHER
        + """
        [[rule]]
        id = "level"
        why = "Intel's compilers and Clang differ in their default level."
        when = { level = "2" }
        add = ["-DOPTIMISED"]
        """
    )
    box.start_recording()
    for source in ("a.c", "other.c", "a.c"):
        box.flagman(script, "-c", source)
    first, _, again = box.records()
    assert (first["rules"], first["toolchain"]) == (again["rules"], again["toolchain"])


def test_relocatable_device_code(box):
    need("nvcc")
    box.write("k.cpp", "__device__ int k() { return 1; }\n")
    box.write("m.cpp", "__device__ int k(); __global__ void g() { k(); }\nint main() {}\n")
    for name in "km":
        box.run(box.nvcc_wrapper, "-rdc=true", "-c", f"{name}.cpp")
    box.run("ar", "rcs", "libk.a", "k.o")
    for name in ("one", "two"):
        box.run(box.nvcc_wrapper, "-rdc=true", "m.o", "libk.a", "-o", "app", env=ON)
        shutil.copy(box.path / "app", box.path / name)
    assert sources_in(box, "app") == ["k.cpp", "m.cpp"]
    assert stamp_of(box, "one") == stamp_of(box, "two")


def test_outputs_that_can_hold_no_stamp(box):
    box.write("a.c", "int main() {}\n")
    assert box.flagman("gcc", "a.c", "-o", "/dev/null", env=ON).stderr == ""
    box.flagman("gcc", "a.c", "-o", "app", env=ON)
    assert "holds no times" in box.flagman("stats", "app", status=2).stderr


@pytest.mark.parametrize("fault", ["byte", "size", "cut"])
def test_a_damaged_stamp(box, fault):
    archived(box)
    data = bytearray((box.path / "app").read_bytes())
    start = re.search(rb"flagman\0\x28\xb5\x2f\xfd", data).start()
    if fault == "cut":
        del data[start + 50 :]
    else:
        data[start + 60 if fault == "byte" else start - 6] ^= 0x55
    box.write("bad", bytes(data))
    readers = ["diff app bad", "audit bad", "explain --build bad main.c", "bundle bad -o b.tgz"]
    for words in readers:
        assert "bad or its stamp is damaged" in box.flagman(*words.split(), status=2).stderr


@pytest.mark.parametrize("compiler", ["gcc", "gfortran", "clang -grecord-command-line"])
def test_programs_without_a_stamp_are_compared_by_what_the_compilers_left(box, compiler):
    need(compiler.split()[0])
    source = "p.F90" if compiler == "gfortran" else "a.c"
    box.write(source, "program p\nend\n" if compiler == "gfortran" else "int main() {}\n")
    for name, options in (("old", ["-O1"]), ("same", ["-O1"]), ("new", ["-O0", "-ffast-math"])):
        box.run(*compiler.split(), "-g", *options, source, "-o", name)
    assert "not compared: macros" in box.flagman("diff", "old", "same").stdout
    printed = box.flagman("diff", "old", "new", status=1).stdout
    assert "-O1 -> -O0" in printed and "+ -ffast-math" in printed


def test_what_two_programs_do_not_both_show_is_no_difference(box):
    box.write("a.c", "int main() {}\n")
    box.flagman("gcc", "-g", "-O1", "a.c", "-o", "stamped", env=ON)
    box.run("gcc", "-O3", "-s", "a.c", "-o", "bare")
    printed = box.flagman("diff", "stamped", "bare").stdout
    assert "since bare has no stamp" in printed and "options, of which bare keeps none" in printed
    box.run(need("clang"), "a.c", "-o", "other")
    assert "clang version" in box.flagman("diff", "bare", "other", status=1).stdout
