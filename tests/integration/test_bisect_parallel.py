"""Searches whose trials each have a copy of the program, and run side by side."""

import random

import pytest
from bisecting import (
    OVERFLOW,
    PUNNING,
    bisect,
    contents,
    cures,
    make_project,
)
from harness import need

QUICKLY = ["--program=bin/app", "--parallel=8", "--try=-fwrapv", "--confirm=4"]


def two_libraries(box, library="", program="-Llib -louter -Wl,-rpath-link,lib"):
    """The program loads libouter, which loads libinner with the fault."""
    need("make", "gcc")
    box.write("inner.c", OVERFLOW)
    box.write("outer.c", "int NAME(void);\nint outer(void) { return NAME(); }\n")
    box.write("main.c", "int outer(void);\nint main(void) { return outer(); }\n")
    box.write("versions", "V1 { global: *; };\n")
    makefile = f"""
        CFLAGS = -O2 -fPIC
        bin/app: main.o lib/libouter.so ; mkdir -p bin && $(CC) $< {program} {library} -o $@
        lib/libouter.so: outer.o lib/libinner.so ; $(CC) -shared $< -Llib -linner {library} -o $@
        lib/libinner.so: inner.o ; mkdir -p lib && $(CC) -shared $< {library} -o $@
        """
    box.write("Makefile", makefile)
    box.flagman("record", "--", "make")


@pytest.mark.parametrize(
    "library, program",
    [
        ("-Wl,-rpath,$(CURDIR)/lib,--disable-new-dtags", None),
        ("-Wl,-rpath,$(CURDIR)/lib,--enable-new-dtags,--version-script=versions", None),
        ("-Wl,-rpath,'$$ORIGIN/../lib',--build-id=none", None),
        ("-Wl,-rpath,lib", "-no-pie $(CURDIR)/lib/libouter.so"),
        ("-Wl,-rpath,$(TMPDIR)/installed,--disable-new-dtags", None),
        ("", None),
    ],
    ids=["rpath", "runpath and versions", "origin", "by its path", "installed", "no run path"],
)
def test_a_trial_runs_its_own_libraries_whatever_the_run_paths_say(box, library, program):
    two_libraries(box, library, *([program] if program else []))
    box.run("cp", "-r", "lib", box.tmp / "installed")
    before = contents(box)
    report = bisect(box, *QUICKLY, test="env -i LD_LIBRARY_PATH=$PWD/lib {program}")
    assert cures(report) == {"inner.c": ["-fwrapv"]} and report["rounds"] == 2
    assert contents(box) == before and not box.exists(".flagman/trials/programs")


def plugin_project(box, name):
    need("make", "gcc")
    box.write("plugin.c", OVERFLOW)
    box.write("share/input", "x")
    box.write(
        "main.c",
        f"""
        #include <dlfcn.h>
        #include <stdio.h>
        int main(int count, char **words) {{
          char input[4096];
          snprintf(input, sizeof input, "%s.in", words[0]);
          int (*run)(void) = dlsym(dlopen("{name}", RTLD_NOW), "NAME");
          return !fopen(input, "r") || run();
        }}
        """,
    )
    makefile = """
        CFLAGS = -O2 -fPIC
        bin/app: main.o lib/plugin.so
        \tmkdir -p bin && $(CC) $< -ldl -Wl,-rpath,$(CURDIR)/lib -o $@
        lib/plugin.so: plugin.o ; mkdir -p lib && $(CC) -shared $< -o $@
        """
    box.write("Makefile", makefile)
    box.flagman("record", "--", "make")
    (box.path / "bin/app.in").symlink_to("../share/input")


def test_a_copy_finds_its_own_plugin_and_the_files_beside_the_program(box):
    plugin_project(box, "plugin.so")
    assert cures(bisect(box, *QUICKLY, test="{program}")) == {"plugin.c": ["-fwrapv"]}
    assert box.read("share/input") == "x"


def test_code_that_no_copy_can_have_gets_a_message_and_not_no_cure(box):
    plugin_project(box, f"{box.path}/lib/plugin.so")
    result = box.flagman("bisect", ".", *QUICKLY, "--test={program}", status=2)
    assert "without --program" in result.stderr


@pytest.mark.parametrize(
    "test", ["{program}", '"{program}"', "[ \"$('{program}'; echo $?)\" = 0 ]"]
)
def test_the_marks_are_single_words_in_any_quotes(box, test):
    box.path = box.path / 'it\'s a "dir" & `more`'
    make_project(box, {1: OVERFLOW}, count=2)
    test = f"cd {{scratch}} && [ ! -e out ] && touch out && {test}"
    assert cures(bisect(box, *QUICKLY, test=test)) == {"f01.c": ["-fwrapv"]}


def test_a_rounds_runs_are_under_way_at_one_time(box):
    make_project(box, {1: OVERFLOW}, count=2)
    meet = "touch $TMPDIR/run-$$; until [ $(ls $TMPDIR | grep -c run-) -ge 3 ]; do sleep 0.1; done"
    report = bisect(box, *QUICKLY, "--timeout=60", test=meet + "; {program}")
    assert cures(report) == {"f01.c": ["-fwrapv"]}


@pytest.mark.parametrize(
    "faults, verdict, found, most_rounds",
    [
        ({3: OVERFLOW, 12: PUNNING}, " + ", ["f03.c", "f12.c"], 7),
        ({3: OVERFLOW, 12: OVERFLOW}, " && ", ["f03.c"], 5),
    ],
    ids=["independent", "pair"],
)
def test_two_files(box, faults, verdict, found, most_rounds):
    make_project(box, faults, count=15, verdict=verdict)
    report = bisect(box, "--program=bin/app", "--parallel=16", test="{program}")
    assert sorted(cures(report)) == found and report["rounds"] <= most_rounds


@pytest.mark.parametrize("parallel", [1, 16])
def test_a_random_test_is_never_cured_in_50_seeded_tries(box, parallel):
    make_project(
        box, {1: OVERFLOW}, count=2, makefile="CFLAGS=-O2\napp: main.o f00.o f01.o ; cc $^ -o $@"
    )
    # A run's number is in the name of its directory, and picks its line.
    test = "run={scratch}; : {program}; exit $(sed -n ${run##*-}p $TMPDIR/verdicts)"
    for seed in range(50):
        chance = random.Random(seed)
        box.write(box.tmp / "verdicts", "".join(f"{chance.randrange(2)}\n" for _ in range(200)))
        options = ["--program=app", f"--parallel={parallel}", "--try=-fwrapv"]
        assert bisect(box, *options, test=test, status=1)["outcome"] != "found"


@pytest.mark.parametrize(
    "options, message",
    [
        (["--parallel=2", "--test=bin/app"], "needs --program"),
        (["--program=bin/app", "--test=bin/app ${program}"], "as {program}"),
        (["--test={program}"], "with --program"),
        (["--program=absent", "--test={program}"], "no file"),
        (["--program=Makefile", "--test={program}"], "not a compiled program"),
        (["--program=saved", "--test={program}"], "does not make"),
        (["--program=app", "--test={program}", "--parallel=101"], "at most 100"),
        (["--test=./app", "--submit= "], "takes a command"),
        (["--test=./app", "--submit=true"], "neither waited"),
    ],
)
def test_mistakes_get_a_message(box, options, message):
    make_project(box, {1: OVERFLOW}, count=2)
    box.run("cp", "app", "saved")
    assert message in box.flagman("bisect", ".", *options, status=2).stderr


def test_retest_in_one_round_and_of_one_rule(box):
    rule = "[[rule]]\nid = '{0}'\nwhy = 'w'\nwhen = {{ source = '{0}.c' }}\nadd = ['-fwrapv']\n"
    box.rules("".join(rule.format(name) for name in ("f00", "f01", "f02", "absent")))
    make_project(box, {1: OVERFLOW}, count=3)

    def retest(*options):
        report = box.json("retest", ".", "--program=app", "--test={program}", *options)
        needed = {rule["id"]: rule["needed"] for rule in report["rules"]}
        return needed, report["test_runs"], report["rounds"]

    everything = {"f00": False, "f01": True, "f02": False}
    assert retest("--parallel=8", "--confirm=1", "--submit=sh") == (everything, 8, 1)
    assert retest("--rule=f01") == ({"f01": True}, 2, 2)
    assert retest("--only=f02.c") == ({"f02": False}, 2, 2)
    for name, message in ("f99", "no such rule"), ("absent", "changes no command"):
        result = box.flagman("retest", ".", "--test=true", "--rule", name, status=2)
        assert message in result.stderr
