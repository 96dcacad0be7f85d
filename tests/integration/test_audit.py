"""What the audit makes of builds, and its use as a gate."""

import json
import os
import time

import pytest
from harness import need
from projects import rule_when

PROJECT = """
    cmake_minimum_required(VERSION 3.20)
    project(demo C CXX)
    add_library(part STATIC part.cpp)
    add_executable(app main.cpp plain.c)
    target_link_libraries(app part)
"""
RULE = '[[rule]]\nid = "r"\nwhy = "w"\nwhen = { source = "part.cpp" }\ndefine = ["R=%d"]\n'


@pytest.fixture
def project(box):
    box.write("CMakeLists.txt", PROJECT)
    box.write("main.cpp", "int main() {}\n")
    box.write("part.cpp")
    box.write("plain.c")
    return box


def files(finding):
    return [os.path.basename(at["file"]) for at in finding["locations"]]


def test_a_healthy_build_raises_nothing(project):
    project.rules(RULE % 1)
    project.cmake()
    project.build()
    report = project.json("audit", "--fail-on=warning", "build")
    assert report["commands"] == {"compile": 3, "link": 1}
    assert report["findings"] == report["unchecked"] == []


def test_an_edited_rule_makes_only_its_own_objects_stale(project):
    project.rules(RULE % 1)
    project.cmake()
    project.build()
    project.rules(RULE % 1 + "# a comment\n")
    assert project.audit("build") == {}
    project.rules(RULE % 2)
    stale = project.audit("build")["stale-object"]
    assert files(stale) == ["part.cpp"] and "-DR=2" in stale["locations"][0]["evidence"]
    project.build()
    assert project.audit("build") == {}


def test_a_changed_variable_makes_objects_stale(box):
    box.start_recording()
    box.write("a.cu")
    box.flagman(need("nvcc"), "-c", "a.cu")
    assert box.audit(".") == {}
    assert files(box.audit(".", env={"FLAGMAN_USE": "extended-lambda"})["stale-object"]) == ["a.cu"]
    assert box.audit(".", env={"FLAGMAN_USE": "gtl"}) == {}


def test_a_build_keeps_its_machine_when_it_is_audited_elsewhere(box):
    box.start_recording()
    box.write("a.cu")
    box.flagman(need("nvcc"), "-c", "a.cu", env={"FLAGMAN_MACHINE": "polaris"})
    report = box.json("audit", ".")
    assert (report["machine"], report["findings"]) == ("polaris", [])
    [location] = box.audit("--machine=daint", ".")["machine-cuda-architecture"]["locations"]
    assert "adds -arch=sm_90" in location["evidence"]


def test_an_object_made_without_flagman_is_named(project):
    project.cmake("-DCMAKE_CXX_COMPILER_LAUNCHER=flagman", module=False)
    project.build()
    assert files(project.audit("build")["bypassed-object"]) == ["plain.c.o"]
    project.cmake("-DCMAKE_C_COMPILER_LAUNCHER=flagman", module=False)
    project.build()
    assert project.audit("build") == {}
    later = time.time() + 60
    os.utime(project.path / "build/CMakeFiles/part.dir/part.cpp.o", (later, later))
    assert files(project.audit("build")["bypassed-object"]) == ["part.cpp.o"]


def test_a_link_shows_an_object_without_a_record(project):
    project.start_recording()
    project.flagman("g++", "-c", "main.cpp")
    project.run("g++", "-c", "part.cpp")
    project.flagman("g++", "main.o", "part.o")
    assert files(project.audit(".")["bypassed-object"]) == ["part.o"]


def test_an_expired_rule_still_applies_and_asks_for_a_review(project):
    project.start_recording()
    for date, expected in (("2999-01-01", []), ("2020-01-01", ["expired-rule"])):
        project.rules(RULE % 1 + f"expires = {date}\n")
        project.flagman("g++", "-c", "part.cpp")
        assert "-DR=1" in project.records()[-1]["run"][0]["arguments"]
        assert list(project.audit(".")) == expected


def test_a_recorded_failure_is_explained_until_it_is_mended(box):
    box.start_recording()
    box.write("a.cpp", "int a;\n__global__ void kernel() {}\n")
    box.flagman("g++", "-c", "a.cpp", status=1)
    findings = box.audit(".")
    assert list(findings) == ["failed-command", "cuda-in-cpp"]
    assert findings["cuda-in-cpp"]["locations"][0]["line"] == 2
    box.write("a.cpp")
    box.flagman("g++", "-c", "a.cpp")
    assert box.audit(".") == {}


@pytest.mark.parametrize("recorded", [True, False])
def test_an_abi_mismatch_is_found_through_a_cmake_library(project, recorded):
    odd = "target_compile_definitions(part PRIVATE _GLIBCXX_USE_CXX11_ABI=0)\n"
    project.write("CMakeLists.txt", PROJECT + odd)
    project.cmake("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", module=recorded)
    project.build()
    assert sorted(files(project.audit("build")["mixed-cxx11-abi"])) == ["main.cpp", "part.cpp"]


def test_an_archive_on_disk_shows_its_members(project):
    project.start_recording()
    project.flagman("g++", "-std=c++17", "-c", "main.cpp")
    project.flagman("g++", "-std=c++11", "-c", "part.cpp", "-o", "a_part_with_a_long_name.o")
    project.run("ar", "rc", "libx.a", "a_part_with_a_long_name.o")
    assert sorted(project.audit(".")) == ["mixed-standards"], "without a link, all may meet"
    project.flagman("g++", "main.o")
    assert project.audit(".") == {}
    for library in (["libx.a"], ["-L.", "-lx"]):
        project.flagman("g++", "main.o", *library)
        assert sorted(files(project.audit(".")["mixed-standards"])) == ["main.cpp", "part.cpp"]


def test_an_archive_behind_a_search_path_counts_if_its_member_is_the_builds(project):
    project.start_recording()
    project.flagman("g++", "-std=c++17", "-c", "main.cpp")
    project.flagman("g++", "-std=c++11", "-c", "part.cpp")
    project.write("ours/.keep")
    project.run("ar", "rc", "ours/libx.a", "part.o")
    project.run("sh", "-c", "mkdir theirs && cd theirs && g++ -g -c ../part.cpp && ar rc libx.a *")
    project.flagman("g++", "main.o", "-Ltheirs", "-Lours", "-lx")
    assert project.audit(".") == {}
    project.flagman("g++", "main.o", "-Wl,-Lours,-Bstatic,-l:libx.a,-Bdynamic")
    assert sorted(files(project.audit(".")["mixed-standards"])) == ["main.cpp", "part.cpp"]


def test_the_audit_tells_what_flagman_would_have_changed(box):
    box.write("a.log", "ftn -c a.F90\nCC -I/opt/rocm-6.2.4/include -x hip -c b.cpp\n")
    assert box.audit("--machine=frontier", "a.log") == {}
    finding = box.audit("--machine=frontier", "--use=e3sm", "a.log")["rocm-mpi-init-segfault"]
    [location] = finding["locations"]
    assert location["line"] == 2 and "adds -DMPINIT_WORKAROUND=1" in location["evidence"]


def test_files_that_differ_only_in_name_or_macro_get_their_own_verdicts(box):
    box.rules(
        RULE % 1 + '[[rule]]\nid = "m"\nwhy = "w"\nwhen = { flag = "-DID=3" }\ndeny = "three"\n'
    )
    names = ["a.cpp", "part.cpp", "b.cpp", "c.cpp", "d.cpp"]
    entries = [
        {"directory": "/b", "file": name, "command": f"g++ -DID={i} -DOTHER={i} -o {i}.o -c {name}"}
        for i, name in enumerate(names)
    ]
    findings = box.audit(box.write("db.json", json.dumps(entries)))
    assert files(findings["r"]) == ["part.cpp"] and files(findings["m"]) == ["c.cpp"]
    assert findings["m"]["severity"] == "error"


def test_a_project_can_add_and_disable_hazards(box):
    box.write("a.log", "nvcc -arch=native -c a.cu\nquota exceeded on /scratch\n")
    box.rules(
        """
        disable = ["arch-native"]
        [[hazard]]
        id = "quota"
        severity = "note"
        why = "The disk is full."
        fix = "Clean up."
        signatures = "quota exceeded"
        """
    )
    assert list(box.audit("a.log")) == ["quota"]


@pytest.mark.parametrize(
    ("options", "threshold", "status"),
    [
        ("-O2 -O3", "error", 0),
        ("-O2 -O3", "warning", 1),
        ("-std=gnu++17", "error", 1),
        ("-std=gnu++17", "never", 0),
    ],
)
def test_fail_on(box, options, threshold, status):
    box.write("a.log", f"nvcc {options} -c a.cu\n")
    box.flagman("audit", f"--fail-on={threshold}", "a.log", status=status)


def test_a_baseline_passes_only_what_it_holds(box):
    known = "nvcc -std=gnu++17 -c a.cu\n"
    box.write("a.log", known)
    box.flagman("audit", "--format=json", "-o", "known.json", "a.log", status=1)
    box.write("a.log", "lines have moved\n" + known)
    assert "1 in the baseline" in box.flagman("audit", "--baseline=known.json", "a.log").stdout
    box.write("a.log", known + known.replace("a.cu", "b.cu"))
    [finding] = box.json("audit", "--baseline=known.json", "a.log", status=1)["findings"]
    assert [at["subject"] for at in finding["locations"]] == ["b.cu"]
    assert "baseline a.log" in box.flagman("audit", "--baseline=a.log", "a.log", status=2).stderr


def test_a_directory_without_records_says_how_to_start(box):
    for subcommand in ("audit", "db", "stats"):
        assert "flagman record" in box.flagman(subcommand, ".", status=2).stderr


def evidence(finding):
    return [at["evidence"] for at in finding["locations"]]


def database(box, *commands):
    entries = [
        {"directory": str(box.path), "file": command.split()[-1], "command": command}
        for command in commands
    ]
    return box.write("db.json", json.dumps(entries))


@pytest.mark.parametrize(
    ("when", "plain", "marked"),
    [
        ('{ mentions = "USE_SOLVER*" }', "-DOTHER", "-DUSE_SOLVER=1"),
        ('{ mentions = "*/solver" }', "-I/x/other", "-I/x/solver"),
        ('{ flag = "-isystem /x/*" }', "-isystem /y/a", "-isystem /x/a"),
        ('{ flag = "-UNDEBUG" }', "-UOTHER", "-UNDEBUG"),
        ('{ flag = "-MF x*" }', "-MD -MF y.d", "-MD -MF x.d"),
        ('{ rocm = "6.2" }', "-I/opt/rocm-6.1.0/include", "-I/opt/rocm-6.2.4/include"),
        ('{ mpi = "openmpi" }', "-I/opt/mpich/include", "-I/opt/openmpi/include"),
        ('{ config = "Debug" }', "-DCMAKE_INTDIR=Release", "-DCMAKE_INTDIR=Debug"),
        ('{ flag = "-frandom-seed=2" }', "-frandom-seed=1", "-frandom-seed=2"),
        ('{ flag = "-ffinite-math-only" }', "-ffast-moth", "-ffast-math"),
        ('{ gpu = "sycl" }', "-fsickle", "-fsycl"),
        ('{ gpu = "hip" }', "-DOTHER", "-D__HIP_PLATFORM_AMD__"),
        ('{ kokkos_has = "KOKKOS_ENABLE_CUDA" }', "-Iother/include", "-Ik/include"),
    ],
)
def test_a_verdict_does_not_depend_on_the_order_of_the_commands(box, when, plain, marked):
    box.kokkos()
    box.rules(f'[[hazard]]\nid = "h"\nseverity = "note"\nwhy = "w"\nfix = "f"\nwhen = {when}')
    commands = [f"g++ {plain} -o a.o -c a.cpp", f"g++ {marked} -o b.o -c b.cpp"]
    for ordered in (commands, commands[::-1]):
        assert files(box.audit(database(box, *ordered))["h"]) == ["b.cpp"]


@pytest.mark.parametrize("name", ["PE_ENV", "ONE_THAT_RECORDS_LACK"])
def test_a_variable_that_a_condition_reads_makes_objects_stale(project, name):
    project.start_recording()
    project.rules(rule_when("gnu", f'{{ env = {{ {name} = "GNU" }}, source = "plain.c" }}'))
    env = {"FLAGMAN_MACHINE": "none"}
    project.flagman("gcc", "-c", "plain.c", env={**env, name: "AMD"})
    project.flagman("g++", "-c", "part.cpp", env={**env, name: "AMD"})
    for same_outcome in ("AMD", "INTEL", None):
        assert project.audit(".", env={**env, name: same_outcome}) == {}
    stale = project.audit(".", env={**env, name: "GNU"})["stale-object"]
    assert files(stale) == ["plain.c"] and "now gnu adds -DX" in evidence(stale)[0]
    assert ("PE_ENV was AMD and is GNU" in evidence(stale)[0]) == (name == "PE_ENV")


@pytest.mark.parametrize(
    ("when", "told"),
    [
        ('{ source = "**/prat.cpp" }', "does not hold; the nearest source is part.cpp"),
        ('{ source = "part.cpp", flag = "-Ofast" }', 'holds for part.cpp, but flag = "-Ofast"'),
        ('{ compiler = "gcc", source = "none.c" }', 'but source = "none.c" does not'),
        ('{ language = "c", source = "part.cpp" }', 'but source = "part.cpp" does not'),
        ('[{ machine = "lumi" }, { source = "none.c" }]', 'source = "none.c" does not hold'),
        ('{ source = "part.cpp" }\nunless = { flag = "-g" }', "`unless` vetoes it for part.cpp"),
    ],
)
def test_an_unused_rule_is_named_with_its_nearest_condition(project, when, told):
    project.start_recording()
    project.rules(rule_when("dead", when))
    project.flagman("gcc", "-c", "plain.c")
    project.flagman("g++", "-g", "-c", "part.cpp")
    [location] = project.audit(".")["unused-rule"]["locations"]
    assert (location["subject"], location["line"]) == ("dead", 2) and told in location["evidence"]


def test_a_rule_for_other_circumstances_is_not_unused(project):
    project.start_recording()
    conditions = [
        '{ machine = "frontier", source = "none.c" }',
        '{ compiler = "ifx" }',
        '{ compiler = "gcc", version = "<5" }',
        '{ compiler = "g++", source = "plain.c" }',
        '{ config = "Release" }',
        '{ language = "fortran" }',
        '{ step = "link" }',
        '{ env = { SITE = "x" } }',
        '{ source = "plain.c" }\nunless = { compiler = "gcc" }',
    ]
    project.rules("".join(rule_when(f"r{i}", when) for i, when in enumerate(conditions)))
    project.rules(
        rule_when("users", '{ source = "none.c" }'), project.home / ".config/flagman/a.toml"
    )
    project.flagman("gcc", "-c", "plain.c")
    project.flagman("g++", "-c", "part.cpp")
    assert project.audit(".") == {}


def test_a_log_calls_no_rule_unused(box):
    box.rules(rule_when("r", '{ source = "b.c" }'))
    assert box.audit(box.write("a.log", "gcc -c a.c\n")) == {}
    assert list(box.audit(database(box, "gcc -c a.c"))) == ["unused-rule"]


def test_a_rule_that_changes_nothing_gets_a_note(project):
    project.start_recording()
    project.rules(rule_when("r", '{ source = "*.cpp" }', 'remove = ["-ffast-math"]'))
    project.flagman("g++", "-c", "part.cpp")
    findings = project.audit(".")
    assert list(findings) == ["idle-rule"] and findings["idle-rule"]["severity"] == "note"
    project.flagman("g++", "-ffast-math", "-c", "main.cpp")
    assert project.audit(".") == {}


def test_a_project_can_ask_for_agreement_on_any_option(box):
    box.rules(
        """
        [[hazard]]
        id = "one-cpu"
        severity = "error"
        why = "w"
        fix = "f"
        when = { step = "compile" }
        agree = { on = "-march" }
        """
    )
    log = """
        gcc -march=znver3 -c a.c
        gcc -march=znver3 -c b.c
        gcc -march=znver4 {} -c c.c
        gcc a.o b.o c.o -o app
        """
    assert box.audit(box.write("a.log", log.format("-march=znver3"))) == {}
    assert evidence(box.audit(box.write("a.log", log.format("")))["one-cpu"]) == [
        "-march is znver4, in app",
        "-march is znver3 here and in others, in app",
    ]


@pytest.mark.parametrize(
    ("banner", "env"),
    [
        ("-- The Fortran compiler identification is Cray 17.0.0", {}),
        ("Cray Fortran : Version 17.0.0", {}),
        ("", {"PE_ENV": "CRAY"}),
    ],
)
def test_a_log_is_read_in_the_dialect_that_it_shows(box, banner, env):
    commands = "ftn -M 878 -s real64 -c a.F90\nftn -c b.F90\nftn a.o b.o -o app\n"
    report = box.json("audit", box.write("a.log", f"{banner}\n{commands}"), env=env)
    assert report["commands"] == {"compile": 2, "link": 1} and report["unchecked"] == []
    assert [finding["id"] for finding in report["findings"]] == ["mixed-real-size"]


def test_an_unclear_dialect_is_reported_as_unchecked(box):
    [reason] = box.json("audit", box.write("a.log", "ftn -c a.F90\nCC -c b.cpp\n"))["unchecked"]
    assert "which compiler is behind ftn" in reason


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_the_mpi_condition_holds_off_a_known_machine(project, mpi):
    (project.path / "bin").mkdir()
    (project.path / "bin/mpicc").symlink_to(need(f"mpicc.{mpi}"))
    env = {"PATH": f"{project.path}/bin:{project.env['PATH']}"}
    project.start_recording()
    project.rules(
        "".join(rule_when(name, f'{{ mpi = "{name}" }}') for name in ("openmpi", "mpich"))
    )
    assert project.explained("mpicc", "-c", "plain.c", env=env)[0] == [mpi]
    assert project.json("doctor", env=env)["mpi"] == mpi
    project.flagman("mpicc", "-c", "plain.c", env=env)
    project.write("flagman.toml", project.read("flagman.toml") + "# edited\n")
    assert project.audit(".") == {}, "the record knows its MPI, whatever is on PATH now"
    behind = {"OMPI_CC": "flagman-cc", "MPICH_CC": "flagman-cc"}
    project.run(f"mpicc.{mpi}", "-c", "plain.c", env=behind)
    assert [applied["id"] for applied in project.records()[-1]["rules"]] == [mpi]


def test_doctor_shows_the_profiles_gpu_and_mpi(box):
    shown = box.flagman("doctor", "--machine=frontier").stdout
    assert "gfx90a (hip)" in shown and "cray-mpich, from the profile" in shown


def test_explain_leads_with_the_edits_and_ends_with_a_failures_output(box):
    box.start_recording()
    box.rules(rule_when("r", '{ source = "a.c" }'))
    box.write("a.c", "#error the reason\n")
    box.flagman("gcc", "-c", "a.c", status=1)
    shown = box.flagman("explain", "--build=.", "a.c").stdout
    places = [shown.index(text) for text in ("rule ", "+ -DX", "asked", "status 1", "the reason")]
    assert places == sorted(places) and places[0] == 0


def test_secrets_stay_out_of_records_and_reports(project):
    project.start_recording()
    project.rules(
        rule_when("r", '{ step = "compile" }', 'env = { STORE = "redis://${LOGIN}@cache" }')
    )
    env = {"LOGIN": "made-up-1", "NVCC_APPEND_FLAGS": "-DA=ftp://me:made-up-2@host"}
    project.flagman("gcc", "-DB=https://me:made-up-3@host/x", "-c", "plain.c", env=env)
    project.write("a.log", "gcc -c plain.c\n")
    shown = [project.read(".flagman/testhost.jsonl")]
    for form in ("text", "json", "sarif", "html"):
        shown.append(project.flagman("audit", f"--format={form}", ".", "a.log", env=env).stdout)
    assert [text for text in shown if "made-up" in text] == []
    assert "STORE=redis://${LOGIN}@cache" in shown[0] and "${LOGIN}" in shown[1]
    project.write("flagman.toml", project.read("flagman.toml") + "# edited\n")
    assert project.audit(".", env=env) == {}
