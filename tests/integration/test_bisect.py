"""`flagman bisect` and `flagman retest`, on faults that real optimisers expose."""

import os
import shutil
import signal
import tomllib

import pytest
from bisecting import (
    HEALTHY,
    MAKEFILE,
    OVERFLOW,
    PUNNING,
    SUM,
    bisect,
    cmake_project,
    contents,
    cures,
    make_project,
    start,
    write_fortran,
    write_sources,
)
from harness import need


def test_one_file_among_64_with_each_compiled_once_for_each_set_of_options(box):
    log = box.tmp / "compiles"
    box.script("tools/gcc", f'echo "$*" >> {log}\nexec {need("gcc")} "$@"')
    box.env["PATH"] = f"{box.path}/tools:{box.env['PATH']}"
    make_project(box, {41: PUNNING}, count=63, makefile="    CC = gcc" + MAKEFILE)
    before = contents(box)
    report = bisect(box, "-j2", test=f"echo >> {box.tmp}/runs; bin/app")
    assert cures(report) == {"f41.c": ["-fno-strict-aliasing"]}
    assert report["test_runs"] == (box.tmp / "runs").read_text().count("\n") <= 25
    assert contents(box) == before
    compiles = [
        tuple(word for word in line.split() if not word.endswith(".o"))
        for line in log.read_text().splitlines()
        if " -c " in line
    ]
    assert len(compiles) == len(set(compiles)) < 2 * 64 + 8
    assert len(list(box.path.glob(".flagman/trials/bisect/run-*.log"))) == report["test_runs"]


def test_a_job_with_one_core_compiles_one_file_at_a_time(box):
    busy, clashes = box.tmp / "busy", box.tmp / "clashes"
    box.script(
        "tools/gcc",
        f'mkdir {busy} || echo >> {clashes}\n{need("gcc")} "$@" || exit\nrm -rf {busy}',
    )
    box.env["PATH"] = f"{box.path}/tools:{box.env['PATH']}"
    make_project(box, {2: PUNNING}, count=8, makefile="    CC = gcc" + MAKEFILE)
    clashes.write_text("")
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        report = bisect(box)
    finally:
        os.sched_setaffinity(0, cores)
    assert cures(report) == {"f02.c": ["-fno-strict-aliasing"]}
    assert clashes.read_text() == ""


def test_two_files_get_their_own_options_and_retest_follows_the_source(box):
    old = b"\xef\xbb\xbf# Ours.\r\n[[rule]]\r\nid = 'idle'\r\nwhy = 'w' # Stays.\r\ndefine = ['X']"
    box.write("flagman.toml", old)
    make_project(box, {0: OVERFLOW, 2: PUNNING}, makefile=MAKEFILE.replace(" -MMD", ""))
    report = bisect(box, "--write")
    assert cures(report) == {"f00.c": ["-fwrapv"], "f02.c": ["-fno-strict-aliasing"]}
    for rule in tomllib.loads(report["rule"])["rule"]:
        assert rule["when"]["compiler"] == "gcc" and rule["when"]["version"] and rule["expires"]
    assert (box.path / "flagman.toml").read_bytes().startswith(old)
    box.flagman("record", "--", "make")
    box.run("bin/app")

    def needed():
        before = contents(box, dates=False)
        rules = box.json("retest", ".", "--test", "bin/app")["rules"]
        assert contents(box, dates=False) == before
        return {rule["id"]: rule["needed"] for rule in rules}

    assert needed() == {"idle": False, "f00-workaround": True, "f02-workaround": True}
    box.write("f02.c", HEALTHY.replace("NAME", "f02"))
    box.flagman("record", "--", "make")
    assert needed() == {"idle": False, "f00-workaround": True, "f02-workaround": False}


def test_a_pair_that_fails_only_together_gets_one_cure(box):
    make_project(box, {1: OVERFLOW, 3: OVERFLOW}, verdict=" && ")
    assert cures(bisect(box)) == {"f01.c": ["-fwrapv"]}


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_with_an_archive_in_a_shared_library(box, generator):
    write_sources(box, 4, {2: SUM})
    lines = """
        add_compile_options(-Ofast -fPIC)
        add_library(inner STATIC f02.c f03.c)
        add_library(outer SHARED f00.c f01.c)
        set_target_properties(outer PROPERTIES VERSION 1.2)
        target_link_libraries(outer PRIVATE -Wl,--whole-archive inner -Wl,--no-whole-archive)
        add_executable(app main.c)
        target_link_libraries(app outer)
        """
    cmake_project(box, lines, generator=generator)
    before = contents(box, dates=generator == "Ninja")
    assert cures(bisect(box, build="build", test="build/app")) == {
        "f02.c": ["-fno-associative-math"]
    }
    assert contents(box, dates=generator == "Ninja") == before
    records = box.records("build")
    box.build()
    assert box.records("build") == records


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_plain_launcher_that_sees_no_link_in_a_directory_with_an_odd_name(box, generator):
    box.path = box.path / "it's a [dir]"
    write_sources(box, 1, {0: OVERFLOW})
    lines = f"""
        set(CMAKE_C_COMPILER_LAUNCHER {box.executable})
        add_compile_options(-O2)
        add_executable(app main.c f00.c)
        """
    cmake_project(box, lines, generator=generator, module=False)
    before = contents(box, dates=False)
    assert start(box, "build", "build/app && kill -9 0").wait() == -signal.SIGKILL
    options = {"build": "build", "test": "build/app"}
    assert cures(bisect(box, "--try=-fwrapv", "--write", **options)) == {"f00.c": ["-fwrapv"]}
    after = contents(box, dates=False)
    assert after.pop("flagman.toml") and after == before
    box.build()
    box.run("build/app")


def test_a_member_of_a_unity_source_beside_a_precompiled_header(box):
    write_sources(box, 4, {1: OVERFLOW})
    lines = """
        add_compile_options(-O2)
        add_executable(app main.c f00.c f01.c f02.c f03.c)
        set_target_properties(app PROPERTIES UNITY_BUILD ON)
        target_precompile_headers(app PRIVATE <stddef.h>)
        """
    cmake_project(box, lines)
    before = contents(box)
    assert cures(bisect(box, build="build", test="build/app")) == {"f01.c": ["-fwrapv"]}
    assert contents(box) == before


def test_a_fortran_module_under_plain_make(box):
    write_fortran(box)
    makefile = """
        app: sums.o grid.o main.o ; gfortran $^ -o $@
        %.o: %.f90 ; gfortran -O2 -ffast-math -c $<
        %.o: %.F90 ; gfortran -O2 -ffast-math -c $<
        grid.o: sums.o
        main.o: grid.o
        """
    box.write("Makefile", makefile)
    box.flagman("record", "--", "make")
    before = contents(box)
    assert cures(bisect(box, test="./app")) == {"sums.F90": ["-fno-associative-math"]}
    assert contents(box) == before


def test_fortran_under_ninja_is_right_after_a_kill_and_after_write(box):
    write_fortran(box)
    lines = "add_compile_options(-O2 -ffast-math)\nadd_executable(app sums.F90 grid.f90 main.f90)"
    cmake_project(box, lines, languages="Fortran")
    # The first pass is that of a trial, which is then still in the build.
    search = start(box, "build", "build/app && kill -9 0")
    assert search.wait() == -signal.SIGKILL
    box.build()
    box.run("build/app", status=1)
    report = bisect(box, "--write", build="build", test="build/app")
    assert cures(report) == {"sums.F90": ["-fno-associative-math"]}
    box.build()
    box.run("build/app")
    assert box.json("retest", "build", "--test", "build/app")["rules"][0]["needed"]


@pytest.mark.parametrize(
    "recipe",
    ["gcc -O2 main.c f*.c -o app", "gcc -O2 -c main.c f*.c && gcc *.o -o app"],
    ids=["one command", "one compile"],
)
def test_several_sources_in_one_command(box, recipe):
    make_project(box, {1: OVERFLOW}, count=2, makefile=f"app: $(wildcard *.c) ; {recipe}\n")
    before = contents(box)
    assert cures(bisect(box, test="./app")) == {"f01.c": ["-fwrapv"]}
    assert contents(box) == before


def test_a_test_that_builds_and_a_fault_in_a_generator(box):
    box.write("tool.c", OVERFLOW + 'int main(void) { __builtin_printf("int x = %d;", NAME()); }')
    box.write("main.c", "extern int x;\nint main(void) { return x; }\n")
    makefile = """
        CFLAGS = -O2
        app: main.o made.o ; $(CC) $^ -o $@
        tool: tool.o
        made.c: tool ; ./tool > $@
        check: app ; ./app
        """
    box.write("Makefile", makefile)
    box.flagman("record", "--", "make")
    before = contents(box, dates=False)
    assert cures(bisect(box, "--try=-fwrapv", test="make check")) == {"tool.c": ["-fwrapv"]}
    assert contents(box, dates=False) == before


def test_a_plain_makefile_has_its_files_compiled_side_by_side(box):
    # The first compile with the cure fails unless a second one starts meanwhile.
    meet = f"""
        case "$*" in *-fwrapv*)
          touch {box.tmp}/compiling-$$
          for i in $(seq 300); do [ $(ls {box.tmp} | grep -c compiling) -gt 1 ] && break; sleep 0.1; done
          [ $i -lt 300 ] || exit
        esac
        exec {need("gcc")} "$@"
        """
    box.script("tools/gcc", meet)
    box.env["PATH"] = f"{box.path}/tools:{box.env['PATH']}"
    make_project(box, {0: OVERFLOW}, count=1, makefile="    CC = gcc" + MAKEFILE)
    report = bisect(box, "--try=-fwrapv", "-j2")
    assert cures(report) == {"f00.c": ["-fwrapv"]} and report["notes"] == []


def test_host_code_in_cuda_through_a_device_link(box):
    need("nvcc", "make")
    box.write("part.cu", "__device__ int twice(int x) { return 2 * x; }\n" + OVERFLOW)
    box.write("main.cpp", "int NAME();\nint main() { return NAME(); }\n")
    makefile = """
        app: main.o part.o device.o ; nvcc -arch=sm_90 --no-device-link $^ -o $@
        device.o: part.o ; nvcc -arch=sm_90 -dlink $^ -o $@
        part.o: part.cu ; nvcc -arch=sm_90 -O2 -dc $<
        """
    box.write("Makefile", makefile)
    box.flagman("record", "--", "make")
    before = contents(box)
    report = bisect(box, "--try=-fwrapv", test="./app")
    assert cures(report) == {"part.cu": ["-fwrapv"]} and '"nvcc"' in report["rule"].replace(
        "'", '"'
    )
    assert contents(box) == before


def test_it_says_when_the_fault_may_be_in_the_link(box):
    need("make", "g++")
    box.write("gap.hpp", "[[gnu::noipa]] inline bool is_gap(double x) { return x != x; }\n")
    box.write("a.cpp", '#include "gap.hpp"\nbool unused(double x) { return is_gap(x); }\n')
    box.write(
        "main.cpp",
        """
        #include "gap.hpp"
        int main() { volatile double zero = 0; return !is_gap(zero / zero); }
        """,
    )
    box.write("b.cpp", "int other() { return 1; }\n")
    makefile = """
        app: a.o main.o b.o ; g++ $^ -o $@
        a.o: CXXFLAGS = -O2 -ffast-math
        b.o: CXXFLAGS = -flto
        """
    box.write("Makefile", makefile)
    box.flagman("record", "--", "make")
    report = bisect(box, test="./app")
    assert cures(report) == {"a.cpp": ["-fno-finite-math-only"]}
    [link] = report["notes"]
    assert "LTO" in link


@pytest.mark.parametrize(
    "test, options, outcome, note",
    [
        ("true", [], "passes", ""),
        ("kill -SEGV $$", [], "no-cure", ""),
        ("sleep 100", ["--timeout=0.1", "--try=-O1"], "no-cure", ""),
        ("exit 125", [], "no-cure", "cannot tell"),
        ("./absent", ["--try=-O1"], "no-cure", "not found"),
        ("bin/app", ["--try=-DIDLE"], "no-cure", "changed the code of no object"),
        ("bin/app", ["--try=-fno-such-option"], "no-cure", "did not build"),
        ("echo >> $TMPDIR/runs; [ $(wc -l < $TMPDIR/runs) -gt 2 ]", [], "flaky", ""),
    ],
)
def test_other_outcomes_blame_no_file_and_lose_nothing(box, test, options, outcome, note):
    make_project(box, {1: OVERFLOW}, count=2)
    before = contents(box, dates=False)
    report = bisect(box, "--write", *options, test=test, status=1)
    assert (report["outcome"], report["files"], report["rule"]) == (outcome, [], "")
    assert note in " ".join(report["notes"])
    assert contents(box, dates=False) == before


@pytest.mark.parametrize(
    "options, message",
    [
        (["--make", "echo no licence; false"], "no licence"),
        (["--make", "make && [ ! -e $TMPDIR/once ] && touch $TMPDIR/once"], "the rebuild with"),
        (["--make", "true"], "did not compile"),
        (["--make", "make CC=/usr/bin/gcc"], "without flagman"),
        (["--make", "make CFLAGS=-O1"], "does not compile as this build did"),
        (["--test", "flagman bisect . --test true 2>&1 | grep searching && exit; false"], None),
        (["--repeat", "0"], "above 0"),
        (["--timeout", "soon"], "seconds"),
        (["--try", "O1"], "compiler options"),
        (["--test", ""], "name the test"),
    ],
)
def test_mistakes_get_a_message_and_lose_nothing(box, options, message):
    make_project(box, {1: OVERFLOW}, count=2)
    before = contents(box, dates=False)
    result = box.flagman("bisect", ".", "--test=bin/app", *options, status=2 if message else 1)
    assert message in result.stderr if message else "already passes" in result.stdout
    box.flagman("record", "--", "make")
    after = contents(box, dates=False)
    assert {name for name in after if after[name] != before.get(name)} <= {
        ".flagman/testhost.jsonl"
    }


def test_without_records_or_a_passing_test(box):
    assert "holds no records" in box.flagman("bisect", ".", "--test=false", status=2).stderr
    box.rules("[[rule]]\nid = 'idle'\nwhy = 'w'\ndefine = ['X']")
    make_project(box, {}, count=1)
    assert "does not pass" in box.flagman("retest", ".", "--test=false", status=2).stderr


def test_retest_of_a_link_rule_and_of_one_that_the_build_needs(box):
    box.rules(
        """
        [[rule]]
        id = "macro"
        why = "w"
        when = { source = "f00.c" }
        define = ["ZERO=0"]
        [[rule]]
        id = "strip"
        why = "w"
        when = { step = "link" }
        add = ["-Wl,--strip-all"]
        [[rule]]
        id = "elsewhere"
        why = "w"
        when = { source = "absent.c" }
        add = ["-O0"]
        """
    )
    make_project(box, {0: "int NAME(void) { return ZERO; }"}, count=1)
    before = contents(box, dates=False)
    rules = box.json("retest", ".", "--test", "./app && ! grep -q f00 app")["rules"]
    assert rules == [{"id": "macro", "needed": True}, {"id": "strip", "needed": True}]
    assert contents(box, dates=False) == before


GENERATOR = OVERFLOW + 'int main(void) { __builtin_printf("FORMAT\\n", NAME()); }'


@pytest.mark.parametrize("options", ["", "-MMD"])
def test_a_header_that_a_faulty_program_generates(box, options):
    write_sources(box, 3, {})
    box.write("tool.c", GENERATOR.replace("FORMAT", "#define WRONG %d"))
    box.write("outer.h", '#include "made.h"\n')
    box.write("main.c", '#include "outer.h"\nint main(void) { return WRONG; }\n')
    makefile = f"""
        CFLAGS = -O2 {options}
        app: main.o f00.o f01.o f02.o ; $(CC) $^ -o $@
        main.o: made.h
        tool: tool.o
        made.h: tool ; ./tool > $@
        """
    box.write("Makefile", makefile)
    box.flagman("record", "--", "make")
    before = contents(box, dates=False)
    assert cures(bisect(box, test="./app")) == {"tool.c": ["-fwrapv"]}
    assert contents(box, dates=False) == before


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_module_that_a_faulty_program_generates(box, generator):
    need("gfortran")
    module = r"module made\ninteger, parameter :: wrong = %d\nend module"
    box.write("tool.c", GENERATOR.replace("FORMAT", module))
    box.write("between.f90", "module between\nuse made\nend module\n")
    box.write("main.f90", "program main\nuse between\nif (wrong /= 0) stop 1\nend program\n")
    lines = """
        add_compile_options(-O2)
        add_executable(tool tool.c)
        add_custom_command(OUTPUT made.f90 COMMAND tool > made.f90 DEPENDS tool)
        add_executable(app made.f90 between.f90 main.f90)
        """
    cmake_project(box, lines, languages="C Fortran", generator=generator)
    assert cures(bisect(box, build="build", test="build/app")) == {"tool.c": ["-fwrapv"]}
    box.build()
    box.run("build/app", status=1)


def test_only_narrows_the_suspects_and_its_rule_spares_a_namesake(box):
    box.write("other/f01.c", HEALTHY.replace("NAME", "other"))
    box.write("src/f01.c", OVERFLOW)
    box.write("main.c", "int NAME(void);\nint main(void) { return NAME(); }\n")
    box.write("f01.c", HEALTHY.replace("NAME", "third"))
    box.write("Makefile", "CFLAGS = -O2\napp: main.o f01.o src/f01.o other/f01.o ; cc $^ -o $@\n")
    box.flagman("record", "--", "make")
    for glob in "src", "./src/*.c":
        report = bisect(box, "--only", glob, "--confirm=2", test="./app")
        assert tomllib.loads(report["rule"])["rule"][0]["when"]["source"] == "src/f01.c"
        assert report["test_runs"] == report["rounds"] < 10
    report = bisect(box, "--only=other/*", test="./app", status=1)
    assert report["outcome"] == "no-cure" and "--only" in report["notes"][0]
    refusal = box.flagman("bisect", ".", "--test=./app", "--only=absent.c", status=2)
    assert "matches no source" in refusal.stderr


def test_the_cure_is_printed_before_it_is_confirmed(box):
    make_project(box, {1: OVERFLOW}, count=2)
    lines = box.flagman("bisect", ".", "--test=bin/app", "--confirm=4").stderr.splitlines()
    assert lines[-5].endswith("f01.c  -fwrapv") and all("run" in line for line in lines[-4:])


@pytest.mark.parametrize(
    "last_run, known",
    [(3, "fails on the build as it stands."), (6, "f05.c\n"), (20, 'add = [ "-fwrapv" ]')],
)
def test_an_interrupted_search_says_what_it_knows(box, last_run, known):
    make_project(box, {5: OVERFLOW}, count=15)
    test = f"echo >> $TMPDIR/runs; [ $(wc -l < $TMPDIR/runs) != {last_run} ] || kill 0; bin/app"
    said = box.run("setsid", "-w", box.executable, "bisect", ".", "--test", test, status=143).stderr
    assert known in said.partition("Known so far")[2] and "same command again" in said


def test_the_example(box):
    shutil.copytree(box.prefix / "share/flagman/examples/rainfall", box.path, dirs_exist_ok=True)
    box.cmake()
    box.build()
    result = box.flagman("bisect", "build", "--test", "build/rainfall")
    assert "total.cpp  -fno-associative-math" in result.stdout
    assert "run  3 of about" in result.stderr and not box.exists("flagman.toml")
