"""No program is linked from objects that were made under different rules."""

import os
import shutil

import pytest
from harness import need
from projects import (
    GENERATORS,
    WatchedCompiler,
    as_release_1_1_0_wrote,
    edit_rules,
    rule,
    rule_when,
    wait_for_a_later_time_stamp,
    write_project,
)

DEFAULT = "#ifndef VALUE\n#define VALUE 0\n#endif\n"
ONE = rule("one", 'define = ["VALUE=1"]', language="c")
FROM_VARIABLE = rule("chosen", 'define = ["VALUE=${CHOICE}"]', language="c")
MAKEFILE = "app: part.o main.o ; $(CC) $^ -o $@\n"


def write_sources(box, makefile=MAKEFILE, directory="."):
    """The program prints the VALUE of each of its two files."""
    box.write(f"{directory}/part.c", DEFAULT + "int part(void) { return VALUE; }\n")
    box.write(
        f"{directory}/main.c",
        DEFAULT + "#include <stdio.h>\nint part(void);\n"
        'int main(void) { printf("%d%d", part(), VALUE); }\n',
    )
    box.write(f"{directory}/Makefile", makefile)


def touch(box, name):
    wait_for_a_later_time_stamp(box)
    (box.path / name).touch()


def make(box, *words, **options):
    return box.run(need("make"), "CC=flagman gcc", *words, **options)


def assert_stops_once(box, build, *named, program="./app", expected="11"):
    stopped = build(status=None)
    assert stopped.returncode != 0
    for word in ("stale", *named):
        assert word in stopped.stdout + stopped.stderr
    build()
    assert box.run(program).stdout == expected


@pytest.mark.parametrize(
    "inputs",
    [
        "part.o",
        "moved.o",
        "libpart.a",
        "-L. -lpart",
        "-Wl,--whole-archive,libpart.a,--no-whole-archive",
        "libthin.a",
        "-L. -lshared",
        "@inputs",
    ],
)
@pytest.mark.parametrize("has_journal", [True, False])
def test_a_link_finds_a_stale_object_however_it_comes_in(box, inputs, has_journal):
    need("ar")
    write_sources(box)
    if has_journal:
        box.start_recording()
    box.flagman("gcc", "-fPIC", "-c", "part.c")
    box.run("ar", "rc", "libpart.a", "part.o")
    box.run("ar", "rcT", "libthin.a", "part.o")
    box.run("cp", "part.o", "moved.o")
    box.flagman("gcc", "-shared", "part.o", "-o", "libshared.so")
    box.write("inputs", "part.o\n")
    link = ["gcc", "main.c", *inputs.split(), "-o", "app"]
    edit_rules(box, "# A comment.\n")
    box.flagman(*link)
    edit_rules(box, rule("one", 'define = ["VALUE=1"]', source="*.c"))
    message = box.flagman(*link, status=1).stderr
    assert "stale" in message and "one adds -DVALUE=1" in message
    assert ("moved.o" if inputs == "moved.o" else "part.o") in message
    assert box.exists("libpart.a") and box.exists("libshared.so") and box.exists("app")


def test_each_object_of_one_command_is_known(box):
    write_sources(box)
    box.flagman("gcc", "-c", "part.c", "main.c")
    edit_rules(box, ONE)
    box.flagman("gcc", "-c", "main.c")
    message = box.flagman("gcc", "part.o", "main.o", status=1).stderr
    assert "part.o" in message and "main.o" not in message


def test_an_object_that_something_else_wrote_is_left_alone(box):
    write_sources(box)
    box.flagman("gcc", "-c", "part.c")
    box.run("gcc", "-DVALUE=7", "-c", "part.c")
    edit_rules(box, ONE)
    box.flagman("gcc", "main.c", "part.o", "-o", "app")
    assert box.run("./app").stdout == "71"


def test_an_object_whose_source_is_gone_is_not_removed(box):
    write_sources(box)
    box.flagman("gcc", "-c", "part.c")
    (box.path / "part.c").unlink()
    box.flagman("gcc", "main.c", "part.o")
    edit_rules(box, ONE)
    box.flagman("gcc", "main.c", "part.o", status=1)
    assert box.exists("part.o")


def test_a_sweep_leaves_what_was_made_by_hand(box):
    write_sources(box)
    box.flagman("record", "--", need("make"))
    box.flagman("gcc", "-c", "part.c", "-o", "saved.o")
    edit_rules(box, ONE)
    box.flagman("record", "--", "make")
    assert box.run("./app").stdout == "11" and box.exists("saved.o")


@pytest.mark.parametrize(
    "makefile",
    [
        MAKEFILE,
        "app: part.o main.o ; gcc $^ -o $@\n",
        "app: libpart.a main.o ; $(CC) main.o -L. -lpart -o $@\nlibpart.a: part.o ; ar rc $@ $^\n",
        "all: app libm.so\napp: part.o | libm.so ; $(CC) part.o ./libm.so -o $@\n"
        "libm.so: main.o ; $(CC) -shared $^ -o $@\nCFLAGS = -fPIC\n",
    ],
    ids=["objects", "unseen link", "archive", "shared library"],
)
def test_make_stops_once_and_then_builds_the_right_program(box, makefile):
    write_sources(box, makefile)
    make(box)
    edit_rules(box, ONE)
    touch(box, "main.c")
    assert_stops_once(box, lambda **options: make(box, **options), "part.o")


def test_a_source_that_has_left_the_build_stops_nothing(box):
    write_sources(box, MAKEFILE + "other: other.o ; $(CC) $^ -o $@\n")
    box.write("other.c", "int main(void) {}\n")
    make(box, "app", "other")
    (box.path / "other.c").unlink()
    edit_rules(box, rule("one", 'define = ["VALUE=1"]', source="other.c"))
    touch(box, "main.c")
    make(box, "app")


@pytest.mark.parametrize("place", ["shell", "argument", "makefile"])
def test_a_variable_counts_wherever_it_is_set(box, place):
    box.rules(FROM_VARIABLE)

    def build(value, **options):
        export = f"export CHOICE = {value}\n" if place == "makefile" else ""
        box.write("Makefile", MAKEFILE + export)
        words = [f"CHOICE={value}"] if place == "argument" else []
        return make(box, *words, env={"CHOICE": value if place == "shell" else None}, **options)

    write_sources(box)
    build(2)
    touch(box, "main.c")
    build(2)
    touch(box, "main.c")
    assert_stops_once(box, lambda **options: build(1, **options), "CHOICE")


def test_variables_that_a_makefile_gives_to_single_files_are_not_stale(box):
    lines = "part.o: export CHOICE = 2\npart.o: export CPATH = /x\nmain.o: export CHOICE = 3\n"
    write_sources(box, MAKEFILE + lines)
    box.rules(rule("chosen", 'define = ["VALUE=${CHOICE}"]', step="compile"))
    for _ in range(2):
        touch(box, "main.c")
        make(box)
        assert box.run("./app").stdout == "23"


def test_a_new_rule_may_read_a_variable_of_the_makefiles(box):
    write_sources(box, MAKEFILE + "export WIDE = yes\n")
    make(box)
    edit_rules(box, rule_when("wide", '{ env = { WIDE = "yes" } }', 'define = ["VALUE=1"]'))
    touch(box, "main.c")
    assert_stops_once(box, lambda **options: make(box, **options))


def test_an_unrelated_module_makes_nothing_stale(box):
    write_sources(box)
    make(box)
    touch(box, "main.c")
    make(box, env={"PATH": f"/opt/git/bin:{box.env['PATH']}", "LOADEDMODULES": "git/2"})


@pytest.mark.parametrize("way", ["launcher", "record", "flagman-cc"])
def test_another_compiler_makes_objects_stale(box, way):
    write_sources(box)
    for value in (1, 2):
        box.script(f"{value}/cc", f'exec {need("gcc")} -DVALUE={value} "$@"')
    words = {
        "launcher": ["make", "CC=flagman cc"],
        "record": ["flagman", "record", "--", "make"],
        "flagman-cc": ["make", "CC=flagman-cc"],
    }[way]

    def build(value, **options):
        return box.run(*words, env={"PATH": f"{box.path}/{value}:{box.env['PATH']}"}, **options)

    build(2)
    touch(box, "main.c")
    if way == "record":
        build(1)
        assert box.run("./app").stdout == "11"
    else:
        assert_stops_once(box, lambda **options: build(1, **options), "another compiler")


def test_a_secret_that_changes_makes_objects_stale(box):
    write_sources(box)
    box.rules(rule("licence", 'define = ["VALUE=${API_TOKEN}%10"]', language="c"))
    make(box, env={"API_TOKEN": "47110812"})
    touch(box, "main.c")
    make(box, env={"API_TOKEN": "47110812"})
    touch(box, "main.c")
    new = {"API_TOKEN": "47110811"}
    assert_stops_once(box, lambda **options: make(box, env=new, **options), "API_TOKEN")


def test_a_command_with_a_masked_password_is_not_stale(box):
    write_sources(box, MAKEFILE + "CFLAGS = -DSTORE=redis://ci:made_up_4711@cache\n")
    make(box)
    edit_rules(box, "# A comment.\n")
    touch(box, "main.c")
    make(box)


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("way", ["launcher", "record"])
def test_a_build_that_was_moved_or_copied_is_checked_where_it_is_now(box, how, way):
    words = ["flagman", "record", "--", "make"] if way == "record" else ["make", "CC=flagman gcc"]
    write_sources(box, directory="old")
    box.run(*words, cwd="old")
    options = {"symlinks": True} if how is shutil.copytree else {}
    how(box.path / "old", box.path / "new", **options)
    edit_rules(box, ONE, name="new/flagman.toml")
    touch(box, "new/main.c")
    box.run(*words, cwd="new", status=None)
    box.run(*words, cwd="new")
    assert box.run("new/app").stdout == "11"
    assert how is shutil.move or box.exists("old/part.o")


def test_a_library_from_another_build_is_checked_by_that_builds_records(box):
    write_sources(box, "libpart.a: part.o ; ar rc $@ $^\n", "library")
    box.flagman("record", "--", need("make"), cwd="library")
    write_sources(box, "app: main.o ; $(CC) $^ ../library/libpart.a -o $@\n", "program")
    edit_rules(box, ONE, name="library/flagman.toml")
    stopped = box.flagman("record", "--", "make", cwd="program", status=2)
    assert "part.o in ../library/libpart.a" in stopped.stderr
    box.flagman("record", "--", "make", cwd="library")
    box.flagman("record", "--", "make", cwd="program")
    assert box.run("program/app").stdout == "10"


def test_a_shared_library_is_stale_until_it_is_linked_again(box):
    write_sources(box)
    box.flagman("gcc", "-fPIC", "-c", "part.c")
    box.flagman("gcc", "-shared", "part.o", "-o", "libpart.so")
    edit_rules(box, rule("one", 'define = ["VALUE=1"]', source="*.c"))
    link = ["gcc", "main.c", "./libpart.so", "-o", "app"]
    for _ in ("in place", "removed"):
        assert "part.o in libpart.so" in box.flagman(*link, status=1).stderr
    box.flagman("gcc", "-fPIC", "-c", "part.c")
    box.flagman(*link, status=1)
    box.flagman("gcc", "-shared", "part.o", "-o", "libpart.so")
    box.flagman(*link)
    assert box.run("./app").stdout == "11"


def test_a_home_that_cannot_be_written_matters_only_under_rules(box):
    write_sources(box)
    env = {"HOME": box.path / "main.c"}
    assert box.flagman("gcc", "-c", "part.c", env=env).stderr == ""
    box.rules(ONE)
    assert "not recorded" in box.flagman("gcc", "-c", "part.c", env=env).stderr


def test_record_sees_to_secondary_objects_and_to_a_links_own_rule(box):
    write_sources(box, MAKEFILE + ".SECONDARY:\n")
    box.flagman("record", "--", need("make"))
    edit_rules(box, ONE)
    box.flagman("record", "--", "make")
    assert box.run("./app").stdout == "11"
    edit_rules(box, ONE, rule("map", 'add = ["-Wl,-Map=app.map"]', step="link"))
    assert " -c " not in box.flagman("record", "--", "make").stdout
    assert box.exists("app.map")


def test_a_script_under_record_may_set_the_variables(box):
    compiler = WatchedCompiler(box, "cc")
    write_sources(box)
    box.script("build.sh", f"export CHOICE=$1 PATH=$PATH:/opt/x\nexec {need('make')}")
    box.env["PATH"] = f"{compiler.path.parent}:{box.env['PATH']}"
    box.rules(FROM_VARIABLE)
    box.flagman("record", "--", "./build.sh", "2")
    compiler.commands()
    box.flagman("record", "--", "./build.sh", "2")
    assert compiler.commands() == []
    touch(box, "main.c")
    assert_stops_once(box, lambda **more: box.flagman("record", "--", "./build.sh", "1", **more))


def test_a_stale_fortran_module_is_not_read_again(box):
    need("gfortran", "make")
    box.write("kinds.f90", "module kinds\ninteger, parameter :: k = kind(1.0)\nend module\n")
    box.write("main.f90", "use kinds\nprint '(i0)', k\nend\n")
    box.write(
        "Makefile",
        "app: main.o kinds.o ; gfortran $^ -o $@\nmain.o: kinds.mod\n"
        "%.o %.mod: %.f90 ; gfortran -c $<\n",
    )
    box.flagman("record", "--", "make")
    edit_rules(box, rule("wide", 'add = ["-fdefault-real-8"]', language="fortran"))
    box.flagman("record", "--", "make")
    assert box.run("./app").stdout == "8\n"


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_variable_reaches_fortran_that_was_preprocessed(box, generator):
    need("gfortran")
    box.write("part.F90", "integer function part()\npart = VALUE\nend\n")
    box.write("main.F90", "integer part\nprint '(2i1)', part(), VALUE\nend\n")
    write_project(box, "add_executable(app part.F90 main.F90)", "Fortran")
    box.rules(rule("chosen", 'define = ["VALUE=${CHOICE}"]', source="*.F90"))
    box.cmake(generator=generator, env={"CHOICE": 2})
    box.build(env={"CHOICE": 2})
    touch(box, "main.F90")
    box.build(env={"CHOICE": 1}, status=None)
    box.build(env={"CHOICE": 1})
    assert box.run("build/app").stdout == "11\n"


def test_the_records_of_release_1_1_0_serve_too(box):
    write_sources(
        box, "app: libp.a main.o ; $(CC) main.o libp.a -o $@\nlibp.a: part.o ; ar rc $@ $^"
    )
    box.start_recording()
    make(box)
    as_release_1_1_0_wrote(box)
    touch(box, "main.c")
    make(box)
    edit_rules(box, ONE)
    touch(box, "main.c")
    assert_stops_once(box, lambda **options: make(box, **options), "part.o")


def test_dependency_files_of_release_1_1_0_still_spare_the_stop(box):
    write_sources(box, MAKEFILE + "CFLAGS = -MMD\n-include *.d\n")
    box.start_recording()
    box.rules("")
    make(box)
    as_release_1_1_0_wrote(box)
    edit_rules(box, ONE)
    make(box)
    assert box.run("./app").stdout == "11"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a directory of another user's")
@pytest.mark.parametrize("lure", [".flagman", "CMakeCache.txt", "variable"])
def test_no_record_goes_to_another_user(box, lure):
    write_sources(box, directory="shared/mine")
    (box.path / "shared").chmod(0o1777)
    if lure == "CMakeCache.txt":
        box.write("shared/CMakeCache.txt")
    else:
        (box.path / "shared" / lure).mkdir(0o777)
    os.chown(box.path / "shared" / lure, 65534, -1)
    env = {"FLAGMAN_RECORD_DIR": box.path / "shared/variable" if lure == "variable" else None}
    result = box.flagman("gcc", "-c", "part.c", cwd="shared/mine", env=env)
    assert not list(box.path.glob("shared/**/*.jsonl"))
    assert ("another user's" in result.stderr) == (lure == "variable")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a directory of another user's")
@pytest.mark.parametrize("way", ["record", "module", "launcher"])
def test_a_build_in_a_teams_directory_has_a_journal_of_its_own(box, way):
    write_sources(box, directory="team")
    write_project(box, "add_executable(app main.c part.c)", "C", "team")
    box.rules("", "team/flagman.toml")
    os.chown(box.path / "team", 65534, -1)
    words = ["flagman", "record", "--", "make"] if way == "record" else ["ninja"]
    if way != "record":
        options = ["-DCMAKE_C_COMPILER_LAUNCHER=flagman"] if way == "launcher" else []
        box.cmake(*options, source="team", build="team", module=way == "module")
    box.run(*words, cwd="team")
    edit_rules(box, ONE, name="team/flagman.toml")
    box.run(*words, cwd="team")
    assert box.run("team/app").stdout == "11" and box.records("team")


def test_a_ninja_that_never_runs_cmake_again_follows_the_rules(box):
    write_sources(box)
    write_project(box, "add_executable(app main.c part.c)", "C")
    box.rules("")
    box.cmake("-DCMAKE_SUPPRESS_REGENERATION=ON")
    box.build()
    edit_rules(box, ONE)
    box.build()
    assert box.run("build/app").stdout == "11"


def test_the_debug_log_has_each_decision_and_no_secret(box):
    write_sources(box)
    box.flagman("gcc", "-c", "part.c")
    licence = rule("licence", 'define = ["KEY=${API_TOKEN}"]', language="c")
    box.rules(licence + rule("other", 'add = ["-O0"]', source="other.c"))
    env = {"FLAGMAN_DEBUG": box.tmp / "log", "API_TOKEN": "made_up_4711"}
    assert box.flagman("gcc", "-c", "main.c", env=env).stderr == ""
    box.flagman("gcc", "main.o", "part.o", env=env, status=1)
    log = (box.tmp / "log").read_text()
    for text in (
        "was asked for: gcc -c main.c",
        "read " + str(box.path / "flagman.toml"),
        "rule licence (",
        "rule other does not apply: ",
        "planned: gcc -c main.c",
        "ended with status 0",
        "part.o is stale: now licence adds",
    ):
        assert text in log
    assert "made_up" not in log


@pytest.mark.parametrize("first", [0, 1])
def test_a_cmake_directory_that_is_built_with_record_and_without(box, first):
    rule = '[[rule]]\nid = "r"\nwhy = "A reason."\nwhen = { source = "b.c" }\ndefine = ["V=%d"]\n'
    ways = [[box.executable, "record", "--"], []]
    box.write("a.c", "int b(void); int main(void) { return b(); }\n")
    box.write("b.c", "int b(void) { return V; }\n")
    box.write("CMakeLists.txt", "project(p C)\nadd_executable(app a.c b.c)\n")
    box.rules(rule % 1)
    box.flagman("record", "--", need("cmake", "ninja"), "-Wno-dev", "-GNinja", "-B", "build")
    box.run(*ways[first], "cmake", "--build", "build")
    box.rules(rule % 2)
    (box.path / "a.c").touch()
    for _ in range(2):
        box.run(*ways[1 - first], "cmake", "--build", "build", status=None)
    box.run("build/app", status=2)
