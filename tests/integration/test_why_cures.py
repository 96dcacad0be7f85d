"""flagman why --try and --fix prescribe only what has worked, and touch nothing else."""

import os
import random
import signal
import subprocess
import time
import tomllib

import pytest
from harness import need
from test_why import MAIN, cause

MISMATCH = "module m\nend\nsubroutine fill\n  call copy(1)\n  call copy(.true.)\nend\n"
OLD_CODE = {
    "fill.f90": MISMATCH,
    "copy.f90": "subroutine copy(x)\nend\n",
    "more.c": "int steps;\nint more(void) { return ++steps; }\n",
    "main.c": "#include <math.h>\nint steps, more(void);\n"
    "int main(void) { more(); return cos(steps) > 1; }\n",
    "Makefile": "app: main.o fill.o copy.o libmore.a\n"
    "\tgcc main.o fill.o copy.o -L. -lmore -Wl,-Map=app.map -o $@\n"
    "libmore.a: more.o\n\tar rcs $@ $^\n"
    "%.o: %.c\n\tgcc -MD -save-temps -c $<\n"
    "%.o: %.f90\n\tgfortran -c $<\n",
}


def failed_build(box, files):
    need("gcc", "g++", "gfortran", "clang", "make")
    for name, text in files.items():
        box.write(name, text)
    box.flagman("record", "--", "make", status=2)


def one_compile(box, command, name, text):
    failed_build(box, {name: text, "Makefile": f"all:\n\t{command} {name}\n"})


def rules(box):
    return tomllib.loads(box.read("flagman.toml"))["rule"]


def snapshot(box):
    files = (path for path in box.path.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_try_leaves_the_build_as_it_was_and_its_rules_cure(box):
    failed_build(box, OLD_CODE)
    pasted = ""
    for options in (["-fallow-argument-mismatch"], ["-fcommon", "-lm"]):
        before = snapshot(box)
        finding = cause(box, "--try")
        assert snapshot(box) == before and list(box.tmp.iterdir()) == []
        assert all(option in finding["fix"] for option in options)
        pasted += finding["failure"]["rule"]
        box.rules(pasted)
        box.flagman("record", "--", "make", status=None)
    box.run("./app")


def test_fix_writes_rules_for_the_failing_commands_alone(box):
    mine = (
        '\ufeff# Mine.\r\nformat = 1\r\n[[rule]]\r\nid = "cure-lm"\r\nwhy = "w"\r\ndefine = ["A"]'
    )
    box.write("flagman.toml", mine.encode())
    (box.path / "flagman.toml").chmod(0o640)
    failed_build(box, {**OLD_CODE, "other/more.c": ""})
    assert "only hides the error" in box.flagman("why", "--fix").stdout
    box.run("./app")
    text = (box.path / "flagman.toml").read_bytes().decode()
    assert text.startswith(mine) and (box.path / "flagman.toml").stat().st_mode & 0o777 == 0o640
    written = {rule["add"][0]: rule for rule in tomllib.loads(text[1:])["rule"][1:]}
    assert {option: "expires" in rule for option, rule in written.items()} == {
        "-fallow-argument-mismatch": True,
        "-fcommon": True,
        "-lm": False,
    }
    for option, source in (("-fcommon", "other/more.c"), ("-fallow", "copy.f90")):
        assert option not in box.flagman("explain", "gcc", "-c", source).stdout
    assert "passes as it is" in box.flagman("why", "--fix").stdout


# Each row: the options of the cure, the command, and its source.
CURES = [
    (
        ["-include", "stdlib.h"],
        "clang -std=c99 -Werror=implicit -c",
        "a.c",
        "void f(void) { exit(1); }\n",
    ),
    (
        ["-include", "stdlib.h"],
        "gcc -Werror=implicit -c",
        "a.c",
        'double f(void) { return atof("1"); }\n',
    ),
    (
        ["-Wno-error=implicit-function-declaration"],
        "gcc -Werror=implicit -c",
        "a.c",
        "int f(int ierr) { h(); ierr = i(); return g(); }\nint g(void) { return 1; }\n",
    ),
    (["-fdefault-integer-8"], "gfortran -i8 -c", "a.f90", "end\n"),
    (["-std=gnu++14"], "g++ -c", "a.cpp", "void f() throw(int);\n"),
    (["-include", "cstring"], "g++ -c", "a.cpp", 'int n = strlen("");\n'),
    (["-fpermissive"], "g++ -c", "a.cpp", "void* v;\nint* p = v;\n"),
    (["-fcray-pointer"], "gfortran -c", "a.f90", "real x\npointer (p, x)\nend\n"),
    (["-fgnu89-inline"], "gcc", "a.c", "inline int f(void) { return 0; }\nint main() { f(); }\n"),
    (["-lm"], "gcc -lm -static", "a.c", "#include <math.h>\nint main(int n) { return cos(n); }\n"),
    (["-fopenmp"], "gcc -qopenmp -c", "a.c", "#ifndef _OPENMP\n#error serial\n#endif\n"),
]


@pytest.mark.parametrize(
    ("options", *"command name text".split()), CURES, ids=[c[0][-1] for c in CURES]
)
def test_a_cure_is_found(box, options, command, name, text):
    one_compile(box, command, name, text)
    box.flagman("why", "--fix")
    assert [rule["add"] for rule in rules(box)] == [options]


# Each row: why no rule is written, the command, and its source.
STRICT = "gcc -Werror=implicit-function-declaration -c"
HELD_BACK = [
    ("Held back: no -r8", "gfortran -r8 -c", "a.f90", "end\n"),
    ("result of buffer", STRICT, "a.c", "char* f(void) { return (char*)buffer(); }\n"),
    ("result of wtime", STRICT, "a.c", "double f(void) { return wtime(); }\n"),
    (
        "basename and",
        STRICT,
        "a.c",
        "#include <string.h>\nint f(char* s) { return *(char*)memrchr(s, 0, 1); } // basename\n",
    ),
    ("no header shows", "gcc", "a.c", "int zError(void);\nint main(void) { return zError(); }\n"),
    (
        "card numbers",
        "gfortran -c",
        "a.f",
        f"{'      n = 10':72}00000020\n{'      m = (1 +':72}1)\n      end\n",
    ),
    (
        "without OpenMP",
        "gcc",
        "a.c",
        "#include <omp.h>\nint main(void) {\n#pragma omp parallel\nomp_get_thread_num(); }\n",
    ),
    ("still fails", "gcc -c", "a.c", "int f(void) { return absent; }\n"),
]


@pytest.mark.parametrize(
    ("reason", *"command name text".split()), HELD_BACK, ids=[h[0] for h in HELD_BACK]
)
def test_what_would_not_cure_gets_no_rule(box, reason, command, name, text):
    one_compile(box, command, name, text)
    printed = box.flagman("why", "--fix", status=1).stdout
    assert reason in printed and "[[rule]]" not in printed and not box.exists("flagman.toml")


@pytest.mark.parametrize("flags", ["CFLAGS=-I{sw}/2/include", "LDFLAGS=-L{sw}/2/lib"])
def test_a_header_and_a_library_of_two_releases_are_never_mixed(box, flags):
    for release in "12":
        box.write(f"sw/{release}/include/grid.h", f"#define V {release}\nint v(void);\n")
        box.write("v.c", f"int v(void) {{ return {release}; }}\n")
        box.run(
            "sh", "-c", f"mkdir sw/{release}/lib; gcc -c v.c; ar rc sw/{release}/lib/libgrid.a v.o"
        )
    box.env["CMAKE_PREFIX_PATH"] = f"{box.path}/sw/1:{box.path}/sw/2"
    makefile = f"{flags.format(sw=box.path / 'sw')}\nLDLIBS=-lgrid\nmain: main.o\n"
    source = "#include <grid.h>\nint main(void) { return V != v(); }\n"
    failed_build(box, {"main.c": source, "Makefile": makefile})
    if "-I" in flags:
        box.flagman("why", "--fix")
        box.run("./main")
    else:
        assert "which is meant" in box.flagman("why", "--fix", status=1).stdout


@pytest.mark.parametrize(
    "recipe", ["n.c\n\tcc -c n.c; ar rc $@ n.o; rm n.o", "n.o\n\tar rcT $@ $^"]
)
def test_an_object_that_is_only_in_an_archive(box, recipe):
    files = {
        "m.c": "int s, f(void);\nint main(void) { return f(); }\n",
        "n.c": "int s;\nint f(void) { return s; }\n",
    }
    failed_build(box, {**files, "Makefile": f"m: m.o libn.a\nlibn.a: {recipe}\n"})
    box.flagman("why", "--fix")
    box.run("./m")


@pytest.mark.parametrize(
    "option",
    [
        "-Wa,-adhln=a.lst",
        "--coverage -fprofile-note=a.gcno",
        "-Xpreprocessor -MD -Xpreprocessor a.d",
        "-fmodules-ts",
        "-DRULE",
    ],
)
def test_try_writes_no_side_file(box, option):
    box.rules(
        '[[rule]]\nid = "r"\nwhy = "w"\nwhen = { flag = "-DRULE" }\nadd = ["-save-temps=cwd"]\n'
    )
    one_compile(box, f"g++ {option} -c", "a.cpp", "void f() throw(int);\n")
    before = snapshot(box)
    assert cause(box, "--try")["failure"]["tried"] and snapshot(box) == before


def test_a_build_that_does_not_run_the_failed_command_has_not_passed(box):
    box.write("fill.f90", MISMATCH)
    box.write("Makefile", "help:\n\t@true\napp:\n\tgfortran -c fill.f90\n")
    box.flagman("record", "--", "make", "app", status=2)
    assert "give --make" in box.flagman("why", "--fix", status=2).stderr
    box.flagman("why", "--fix", "--make", "make app")


def test_a_rule_that_the_build_does_not_heed_is_taken_back(box):
    box.write("elsewhere/flagman.toml", "format = 1\n")
    makefile = "export FLAGMAN_PROJECT=$(CURDIR)/elsewhere\nall:\n\tgfortran -c fill.f90\n"
    failed_build(box, {"fill.f90": MISMATCH, "Makefile": makefile})
    assert "taken back" in box.flagman("why", "--fix", status=1).stdout
    assert not box.exists("flagman.toml")


def test_a_failure_outside_the_compilers_is_read_from_the_builds_output(box):
    failed_build(box, {"a.c": MAIN, "Makefile": "all: a.o\n\tabsent-tool\n"})
    assert cause(box, "--fix")["id"] == "program-missing"


def test_nothing_is_run_from_a_log_a_bundle_or_anothers_records(box):
    one_compile(box, "gfortran -c", "fill.f90", MISMATCH)
    box.write("log", "gcc -c a.c\na.c:1:1: error: no\n")
    box.flagman("bundle", ".", "-o", "bundle.tar.gz")
    for option in ("--try", "--fix"):
        for name in ("log", "bundle.tar.gz", "-"):
            assert "runs nothing" in box.flagman("why", name, option, status=2).stderr
    if os.geteuid() == 0:
        box.run("chown", "-R", "nobody", ".flagman")
        for option in ("--try", "--fix"):
            assert "another user's" in box.flagman("why", option, status=2).stderr


@pytest.mark.parametrize("seed", range(3))
def test_an_interrupted_fix_leaves_a_valid_rule_file_and_goes_on(box, seed):
    chance = random.Random(seed)
    box.rules('[[rule]]\nid = "mine"\nwhy = "w"\ndefine = ["A"]\n')
    failed_build(box, OLD_CODE)
    for _ in range(5):
        process = box.start(
            "flagman", "why", "--fix", start_new_session=True, stdout=subprocess.DEVNULL
        )
        time.sleep(chance.uniform(0.05, 1.2))
        os.killpg(process.pid, chance.choice([signal.SIGINT, signal.SIGTERM, signal.SIGKILL]))
        process.wait()
        box.flagman("rules", "check")
        assert rules(box)[0]["id"] == "mine"
    box.run("sh", "-c", "rm -f app *.o *.a")  # make trusts what a kill has left half written
    box.flagman("why", "--fix")
    box.run("./app")
    assert len(rules(box)) == 4
