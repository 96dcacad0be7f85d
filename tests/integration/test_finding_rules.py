"""A make build gets its project's rules, wherever it runs and however it was configured."""

import pytest
from harness import need
from projects import edit_rules, rule

MAIN = '#include <stdio.h>\nint made(void);\nint main(void) { printf("%d %d", VALUE, made()); }\n'
MAKEFILE = """
    app: main.o made.o ; $(CC) $^ -o $@
    main.o: $(SOURCES)/main.c ; $(CC) -c $<
    made.c: ; echo 'int made(void) { return VALUE; }' > $@
"""


def rules_for(value):
    return rule("value", f'define = ["VALUE={value}"]') + rule(
        "map", 'add = ["-Wl,-Map=app.map"]', step="link"
    )


def write_sources(box, directory, value):
    box.write(f"{directory}/main.c", MAIN)
    box.rules(rules_for(value), f"{directory}/flagman.toml")


@pytest.mark.parametrize(
    "make",
    [
        ["flagman", "record", "--", "make"],
        ["flagman", "record", "--", "make", "CC=/usr/bin/gcc"],
        ["make", "CC=flagman gcc"],
    ],
)
def test_outside_the_sources_links_and_generated_files_get_the_rules_too(box, make):
    write_sources(box, "src", 1)
    box.write("build/Makefile", MAKEFILE)
    box.run(*make, "SOURCES=../src", cwd="build")
    assert box.run("build/app").stdout == "1 1" and box.exists("build/app.map")
    assert "up to date" in box.run(*make, "SOURCES=../src", cwd="build").stdout
    assert box.explained("gcc", "-c", "../src/main.c", cwd="build")[0] == ["value"]

    edit_rules(box, rules_for(2), name="src/flagman.toml")
    if "record" not in make:
        (box.path / "build/app").unlink()
        assert "2 stale objects" in box.run(*make, "SOURCES=../src", cwd="build", status=2).stderr
    box.run(*make, "SOURCES=../src", cwd="build")
    assert box.run("build/app").stdout == "2 2"
    if "record" in make:
        assert box.audit("build") == {}


def test_a_directory_that_is_given_to_another_project_loses_the_rules(box):
    write_sources(box, "src", 1)
    box.write("build/Makefile", MAKEFILE)
    box.run("make", "CC=flagman gcc", "SOURCES=../src", cwd="build")
    box.run("rm", "-r", "build")
    box.write("build/own.c", "#ifdef VALUE\n#error\n#endif\nint main(void) {}\n")
    box.run("make", "CC=flagman gcc", "own", cwd="build")
    assert not box.exists("build/app.map")


def test_a_make_build_below_a_stray_cache_gets_nothing_of_its_project(box):
    box.write("other/CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(other NONE)\n")
    box.rules(rules_for(1), "other/flagman.toml")
    box.cmake(source="other", build=".", module=False)
    box.write("mine/Makefile")
    assert box.explained("gcc", "-c", "a.c", cwd="mine")[0] == []


@pytest.mark.parametrize(
    "given, runs", [([], 2), (["-C"], 2), (["CC=gcc -g"], 1), (["CC=/usr/bin/gcc"], 1)]
)
def test_a_plain_make_after_a_recorded_configure(box, given, runs):
    need("autoconf")
    write_sources(box, "src", 1)
    box.write("src/Makefile.in", MAKEFILE + "    CC = @CC@\n")
    box.write(
        "src/configure.ac",
        "AC_INIT([p], [1])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    )
    box.run("autoconf", cwd="src")
    (box.path / "build").mkdir()
    said = box.flagman("record", "--", "../src/configure", *given, cwd="build").stdout
    assert said.count("creating Makefile") == runs
    box.run("make", "SOURCES=../src", cwd="build")
    assert box.run("build/app").stdout == "1 1" and len(box.records("build")) == 3


@pytest.mark.parametrize("start", [["flagman", "record", "--", "nice", "make"], ["make"]])
def test_a_generated_source_that_comes_first_has_the_makefile_to_go_by(box, start):
    write_sources(box, "src", 1)
    box.write(
        "build/Makefile",
        "    SOURCES = ../src" + MAKEFILE.replace("main.o made.o", "made.o main.o"),
    )
    box.run(*start, "CC:=/usr/bin/gcc" if "record" in start else "CC=flagman gcc", cwd="build")
    assert box.run("build/app").stdout == "1 1"


def test_a_meson_build_outside_its_sources(box):
    need("meson")
    write_sources(box, "src", 1)
    box.write("src/made.c", "int made(void) { return VALUE; }")
    box.write("src/meson.build", "project('p', 'c')\nexecutable('app', 'main.c', 'made.c')")
    box.run("meson", "setup", "--unity=on", "build", "src", env={"CC": "flagman gcc"})
    box.run("ninja", "-C", "build")
    assert box.run("build/app").stdout == "1 1"


def test_a_launcher_may_start_with_env(box):
    write_sources(box, ".", 1)
    box.flagman("env", "ANY=1", "gcc", "-c", "main.c")
