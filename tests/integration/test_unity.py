"""A rule on `source` holds for that file and no other, in a unity source and beside a
precompiled header."""

import pytest
from harness import need, skip_under_oldest_cmake
from projects import (
    COMPILERS,
    GENERATORS,
    KEEP_NANS,
    WatchedCompiler,
    edit_rules,
    rule,
    wait_for_a_later_time_stamp,
    write_fast_math_sources,
    write_project,
)

APP = "add_executable(app first.cpp gaps.cpp main.cpp)\n"
PRECOMPILE = "target_precompile_headers(app PRIVATE common.h)\n"
UNITY = "-DCMAKE_UNITY_BUILD=ON"


def configure(box, compiler, *options, flags="", **more):
    flags = f"-DCMAKE_CXX_FLAGS=-O2 -ffast-math -Werror {flags}"
    box.cmake(f"-DCMAKE_CXX_COMPILER={compiler}", flags, *options, **more)


def built(box, program="build/app"):
    result = box.build()
    assert "warning" not in result.stdout + result.stderr
    return box.run(program).stdout


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("name", COMPILERS)
def test_a_rule_comes_to_one_member_of_a_batch_and_goes(box, generator, name):
    compiler = WatchedCompiler(box, name)
    write_fast_math_sources(box)
    box.write("other.cpp", "int other;\n")
    write_project(box, "add_executable(app first.cpp gaps.cpp main.cpp other.cpp)")
    configure(box, compiler.path, UNITY, "-DCMAKE_UNITY_BUILD_BATCH_SIZE=3", generator=generator)
    assert built(box) == "fff"
    compiler.compiled()

    edit_rules(box, KEEP_NANS)
    assert built(box) == "fnf"
    assert compiler.compiled() == [f"unity_0_cxx.part{number}.cxx" for number in (1, 2, 3)]
    assert box.audit("build") == {}
    assert "keep-nans" in box.flagman("explain", "--build", "build", "gaps.cpp").stdout
    assert built(box) == "fnf" and compiler.commands() == []

    # The one dependency file has to speak for all the parts.
    for source, body in (("gaps", "'G'"), ("first", "'F'")):
        wait_for_a_later_time_stamp(box)
        box.write(f"{source}.cpp", f"int {source}() {{ return {body}; }}\n")
        assert body[1] in built(box)

    write_fast_math_sources(box)
    (box.path / "flagman.toml").unlink()
    assert built(box) == "fff"
    assert box.audit("build") == {}


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("name", COMPILERS)
def test_a_rules_macro_reaches_a_precompiled_header_for_its_file_alone(box, generator, name):
    compiler = WatchedCompiler(box, name)
    write_fast_math_sources(box)
    box.write("common.h", "#ifndef CASE\n#define CASE 0\n#endif\nconst int shift = CASE;\n")
    for source in ("first.cpp", "gaps.cpp"):
        box.write(source, box.read(source).replace("return", "return -shift +"))
    write_project(box, APP + PRECOMPILE)
    box.rules(KEEP_NANS)
    configure(box, compiler.path, generator=generator)
    assert built(box) == "fnf"
    compiler.commands()
    assert built(box) == "fnf" and compiler.commands() == []

    edit_rules(box, rule("capital", 'define = ["CASE=32"]', source="gaps.cpp"))
    assert built(box) == "fFf"
    assert compiler.compiled() == ["gaps.cpp"]

    # A rule for every file is in the precompiled header too, which all of them then use.
    edit_rules(box, rule("capital", 'define = ["CASE=32"]', step="compile"))
    assert built(box) == "FFf"
    assert not any("/dev/null" in command for command in compiler.commands())
    assert "notes" not in box.records("build")[-2]

    # GCC's dependency file does not name what was precompiled.
    edit_rules(box, rule("capital", 'define = ["CASE=32"]', step="compile"), rule("w", ""))
    box.write("common.h", "const int shift = CASE - 1;\n")
    assert built(box) == "GGf"
    assert box.audit("build").keys() <= {"idle-rule"}


@pytest.mark.parametrize(
    ("name", "flags"),
    [("g++", "-flto -g"), ("clang++", "-flto -fuse-ld=lld -Wno-unused-command-line-argument")],
)
def test_everything_at_once_in_several_configurations(box, name, flags):
    need(name, "ld.lld")
    skip_under_oldest_cmake("UNITY_BUILD_UNIQUE_ID")
    write_fast_math_sources(box)
    box.write("common.h", "const int unused = 0;\n")
    box.write("debug_only.cpp", "#ifdef NDEBUG\n#error\n#endif\n")
    write_project(
        box,
        """
        add_library(parts STATIC first.cpp gaps.cpp $<$<CONFIG:Debug>:debug_only.cpp>)
        target_precompile_headers(parts PRIVATE common.h)
        set_target_properties(parts PROPERTIES UNITY_BUILD ON UNITY_BUILD_UNIQUE_ID ID
          UNITY_BUILD_CODE_BEFORE_INCLUDE "#include <stddef.h>\\nnamespace ID { int once; }"
          UNITY_BUILD_CODE_AFTER_INCLUDE "\\nint* ID::after() { return &ID::once; }")
        set_property(TARGET parts APPEND_STRING PROPERTY UNITY_BUILD_CODE_BEFORE_INCLUDE
          "\\nnamespace ID { int* after(); }")
        add_executable(app main.cpp)
        target_link_libraries(app parts)
        """,
    )
    box.rules(KEEP_NANS)
    configure(box, name, flags=flags, generator="Ninja Multi-Config")
    for configuration in ("Debug", "Release"):
        box.run("cmake", "--build", "build", "--config", configuration)
        assert box.run(f"build/{configuration}/app").stdout == "fnf"
    assert "no work to do" in box.build().stdout


def test_a_member_that_does_not_compile_is_named_and_leaves_nothing(box):
    write_fast_math_sources(box)
    box.write("gaps.cpp", "int gaps() { return nonsense; }\n")
    write_project(box, APP)
    box.rules(KEEP_NANS)
    configure(box, need("g++"), UNITY)
    assert "gaps.cpp:1:" in box.build(status=1).stdout
    assert not list(box.path.glob("build/CMakeFiles/app.dir/Unity/*.o*"))


def test_the_parts_of_a_batch_are_cached(box):
    write_fast_math_sources(box)
    write_project(box, APP)
    box.rules('chain = ["ccache"]\n' + KEEP_NANS)
    configure(box, need("g++", "ccache"), UNITY)
    box.build()
    box.run("ninja", "-C", "build", "clean")
    assert built(box) == "fnf"
    counters = dict(line.split() for line in box.run("ccache", "--print-stats").stdout.splitlines())
    assert int(counters["direct_cache_hit"]) + int(counters["preprocessed_cache_hit"]) == 3


def test_one_member_can_become_cuda_with_relocatable_device_code(box):
    need("nvcc")
    box.write("first.cpp", "int first() { return 1; }\n")
    box.write("gaps.cpp", "extern __device__ int depth();\n__global__ void kernel() { depth(); }\n")
    box.write("depth.cpp", "__device__ int depth() { return 0; }\n")
    box.write("main.cpp", "int first();\nint main() { return first() - 1; }\n")
    write_project(box, "add_executable(app first.cpp gaps.cpp depth.cpp main.cpp)")
    to_cuda = 'language = "cuda"\nadd = ["-rdc=true", "%s"]'
    box.rules(
        rule("a", to_cuda % "-O1", source="gaps.cpp")
        + rule("b", to_cuda % "-O2", source="depth.cpp")
    )
    box.cmake(UNITY)
    box.build()
    box.run("build/app")
    assert "no work to do" in box.build().stdout


def test_mesons_unity_build(box):
    need("meson", "ninja")
    write_fast_math_sources(box)
    box.rules(KEEP_NANS)
    box.write(
        "meson.build",
        """
        project('demo', 'cpp')
        executable('app', 'first.cpp', 'gaps.cpp', 'main.cpp', cpp_args: '-ffast-math')
        """,
    )
    box.run("meson", "setup", "--unity=on", "build", env={"CXX": "flagman g++"})
    box.run("ninja", "-C", "build")
    assert box.run("build/app").stdout == "fnf"
    assert "no work to do" in box.run("ninja", "-C", "build").stdout


@pytest.mark.parametrize(("name", "suffix"), [("g++", "gch"), ("clang++", "pch")])
def test_a_makefiles_own_precompiled_header(box, name, suffix):
    need(name, "make")
    write_fast_math_sources(box)
    box.write("common.h", "const int unused = 0;\n")
    box.rules(KEEP_NANS)
    box.write(
        "Makefile",
        f"""
        CXX = flagman {name} -O2 -ffast-math -Werror -Winvalid-pch
        app: first.o gaps.o main.o ; $(CXX) $^ -o $@
        %.o: %.cpp common.h.{suffix} ; $(CXX) -MMD -include common.h -c $<
        common.h.{suffix}: common.h ; $(CXX) -x c++-header $< -o $@
        -include *.d
        """,
    )
    box.run("make")
    assert box.run("./app").stdout == "fnf"
    box.run("make", "-q")
