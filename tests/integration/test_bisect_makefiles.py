"""Searches of builds whose makefiles are as people write them."""

import os
import signal

import pytest
from bisecting import (
    OVERFLOW,
    bisect,
    cmake_project,
    contents,
    cures,
    make_project,
    start,
    write_sources,
)
from harness import need

CURE = {"f01.c": ["-fwrapv"]}
QUICKLY = ["--try=-fwrapv", "--confirm=3"]
RULE = "[[rule]]\nid = 'wrap'\nwhy = 'w'\nwhen = { source = 'f01.c' }\nadd = ['-fwrapv']\n"
LINK = "CFLAGS = -O2\napp: main.o libx.a ; $(CC) $^ -o $@\n"
MAKEFILES = {
    "one recipe": "app: main.c f00.c f01.c ; gcc -O2 -c $^ && gcc main.o f0?.o -o $@\n",
    "no dependency on the library": (
        "CFLAGS = -O2\nall: libx.a app\napp: main.o ; $(CC) $^ -L. -lx -o $@\n"
        "libx.a: f00.o f01.o ; ar rcs $@ $?\n"
    ),
    "removed objects": LINK + "libx.a: f00.c f01.c ; gcc -O2 -c $^ && ar rc $@ f0?.o; rm f0?.o\n",
    "members": LINK + "libx.a: libx.a(f00.o) libx.a(f01.o)\n",
    "only newer members": LINK + "libx.a: f00.o f01.o ; ar rcuU $@ $^\n",
}


def needed(box, *options):
    return box.json("retest", ".", *options)["rules"][0]["needed"]


@pytest.mark.parametrize("shape", MAKEFILES)
def test_the_cure_is_found_and_a_kill_leaves_a_right_build(box, shape):
    make_project(box, {1: OVERFLOW}, count=2, makefile=".NOTPARALLEL:\n" + MAKEFILES[shape])
    before = contents(box)
    assert cures(bisect(box, *QUICKLY, test="./app")) == CURE
    assert contents(box) == before
    search = start(box, ".", "./app && kill -9 0", "--only=f01.c")
    assert search.wait() == -signal.SIGKILL
    box.flagman("record", "--", "make")
    box.run("./app", status=1)


@pytest.mark.parametrize(
    "makefile, message",
    [
        (LINK + "libx.a: f00.o f01.o ; ar cq $@ $^\n", "has left the old f01.o"),
        ("libx.a: f00.o f01.o ; ar rc $@ $^\n" + LINK, "does not link"),
    ],
    ids=["appended", "another target"],
)
def test_a_trial_that_cannot_reach_the_program_gives_no_verdict(box, makefile, message):
    box.rules(RULE)
    make_project(box, {1: OVERFLOW}, count=2, makefile=makefile)
    box.flagman("record", "--", "make", "app")
    assert message in box.flagman("retest", ".", "--test=./app", status=2).stderr


def test_a_program_of_another_target_may_be_linked_by_the_test(box):
    box.rules(RULE)
    makefile = "CFLAGS = -O2\nall: f00.o f01.o\napp: main.o f00.o f01.o\n\t$(CC) $^ -o $@\n"
    make_project(box, {1: OVERFLOW}, count=2, makefile=makefile + "check: app ; ./app\n")
    box.flagman("record", "--", "make", "app")
    box.script("run", "./app")
    assert "the test fails without" in box.flagman("retest", ".", "--test=make check").stdout
    assert "untested" in box.flagman("retest", ".", "--test=./run").stdout


def test_a_rule_for_a_second_program_is_needed_although_the_copy_passes(box):
    box.rules(RULE)
    box.write("first.c", "int main(void) { return 0; }\n")
    makefile = "CFLAGS = -O2\nall: app first\nfirst: first.o\napp: main.o f00.o f01.o ; cc $^ -o $@"
    make_project(box, {1: OVERFLOW}, count=2, makefile=makefile)
    assert needed(box, "--program=first", "--test={program} && ./app")
    assert not needed(box, "--program=first", "--test={program}")


@pytest.mark.parametrize("recipe", ["./tool > $@", "./tool > new; cmp -s new $@ || mv new $@"])
def test_a_generator_that_is_compiled_and_linked_by_one_command(box, recipe):
    need("make", "gcc")
    box.write("tool.c", OVERFLOW + 'int main(void) { __builtin_printf("#define X %d", NAME()); }')
    box.write("main.c", '#include "made.h"\nint main(void) { return X; }\n')
    makefile = "CFLAGS = -O2\napp: main.o ; cc $^ -o $@\nmain.o: made.h\nmade.h: tool ; "
    box.write("Makefile", makefile + recipe)
    box.flagman("record", "--", "make")
    assert start(box, ".", "./app && kill -9 0").wait() == -signal.SIGKILL
    box.flagman("record", "--", "make")
    box.run("./app", status=1)
    assert cures(bisect(box, *QUICKLY, test="./app")) == {"tool.c": ["-fwrapv"]}


def test_a_dependency_file_that_the_recipe_moves_is_put_back(box):
    box.write("fast.h")
    source = '#ifdef __OPTIMIZE__\n#include "fast.h"\n#endif\n' + OVERFLOW
    makefile = """
        app: main.o f00.o f01.o ; $(CC) $^ -o $@
        %.o: %.c ; gcc -O2 -MD -MF $*.Tpo -c $< -o $@ && mv $*.Tpo $*.Po
        """
    make_project(box, {0: source.replace("x + 1 > x", "0"), 1: OVERFLOW}, 2, makefile=makefile)
    before = contents(box)
    assert cures(bisect(box, "--confirm=2", test="./app")) == CURE
    assert contents(box) == before and "fast.h" in box.read("f00.Po")


def test_a_hard_link_to_an_object_keeps_its_date(box):
    make_project(box, {1: OVERFLOW}, count=2)
    (box.path / "keep").mkdir()
    for name in "f01.o", "main.o":
        os.link(box.path / name, box.path / "keep" / name)
    before = contents(box)
    assert cures(bisect(box, *QUICKLY)) == CURE and contents(box) == before


def test_a_test_of_what_cmake_installs(box):
    write_sources(box, 2, {1: OVERFLOW})
    lines = f"""
        set(CMAKE_INSTALL_PREFIX {box.tmp}/installed)
        add_compile_options(-O2)
        add_executable(app main.c f00.c f01.c)
        install(TARGETS app)
        """
    cmake_project(box, lines)
    test = f"{box.tmp}/installed/bin/app"
    assert cures(bisect(box, "--make=ninja -C build install", build="build", test=test)) == CURE
    box.run(test, status=1)
