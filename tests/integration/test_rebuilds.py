"""A changed rule rebuilds what it affects, and nothing else rebuilds."""

import os
import time

import pytest
from harness import need

DEFAULT = "#ifndef VALUE\n#define VALUE 0\n#endif\n"


def set_value(box, value, more=""):
    wait_for_a_later_time_stamp(box)
    box.rules(f'[[rule]]\nid = "r"\nwhy = "w"\ndefine = ["VALUE={value}"]\n{more}')


def wait_for_a_later_time_stamp(box):
    first = box.write("clock").stat().st_mtime_ns
    while box.write("clock", "tick").stat().st_mtime_ns == first:
        time.sleep(0.005)


def assert_builds_then_idles(box, build, program, expected):
    build()
    assert box.run(program).stdout == expected
    before = os.stat(box.path / program).st_mtime_ns
    build()
    assert os.stat(box.path / program).st_mtime_ns == before


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_cmake_module_follows_a_rule_file_through_its_life(box, generator):
    need("gfortran")
    box.write("c.cpp", DEFAULT + 'extern "C" int in_cxx_() { return VALUE; }\n')
    box.write("f.F90", DEFAULT + "print '(2i1)', VALUE, in_cxx()\nend\n")
    box.write("CMakeLists.txt", "project(p CXX Fortran)\nadd_executable(app f.F90 c.cpp)\n")
    box.cmake(generator=generator)
    assert_builds_then_idles(box, box.build, "build/app", "00\n")
    for value in (1, 2):
        set_value(box, value)
        assert_builds_then_idles(box, box.build, "build/app", f"{value}{value}\n")
    set_value(box, 2, '[[rule]]\nid = "map"\nwhy = "w"\nadd = ["-Wl,-Map=app.map"]')
    box.build()
    assert box.exists("build/app.map")
    (box.path / "flagman.toml").unlink()
    assert_builds_then_idles(box, box.build, "build/app", "00\n")


@pytest.mark.parametrize("tool", ["Ninja", "Unix Makefiles", "make", "make with nvcc_wrapper"])
def test_a_dependency_file_follows_an_edit_and_a_removal(box, tool):
    box.write(
        "a.cpp", DEFAULT + 'extern "C" int putchar(int);\nint main() { putchar(48 + VALUE); }\n'
    )
    set_value(box, 1)
    if tool.startswith("make"):
        box.write("Makefile", "app: a.o\n\t$(CXX) a.o -o app\nCXXFLAGS = -MMD\n-include a.d\n")
        compiler = box.nvcc_wrapper if "nvcc" in tool else "flagman g++"
        program, words = "./app", [need("make", "nvcc"), f"CXX={compiler}"]
    else:
        box.write("CMakeLists.txt", "project(p CXX)\nadd_executable(app a.cpp)\n")
        box.cmake("-DCMAKE_CXX_COMPILER_LAUNCHER=flagman", generator=tool, module=False)
        program, words = "build/app", ["cmake", "--build", "build"]

    def build():
        box.run(*words)

    assert_builds_then_idles(box, build, program, "1")
    set_value(box, 2)
    assert_builds_then_idles(box, build, program, "2")
    (box.path / "flagman.toml").unlink()
    assert_builds_then_idles(box, build, program, "0")


@pytest.mark.parametrize(
    "spelling", ["-Wl,--dependency-file=link.d", "-Wl,--dependency-file,link.d"]
)
@pytest.mark.parametrize("compiler", ["flagman g++", "nvcc_wrapper"])
def test_the_linkers_dependency_file_has_the_rules_and_no_scratch_file(box, compiler, spelling):
    need("make", "nvcc")
    box.write("a.cpp", 'extern "C" int putchar(int);\nint main() { putchar(49); }\n')
    box.write("k.cpp", "__global__ void kernel() {}\n")
    box.run(box.nvcc_wrapper, "-rdc=true", "-c", "k.cpp")
    box.run("g++", "-c", "a.cpp")
    link = f"{box.nvcc_wrapper} k.o" if compiler == "nvcc_wrapper" else compiler
    box.write("Makefile", f"app:\n\t{link} a.o {spelling} -o app\n-include link.d\n")
    set_value(box, 1)
    assert_builds_then_idles(box, lambda: box.run("make"), "./app", "1")
    set_value(box, 1, '[[rule]]\nid = "map"\nwhy = "w"\nadd = ["-Wl,-Map=app.map"]')
    assert_builds_then_idles(box, lambda: box.run("make"), "./app", "1")
    assert box.exists("app.map")
