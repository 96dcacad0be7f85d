"""An ExternalProject gets the rules of the project around it, whose audit covers it."""

import pytest
from harness import need
from projects import (
    COMPILERS,
    GENERATORS,
    KEEP_NANS,
    WatchedCompiler,
    edit_rules,
    rule,
    write_fast_math_sources,
    write_project,
)

FAST = '"-DCMAKE_CXX_FLAGS=-O2 -ffast-math"'


def write_inner(box, directory):
    write_fast_math_sources(box, directory)
    write_project(box, "add_executable(app first.cpp gaps.cpp main.cpp)", directory=directory)


def external(box, source, options, name="inner"):
    return (
        f'include(ExternalProject)\nExternalProject_Add({name} SOURCE_DIR "{box.path / source}" '
        f'BINARY_DIR "${{CMAKE_BINARY_DIR}}/{name}" INSTALL_COMMAND "" {options})\n'
    )


def compiles(box, build="build"):
    return box.json("audit", build)["commands"]["compile"]


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("name", COMPILERS)
def test_a_sub_build_follows_the_rules_around_it(box, generator, name):
    """Its sources lie outside the project, and a subdirectory adds it."""
    compiler = WatchedCompiler(box, name)
    write_inner(box, "elsewhere")
    write_project(box, "add_subdirectory(third)", languages="NONE", directory="top")
    options = f"LOG_CONFIGURE ON STEP_TARGETS build CMAKE_ARGS {FAST} -DCMAKE_CXX_COMPILER={compiler.path}"
    box.write(
        "top/third/CMakeLists.txt",
        "cmake_policy(SET CMP0114 NEW)\n" + external(box, "elsewhere", options),
    )
    box.rules(KEEP_NANS, "top/flagman.toml")
    assert box.cmake(source="top", generator=generator).stderr == ""
    box.build()
    assert box.run("build/inner/app").stdout == "fnf"
    assert compiles(box) == 3 and box.audit("build") == {}
    compiler.commands()

    edit_rules(box, KEEP_NANS.replace("gaps", "first"), name="top/flagman.toml")
    box.build()
    assert box.run("build/inner/app").stdout == "nff"
    assert compiler.compiled() == ["first.cpp", "gaps.cpp"]
    assert "Performing" not in box.build().stdout


def test_a_sub_project_keeps_its_own_rules_two_levels_down(box):
    write_inner(box, "inner")
    box.rules(rule("own", 'remove = ["-ffast-math"]', source="main.cpp"), "inner/flagman.toml")
    write_project(box, external(box, "inner", f"CMAKE_ARGS {FAST}"), "NONE", "middle")
    write_project(box, external(box, "middle", "", name="middle"), "NONE")
    box.rules(KEEP_NANS)
    box.cmake(generator="Ninja Multi-Config")
    box.build()
    assert box.run("build/middle/inner/Debug/app").stdout == "fnn"
    assert compiles(box) == 3 and box.audit("build") == {}


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_sub_build_with_commands_of_its_own(box, generator):
    need("g++")
    write_fast_math_sources(box, "it's made")
    box.write(
        "it's made/Makefile",
        "CXXFLAGS = -ffast-math -MMD\napp: first.o gaps.o main.o ; $(CXX) $^ -o $@\n-include *.d\n",
    )
    write_project(
        box,
        f"""
        include(ExternalProject)
        ExternalProject_Add(made SOURCE_DIR "{box.path}/it's made" BUILD_IN_SOURCE ON
          CONFIGURE_COMMAND "" BUILD_COMMAND make INSTALL_COMMAND "")
        add_custom_target(other ALL COMMAND sh -c "command -v g++ > found" VERBATIM)
        """,
        "NONE",
        "top",
    )
    box.rules(KEEP_NANS, "top/flagman.toml")
    box.cmake(source="top", generator=generator)
    box.build()
    assert box.run("it's made/app").stdout == "fnf"
    assert compiles(box) == 3
    assert ".flagman" not in box.read("build/found")
    edit_rules(box, "", name="top/flagman.toml")
    box.build()
    assert box.run("it's made/app").stdout == "fff"


@pytest.mark.parametrize(
    "commands",
    [
        'BUILD_IN_SOURCE ON CONFIGURE_COMMAND "" BUILD_COMMAND make CXX={0}',
        "BINARY_DIR <SOURCE_DIR> CONFIGURE_COMMAND cmake -GNinja . -DCMAKE_CXX_COMPILER={0} {1} "
        "BUILD_COMMAND ninja",
    ],
)
def test_a_sub_build_that_is_given_its_compiler_by_a_path(box, commands):
    write_inner(box, "inner")
    box.write(
        "inner/Makefile", "CXXFLAGS = -ffast-math\napp: first.o gaps.o main.o ; $(CXX) $^ -o $@"
    )
    commands = commands.format(need("g++"), FAST).replace("<SOURCE_DIR>", str(box.path / "inner"))
    write_project(
        box,
        f"""
        include(ExternalProject)
        ExternalProject_Add(inner SOURCE_DIR {box.path}/inner {commands} INSTALL_COMMAND "")
        """,
        "NONE",
    )
    box.rules(KEEP_NANS)
    box.cmake()
    box.build()
    assert box.run("inner/app").stdout == "fnf"


def test_sub_builds_can_be_left_alone(box):
    write_inner(box, "inner")
    write_project(box, external(box, "inner", f"CMAKE_ARGS {FAST}"), "NONE")
    box.rules(KEEP_NANS)
    box.cmake("-DFLAGMAN_SUB_BUILDS=OFF")
    box.build()
    assert box.run("build/inner/app").stdout == "fff"
