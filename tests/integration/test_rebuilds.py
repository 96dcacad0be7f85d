"""A changed rule rebuilds what it affects, and nothing else rebuilds."""

import os
import shutil

import pytest
from harness import need, skip_under_oldest_cmake
from projects import (
    COMPILERS,
    GENERATORS,
    WatchedCompiler,
    as_release_1_1_0_wrote,
    edit_rules,
    rule,
    wait_for_a_later_time_stamp,
    write_project,
)

DEFAULT = "#ifndef VALUE\n#define VALUE 0\n#endif\n"


def set_value(box, value, more=""):
    wait_for_a_later_time_stamp(box)
    box.rules(f'[[rule]]\nid = "r"\nwhy = "w"\ndefine = ["VALUE={value}"]\n{more}')


def assert_builds_then_idles(box, build, program, expected):
    build()
    assert box.run(program).stdout == expected
    before = os.stat(box.path / program).st_mtime_ns
    build()
    assert os.stat(box.path / program).st_mtime_ns == before


@pytest.mark.parametrize("generator", GENERATORS)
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
    if tool == "Unix Makefiles":
        skip_under_oldest_cmake("dependency files in its makefiles")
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
    set_value(box, 1)
    box.run(box.nvcc_wrapper, "-rdc=true", "-c", "k.cpp")
    box.run("g++", "-c", "a.cpp")
    link = f"{box.nvcc_wrapper} k.o" if compiler == "nvcc_wrapper" else compiler
    box.write("Makefile", f"app:\n\t{link} a.o {spelling} -o app\n-include link.d\n")
    assert_builds_then_idles(box, lambda: box.run("make"), "./app", "1")
    set_value(box, 1, rule("map", 'add = ["-Wl,-Map=app.map"]', step="link"))
    assert_builds_then_idles(box, lambda: box.run("make"), "./app", "1")
    assert box.exists("app.map")


MAKEFILE = """
    app: a.o b.o ; $(CXX) $^ -o $@
    CXXFLAGS = -MMD -Wall
    -include a.d b.d
"""
FOR_B = rule("b", 'define = ["VALUE=1"]', source="b.cpp")


def write_two_files(box, directory="."):
    box.write(f"{directory}/a.h", "const int offset = 48;\n")
    box.write(
        f"{directory}/a.cpp",
        '#include "a.h"\nextern "C" int putchar(int);\nint b();\n'
        "int main() { putchar(offset + b()); }\n",
    )
    box.write(f"{directory}/b.cpp", DEFAULT + "int b() { return VALUE; }\n")
    box.write(f"{directory}/Makefile", MAKEFILE)
    write_project(box, "add_executable(app a.cpp b.cpp)", directory=directory)


@pytest.mark.parametrize(
    ("tool", "name"),
    [(tool, name) for tool in [*GENERATORS, "record"] for name in COMPILERS]
    + [("Ninja Multi-Config", "g++")],
)
def test_an_edit_to_the_rules_compiles_only_the_files_whose_command_changes(box, tool, name):
    compiler = WatchedCompiler(box, name)
    write_two_files(box)
    box.rules("")
    words, program = ["cmake", "--build", "build"], "build/app"
    if tool == "record":
        box.env["PATH"] = f"{compiler.path.parent}:{box.env['PATH']}"
        words, program = ["flagman", "record", "--", need("make"), f"CXX={name}"], "./app"
    else:
        box.cmake(f"-DCMAKE_CXX_COMPILER={compiler.path}", generator=tool)
        program = "build/Debug/app" if "Multi" in tool else program

    def compiled_for(expected):
        compiler.commands()
        assert_builds_then_idles(box, lambda: box.run(*words), program, expected)
        return compiler.compiled()

    assert compiled_for("0") == ["a.cpp", "b.cpp"]
    edit_rules(box, FOR_B)
    assert compiled_for("1") == ["b.cpp"]
    edit_rules(box, "# A comment.\n", FOR_B)
    box.run(*words)
    assert compiler.commands() == [], "neither a compile nor a link"
    edit_rules(box, FOR_B, rule("idle", 'remove = ["-Ofast"]'))
    assert compiled_for("1") == []
    wait_for_a_later_time_stamp(box)
    box.write("a.h", "const int offset = 50;\n")
    assert compiled_for("3") == ["a.cpp"]
    (box.path / "flagman.toml").unlink()
    assert compiled_for("2") == ["b.cpp"]
    assert box.audit("." if tool == "record" else "build") == {}


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_dry_run_lists_the_work_and_a_comment_makes_none(box, generator):
    compiler = WatchedCompiler(box, "g++")
    write_two_files(box)
    box.cmake(f"-DCMAKE_CXX_COMPILER={compiler.path}", generator=generator)

    def listed():
        text = box.run("ninja" if generator == "Ninja" else "make", "-n", cwd="build").stdout
        return [name for name in ("a.cpp", "b.cpp") if f"object CMakeFiles/app.dir/{name}" in text]

    assert listed() == ["a.cpp", "b.cpp"]
    box.build()
    box.write("notes.txt")
    assert listed() == []
    wait_for_a_later_time_stamp(box)
    (box.path / "b.cpp").touch()
    assert listed() == ["b.cpp"]
    box.build()
    edit_rules(box, FOR_B)
    box.run("cmake", "--build", "build", "--target", "flagman_rules")
    assert listed() == ["b.cpp"]
    box.build()
    compiler.commands()
    edit_rules(box, FOR_B, "# A comment.\n")
    assert "Configuring" not in box.build().stdout
    assert compiler.commands() == [] and listed() == []


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_rule_file_is_seen_wherever_and_however_it_arrives(box, generator):
    write_two_files(box, "label=gpu")
    os.utime(box.rules(FOR_B, "old.toml"), (1e9, 1e9))
    box.cmake(source="label=gpu", build="label=gpu/build", generator=generator)

    def check(expected):
        build = "label=gpu/build"
        assert_builds_then_idles(box, lambda: box.build(build), f"{build}/app", expected)
        wait_for_a_later_time_stamp(box)

    check("0")
    for place in ("label=gpu/flagman.toml", "flagman.toml", box.home / ".config/flagman/my.toml"):
        (box.path / place).parent.mkdir(parents=True, exist_ok=True)
        (box.path / "old.toml").rename(box.path / place)
        check("1")
        (box.path / place).rename(box.path / "old.toml")
        check("0")
    box.rules(FOR_B)
    check("1")
    box.run("cp", "-p", box.rules("", "old.toml"), "flagman.toml")
    os.utime(box.path / "flagman.toml", (1e9, 1e9))
    check("0")
    box.rules(FOR_B)
    box.run("cmake", "--build", "label=gpu/build", "--target", "clean")
    assert box.exists("flagman.toml")
    check("1")
    shutil.rmtree(box.path / "label=gpu/build/.flagman")
    edit_rules(box, "")
    check("0")


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_broken_edit_stops_the_build_and_other_variables_start_none(box, generator):
    write_two_files(box)
    chosen = {"FLAGMAN_RULES": box.rules(FOR_B, "chosen.toml")}
    box.cmake(generator=generator, env=chosen)
    box.build(env=chosen)
    assert "Building" not in box.build().stdout
    edit_rules(box, "[[rule]]\nid = 1\n")
    result = box.build(status=None)
    assert result.returncode != 0 and "flagman.toml:3" in result.stdout + result.stderr


@pytest.mark.parametrize("generator", GENERATORS)
def test_fortran_compiles_only_what_a_rule_or_a_module_changes(box, generator):
    compiler = WatchedCompiler(box, "gfortran")
    box.write("kinds.F90", DEFAULT + "module kinds\ninteger, parameter :: k = VALUE\nend\n")
    box.write("main.f90", "use kinds\nprint '(2i1)', k, other()\ncontains\ninclude 'o.inc'\nend\n")
    box.write("o.inc", "integer function other()\nother = 0\nend\n")
    box.write("alone.F90", DEFAULT + "function alone()\nalone = VALUE\nend\n")
    write_project(box, "add_executable(app main.f90 kinds.F90 alone.F90)", "Fortran")
    box.cmake(f"-DCMAKE_Fortran_COMPILER={compiler.path}", generator=generator)

    def compiled_for(expected):
        compiler.commands()
        assert_builds_then_idles(box, box.build, "build/app", expected + "\n")
        return sorted({name.partition(".")[0] for name in compiler.compiled()})

    assert compiled_for("00") == ["alone", "kinds", "main"]
    edit_rules(box, rule("r", 'define = ["VALUE=1"]', source="alone.F90"))
    assert compiled_for("00") == ["alone"]
    edit_rules(box, rule("r", 'define = ["VALUE=1"]', source="*.F90"))
    assert compiled_for("10") == ["kinds", "main"]
    edit_rules(box, rule("renamed", 'define = ["VALUE=1"]', source="*.F90"))
    assert compiled_for("10") == []


@pytest.mark.parametrize("directory", ["label=gpu", "a:b", "it's;so|odd"])
@pytest.mark.parametrize("place", ["beside", "elsewhere"])
def test_a_rule_file_whose_path_make_cannot_read(box, directory, place):
    sources = directory if place == "beside" else "plain"
    write_two_files(box, sources)
    env = {"FLAGMAN_PROJECT": box.path / directory / "flagman.toml"}

    def build():
        assert box.run(need("make"), "CXX=flagman g++", cwd=sources, env=env).stderr == ""

    for rules, expected in (("", "0"), (FOR_B, "1")):
        edit_rules(box, rules, name=f"{directory}/flagman.toml")
        assert_builds_then_idles(box, build, f"{sources}/app", expected)


def test_a_compile_that_a_new_rule_breaks_is_tried_again(box):
    write_two_files(box)
    box.write("b.cpp", "int b() { int unused; return 0; }\n")
    box.rules("")
    box.run(need("make"), "CXX=flagman g++")
    edit_rules(box, rule("strict", 'add = ["-Werror"]'))
    for _ in range(2):
        assert "unused" in box.run("make", "CXX=flagman g++", status=2).stderr


def test_a_compile_that_the_build_asks_for_is_never_skipped(box):
    compiler = WatchedCompiler(box, "g++")
    box.start_recording()
    write_two_files(box)
    for comment in ("", "", "# A comment.\n"):
        edit_rules(box, comment)
        box.flagman(compiler.path, "-MD", "-c", "a.cpp")
        assert compiler.compiled() == ["a.cpp"]


@pytest.mark.parametrize("generator", GENERATORS)
def test_the_module_is_added_to_a_build_that_exists(box, generator):
    write_two_files(box)
    box.rules(FOR_B)
    box.cmake(generator=generator, module=False)
    assert_builds_then_idles(box, box.build, "build/app", "0")
    box.cmake(generator=generator)
    assert_builds_then_idles(box, box.build, "build/app", "1")


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_build_with_the_records_of_release_1_1_0_goes_on(box, generator):
    compiler = WatchedCompiler(box, "g++")
    write_two_files(box)
    box.rules(FOR_B)
    box.cmake(f"-DCMAKE_CXX_COMPILER={compiler.path}", generator=generator)
    box.build()
    as_release_1_1_0_wrote(box, "build")
    compiler.commands()
    box.cmake(generator=generator)
    assert_builds_then_idles(box, box.build, "build/app", "1")
    assert compiler.compiled() == []
    edit_rules(box, "")
    assert_builds_then_idles(box, box.build, "build/app", "0")
    assert compiler.compiled() == ["b.cpp"]
