"""What the audit makes of builds, and its use as a gate."""

import json
import os
import time

import pytest
from harness import need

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
