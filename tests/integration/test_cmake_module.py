"""flagman.cmake routes every compile and link, or fails the configure."""

import os
import re

import pytest
from harness import ROOT, lack, need
from projects import GENERATORS


@pytest.fixture(autouse=True, params=["OLDEST_CMAKE", "NEWEST_CMAKE"])
def release(request, box):
    """The other tests of CMake builds have the machine's own, which lies between these."""
    if request.param not in os.environ:
        lack(f"the directory of another CMake, in {request.param}")
    box.env["PATH"] = f"{os.environ[request.param]}:{box.env['PATH']}"
    return request.param


def write_project(box, lines="", languages="C"):
    box.rules(
        """
        [[rule]]
        id = "answer"
        why = "The program prints it."
        when = { step = "compile" }
        define = ["ANSWER=42"]
        """
    )
    box.write("sub/main.c", 'int printf(const char*, ...);\nint main() { printf("%d", ANSWER); }\n')
    box.write("sub/CMakeLists.txt", "add_executable(app main.c)\n")
    box.write(
        "CMakeLists.txt",
        f"cmake_minimum_required(VERSION 3.19)\nproject(demo {languages})\n"
        f"add_subdirectory(sub)\n{lines}\n",
    )


def assert_routed(box):
    built = box.build(env={"VERBOSE": "1"}).stdout
    assert box.run("build/sub/app").stdout == "42"
    assert [record["step"] for record in box.records("build")] == ["compile", "link"]
    assert all(line.count("bin/flagman") <= 1 for line in built.splitlines())
    return built


@pytest.mark.parametrize("generator", GENERATORS)
def test_every_language_is_routed(box, generator):
    need("gfortran", "nvcc")
    write_project(
        box, "add_library(mixed SHARED a.cpp b.F90 c.cu d.S)", languages="C CXX Fortran CUDA ASM"
    )
    box.write("a.cpp", "static_assert(ANSWER == 42);\n")
    box.write("b.F90", "module b\ninteger, parameter :: x = ANSWER\nend module\n")
    box.write("c.cu", "static_assert(ANSWER == 42);\n")
    box.write("d.S", ".long ANSWER\n")
    nvcc = box.real_nvcc()
    box.cmake(f"-DCMAKE_CUDA_COMPILER={nvcc}", "-DCMAKE_CUDA_ARCHITECTURES=80", generator=generator)
    box.build()
    files = sorted(entry["file"].rpartition("/")[2] for entry in box.json("db", "build"))
    assert files == ["a.cpp", "b.F90", "c.cu", "d.S", "main.c"]
    assert sum(record["step"] == "link" for record in box.records("build")) == 2


@pytest.mark.parametrize("generator", GENERATORS)
def test_ctests_launchers_stay_in_front(box, generator):
    write_project(box, "include(CTest)")
    box.cmake("-DCTEST_USE_LAUNCHERS=1", generator=generator)
    assert "--launch" in assert_routed(box)


@pytest.mark.parametrize(
    "scope", ["GLOBAL", "DIRECTORY sub", "TARGET app"], ids=lambda scope: scope.split()[0]
)
def test_a_launcher_of_the_projects_own_is_kept(box, scope):
    write_project(box, f'set_property({scope} PROPERTY RULE_LAUNCH_COMPILE "env OWN=1")')
    box.cmake()
    assert "env OWN=1" in assert_routed(box)


@pytest.mark.parametrize("hook", ["CMAKE_PROJECT_INCLUDE", "CMAKE_PROJECT_INCLUDE_BEFORE"])
def test_the_users_project_include_still_runs(box, hook):
    write_project(box)
    include = box.write("mine.cmake", 'message(STATUS "mine ran")\n')
    assert "mine ran" in box.cmake(f"-D{hook}={include}").stdout
    assert_routed(box)


def test_the_preset_in_the_manual(box):
    write_project(box)
    [preset] = re.findall(r"```json\n(.*?)```", (ROOT / "docs/building.md").read_text(), re.DOTALL)
    box.write("CMakeUserPresets.json", preset)
    box.run(need("cmake", "ninja"), "--preset", "flagman", env={"FLAGMAN_ROOT": box.prefix})
    assert_routed(box)
    assert "nvcc_wrapper" in box.read("build/CMakeCache.txt")


def test_with_every_hook_taken_the_configure_fails(box):
    write_project(box)
    include = box.write("mine.cmake")
    hooks = ("INCLUDE", "INCLUDE_BEFORE", "TOP_LEVEL_INCLUDES")
    result = box.cmake(*(f"-DCMAKE_PROJECT_{hook}={include}" for hook in hooks), status=1)
    assert "FLAGMAN_INCLUDED_BY_HAND" in result.stderr


def test_a_compiler_launcher_as_well_changes_nothing(box):
    write_project(box)
    box.cmake("-DCMAKE_C_COMPILER_LAUNCHER=flagman", "-DCMAKE_C_LINKER_LAUNCHER=flagman")
    assert_routed(box)


def test_a_broken_rule_file_fails_the_configure_before_any_check(box):
    write_project(box)
    box.rules('[[rule]]\nid = "a"\nwhy = "b"\nad = ["-O1"]\n')
    result = box.cmake(status=1)
    assert "flagman.toml:5:1" in result.stderr
    assert "compiler identification" not in result.stdout


def test_paths_with_spaces(box):
    write_project(box)
    box.cmake(build="my build")
    box.build("my build")
    assert box.run("my build/sub/app").stdout == "42"


@pytest.mark.parametrize("version", ["3.10", "3.19...4.0"])
def test_the_projects_policies_stay_as_it_set_them(box, version):
    """Kokkos Kernels, for one, does not configure under the policies of CMake 3.19."""
    policies = box.run("cmake", "--help-policy-list").stdout.split()
    box.write(
        "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION {version})
        project(demo NONE)
        foreach(policy {" ".join(policies)})
          cmake_policy(GET ${{policy}} value)
          file(APPEND ${{CMAKE_BINARY_DIR}}/policies "${{policy}} ${{value}}\\n")
        endforeach()
        """,
    )
    box.cmake()
    box.cmake(build="plain", module=False)
    assert box.read("build/policies") == box.read("plain/policies")


@pytest.mark.parametrize("generator", GENERATORS)
def test_instrumentation_and_the_rules_both_work(box, release, generator):
    write_project(box)
    box.write("build/.cmake/instrumentation/v1/query/timing.json", '{"version": 1}')
    box.cmake(generator=generator)
    assert_routed(box)
    data = box.path / "build/.cmake/instrumentation/v1/data"
    steps = sorted(path.name.split("-")[0] for path in data.glob("[cl][oi][mn][pk]*.json"))
    assert steps == (["compile", "link"] if release == "NEWEST_CMAKE" else [])


def test_short_directories_hide_no_name_from_a_rule(box, release):
    write_project(box)
    box.write(
        "flagman.toml", box.read("flagman.toml").replace('step = "compile"', 'target = "app"')
    )
    box.cmake(env={"CMAKE_INTERMEDIATE_DIR_STRATEGY": "SHORT"})
    assert_routed(box)
    options = ["-DCMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT", "-DCMAKE_C_COMPILER_LAUNCHER=flagman"]
    box.cmake(*options, build="alone", module=False)
    is_short = release == "NEWEST_CMAKE"
    assert (
        "STRATEGY=SHORT hides" in box.build("alone", status=None if is_short else 0).stdout
    ) == is_short


@pytest.mark.parametrize("option", ["-Csite/all.cmake", "-DCMAKE_TOOLCHAIN_FILE=site/all.cmake"])
def test_a_hook_that_a_later_script_includes_is_left_to_it(box, option):
    write_project(box)
    box.write("site/all.cmake", 'include("${CMAKE_CURRENT_LIST_DIR}/hooks.cmake")')
    hook = box.write("site/hook.cmake", 'message(STATUS "the hook of the site")')
    box.write("site/hooks.cmake", f'set(CMAKE_PROJECT_INCLUDE {hook} CACHE FILEPATH "")')
    assert "the hook of the site" in box.cmake(option).stdout
    assert_routed(box)
