"""The audit of a CMake build directory covers the project as it is today."""

import json
import os

import pytest
from harness import need
from projects import rule_when

GENERATORS = ["Ninja", "Unix Makefiles"]
EXPORT = "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
MAIN = "int main(void) { return 0; }\n"
HAZARD = """
[[hazard]]
id = "no-fast-math"
severity = "error"
why = "The solver relies on NaN."
fix = "Remove -ffast-math."
when = { flag = "-ffast-math" }
"""

each_generator = pytest.mark.parametrize("generator", GENERATORS)


@pytest.fixture(params=["gcc", "clang"])
def each_compiler(request, box):
    box.env["CC"] = need(request.param)


def write_project(box, body, *sources, languages="C", name="CMakeLists.txt"):
    box.write(name, f"cmake_minimum_required(VERSION 3.19)\nproject(p {languages})\n{body}\n")
    for source in sources:
        box.write(source, MAIN)


def files(finding):
    return [os.path.basename(at["file"]) for at in finding["locations"]]


def sources_in_db(box, build="build"):
    entries = json.loads(box.flagman("db", build).stdout)
    return sorted(os.path.basename(entry["file"]) for entry in entries)


def outputs_edited_by(box, id, build="build"):
    edited = [r for r in box.records(build) if id in [applied["id"] for applied in r["rules"]]]
    return sorted(record["output"] for record in edited)


@each_generator
@pytest.mark.usefixtures("each_compiler")
def test_only_the_dead_rule_is_named_however_much_is_built(box, generator):
    write_project(box, "add_executable(a a.c)\nadd_executable(b gaps.c)", "a.c", "gaps.c")
    box.rules(
        rule_when("dead", '{ source = "**/gasp.c" }')
        + rule_when("of-source", '{ source = "**/gaps.c" }')
        + rule_when("of-link", '{ target = "b", step = "link" }', 'add = ["-lm"]')
    )
    box.cmake(generator=generator)
    for target in ("a", "all"):
        box.run("cmake", "--build", "build", "--target", target)
        findings = box.audit("build")
        [location] = findings["unused-rule"]["locations"]
        assert list(findings) == ["unused-rule"] and location["subject"] == "dead"
    assert location["evidence"].endswith("the nearest source is gaps.c")


@each_generator
@pytest.mark.usefixtures("each_compiler")
def test_unbuilt_targets_come_from_the_database(box, generator):
    targets = "add_executable(a a.c)\nadd_executable(b b.c)\n"
    write_project(box, targets + "target_compile_options(b PRIVATE -ffast-math)", "a.c", "b.c")
    box.rules(HAZARD + rule_when("r", '{ source = "b.c" }'))
    (box.path / "real").mkdir()
    (box.path / "build").symlink_to("real")
    box.cmake(EXPORT, generator=generator)
    for target in (None, "a", "all"):
        if target:
            box.run("cmake", "--build", "build", "--target", target)
        report = box.json("audit", "build", status=1)
        [finding] = report["findings"]
        assert report["commands"]["compile"] == 2 and files(finding) == ["b.c"]


@each_generator
@pytest.mark.usefixtures("each_compiler")
def test_what_has_left_the_project_is_gone(box, generator):
    odd = "a b/c=d$e.c"
    kept = f'add_library(kept SHARED "{odd}")\nset_property(TARGET kept PROPERTY VERSION 1.2)\n'
    old = "add_executable(app old.c)\nadd_executable(gone old.c)\n"
    fast = "set_property(SOURCE old.c PROPERTY COMPILE_OPTIONS -ffast-math)\n"
    write_project(box, kept + old + fast, "old.c", "new.c", odd)
    box.rules(HAZARD)
    box.cmake(generator=generator)
    box.build()
    assert files(box.audit("build")["no-fast-math"]) == ["old.c", "old.c"]
    write_project(box, kept + "add_executable(app new.c)")
    box.cmake(generator=generator)
    box.build()
    report = box.json("audit", "build")
    assert (report["commands"], report["findings"]) == ({"compile": 2, "link": 2}, [])
    assert sources_in_db(box) == ["c=d$e.c", "new.c"]


@each_generator
@pytest.mark.usefixtures("each_compiler")
def test_a_rule_can_name_the_build_type(box, generator):
    default = "if(NOT CMAKE_BUILD_TYPE)\n  set(CMAKE_BUILD_TYPE Release)\nendif()\n"
    write_project(box, default + "add_executable(a a.c)", "a.c")
    box.rules(rule_when("r", '{ config = "release" }', 'add = ["-fno-common"]'))
    box.cmake(generator=generator)
    box.build()
    assert outputs_edited_by(box, "r") == ["CMakeFiles/a.dir/a.c.o", "a"]
    box.cmake("-DCMAKE_BUILD_TYPE=Debug", generator=generator)
    box.build()
    assert [record["rules"] for record in box.records("build")[2:]] == [[], []]
    assert box.audit("build") == {}


@pytest.mark.usefixtures("each_compiler")
def test_configurations_are_kept_apart(box):
    debug_only = "target_compile_options(a PRIVATE $<$<CONFIG:Debug>:-fshort-enums>)"
    write_project(box, "add_executable(a a.c)\n" + debug_only, "a.c")
    box.rules(rule_when("r", '{ config = "Release" }', 'add = ["-fno-common"]'))
    for build, order in (("one", ["Debug", "Release"]), ("two", ["Release", "Debug"])):
        box.cmake(EXPORT, build=build, generator="Ninja Multi-Config")
        for configuration in order:
            box.run("cmake", "--build", build, "--config", configuration)
    assert outputs_edited_by(box, "r", "one") == ["CMakeFiles/a.dir/Release/a.c.o", "Release/a"]
    assert box.audit("one") == {}
    assert box.flagman("diff", "one", "two").stdout == "no difference in 4 commands\n"

    box.cmake("-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS=-Wall", build="single")
    box.build("single")
    difference = box.json("diff", "one", "single", status=1)
    [group] = difference["groups"]
    assert group["configuration"] == "Release" and len(difference["only_in_a"]) == 2
    assert group["changes"] == [{"topic": "option", "a": "", "b": "-Wall"}]


def test_both_steps_of_fortran_have_their_configuration(box):
    need("gfortran")
    write_project(box, "add_executable(a a.F90)", languages="Fortran")
    box.write("a.F90", "program a\nend\n")
    box.rules(rule_when("r", '{ config = "Release", step = "compile" }', 'add = ["-fno-common"]'))
    box.cmake(EXPORT, generator="Ninja Multi-Config")
    for configuration in ("Debug", "Release"):
        box.run("cmake", "--build", "build", "--config", configuration)
    edited = outputs_edited_by(box, "r")
    assert len(edited) == 2 and all("/Release/" in output for output in edited)
    assert box.audit("build") == {} and sources_in_db(box) == ["a.F90", "a.F90"]


def test_the_version_of_nvcc_comes_from_cmakes_files(box):
    nvcc = box.real_nvcc()
    write_project(box, "add_library(k STATIC k.cu)", "k.cu", languages="CUDA")
    box.rules(HAZARD.replace('flag = "-ffast-math"', 'version = ">=11", host_version = ">=5"'))
    box.cmake(
        EXPORT, f"-DCMAKE_CUDA_COMPILER={nvcc}", "-DCMAKE_CUDA_ARCHITECTURES=80", module=False
    )
    report = box.json("audit", "build", status=1)
    assert report["unchecked"] == [] and files(report["findings"][0]) == ["k.cu"]


def test_the_members_of_a_unity_source_are_known(box):
    write_project(box, "add_executable(a a.c b.c)", "a.c")
    box.write("b.c", "int b;\n")
    box.cmake("-DCMAKE_UNITY_BUILD=ON", build="plain")
    box.build("plain")
    box.rules(rule_when("r", '{ source = "b.c" }') + rule_when("dead", '{ source = "bb.c" }'))
    box.cmake("-DCMAKE_UNITY_BUILD=ON")
    box.build()
    findings = box.audit("build")
    [location] = findings["unused-rule"]["locations"]
    assert list(findings) == ["unused-rule"] and location["evidence"].endswith(" is b.c")
    assert "+ -DX" in box.flagman("explain", "--build=build", "b.c").stdout
    [group] = box.json("diff", "plain", "build", status=1)["groups"]
    assert [os.path.basename(file) for file in group["files"]] == ["b.c"]


def test_a_source_of_two_targets_is_paired_within_its_target(box):
    targets = "add_executable(a a.c)\nadd_executable(b a.c)\n"
    write_project(box, targets + "target_compile_definitions(b PRIVATE B)", "a.c")
    for build, unity in (("plain", "OFF"), ("unity", "ON")):
        box.cmake(EXPORT, f"-DCMAKE_UNITY_BUILD={unity}", build=build, module=False)
    assert box.flagman("diff", "plain", "unity").stdout == "no difference in 2 commands\n"


@each_generator
def test_a_superbuild_is_audited_with_its_sub_builds(box, generator):
    external = 'ExternalProject_Add(sub SOURCE_DIR ${CMAKE_SOURCE_DIR}/sub INSTALL_COMMAND "")'
    write_project(box, f"include(ExternalProject)\n{external}", languages="NONE")
    write_project(box, "add_executable(a a.c)", "sub/a.c", name="sub/CMakeLists.txt")
    box.rules(rule_when("outer", '{ source = "a.c" }'))
    box.rules(rule_when("inner", '{ source = "a.c" }', 'define = ["Y"]'), "sub/flagman.toml")
    box.cmake(generator=generator)
    box.build()
    report = box.json("audit", "build")
    assert (report["commands"], report["findings"]) == ({"compile": 1, "link": 1}, [])
    box.rules(rule_when("outer", '{ source = "a.c" }', 'define = ["Z"]'))
    [location] = box.audit("build")["stale-object"]["locations"]
    assert location["evidence"] == "now outer adds -DZ; no longer outer adds -DX"
