"""Commands are found in logs and databases as people really save them."""

import gzip
import json
import lzma
import os
import re
import select
import subprocess

import pytest
from harness import need

ONE_COMPILE = {"compile": 1, "link": 0}
LOG = """\
make[1]: Entering directory '/src/lib'
ftn -O3 -DA="x y" -c a.F90 -o a.o
cc -O2 \\
   -c b.c
gcc version 12.2.0 (Debian)
CC="cc" make -C tools
ar rc liba.a a.o b.o
make[1]: Leaving directory '/src/lib'
ftn -o app lib/a.o lib/b.o
"""
DATABASE = json.dumps(
    [
        {"directory": "/b", "file": "a.cpp", "command": 'g++ -DA="\\"x y\\"" -c a.cpp -o a.o'},
        {"directory": "/b", "file": "b.cpp", "arguments": ["g++", "-c", "b.cpp", "-o", "b.o"]},
    ],
    indent=1,
)


def each_line(change):
    return lambda data: b"".join(change(line) + b"\n" for line in data.splitlines())


DISGUISES = {
    "crlf": each_line(lambda line: line + b"\r"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n\n" + data + b"\n\n",
    "banner": lambda data: b"*** Welcome ***\n[MOTD] maintenance on Monday\n" + data,
    "latin-1": lambda data: b"r\xe9pertoire \xabsrc\xbb\n" + data + b"\nfin\xe9\n",
    "github": each_line(lambda line: b"2026-03-04T05:06:07.1234567Z " + line),
    "gh": each_line(lambda line: b"build (gcc)\tRun make\t2026-03-04T05:06:07.1234567Z " + line),
    "gitlab": each_line(lambda line: b"2026-03-04T05:06:07.123456Z 01O " + line),
    "xz": lzma.compress,
    "jenkins": each_line(lambda line: b"[2026-03-04 05:06:07] " + line),
    "ts": each_line(lambda line: b"Mar 04 05:06:07 " + line),
    "docker": each_line(lambda line: b"#12 34.56 " + line),
    "colour": each_line(lambda line: b"\033[1;32m" + line + b"\033[0m\033[K"),
    "gzip": gzip.compress,
}


def counts(box, *inputs, **options):
    return box.json("audit", *inputs, **options)["commands"]


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize(("text", "links"), [(LOG, 1), (DATABASE, 0)], ids=["log", "database"])
def test_a_disguise_changes_nothing(box, disguise, text, links):
    box.write("clean", text.encode())
    box.write("saved", DISGUISES[disguise](text.encode()))
    assert counts(box, "saved") == {"compile": 2, "link": links}
    box.flagman("diff", "clean", "saved")


@pytest.mark.parametrize("text", [LOG, DATABASE], ids=["log", "database"])
def test_standard_input(box, text):
    assert counts(box, "-", stdin=text)["compile"] == 2


@pytest.mark.parametrize(
    "line",
    [
        "[3/40] {command}",
        "[ 42%] Building CXX object x.ocd /b && {command}",
        'cd /b && "/usr/bin/ctest" --launch --target-name t --output a.o --source a.cpp -- {command}',
        "cd /b && ctest --launch --language CXX -- /ci/wrapper.sh {command}",
        "cd /b && ctest --launch --language CXX -- /ci/wrapper.sh -DMARK=1 -c a.cpp -o a.o",
        "cmake -E __run_co_compile --tidy=clang-tidy --source=a.cpp -- {command}",
        "/k/kokkos_launch_compiler /k/nvcc_wrapper g++ ccache {command}",
        "ccache distcc {command}",
        "OMPI_CXX=clang++ mpicxx -DMARK=1 -c a.cpp -o a.o",
        "/opt/cray/pe/craype/2.7.30/bin/CC -DMARK=1 -c a.cpp -o a.o",
        "/spack/lib/spack/env/gcc/{command}",
        "[cc] {command}",
        "  >> 412    {command}",
        "+ env LC_ALL=C {command} 2>&1 | tee out",
        "libtool: compile:  {command} >/dev/null 2>&1",
        "/bin/bash ./libtool --tag=CXX --mode=compile g++ -c a.cpp\nlibtool: compile:  {command}",
        "/bin/bash ./libtool --silent --mode=compile {command}",
        "depbase=`echo a.o | sed 's|[^/]*$|.deps/&|'`;\\\n{command} -MF $depbase.Tpo &&\\\nmv -f x y",
        "g++ -DMARK=1 -c -o a.o `test -f 'a.cpp' || echo './'`a.cpp",
        "if true; then (cd sub; {command}); fi",
        ": && {command} && :",
        "/bin/sh -c '{command}'",
        "[1/1] {command}\nFAILED: a.o\n{command}\na.cpp:1:1: error: no",
        "[1/2] Building\r[2/2] {command}",
        "-- Check for working C compiler: /usr/bin/cc - skipped\nchecking whether cc takes a.c\n{command}",
        "checking if gcc supports -c -o file.o... yes\nchecking whether cc takes -o x... no\n{command}",
        "#$ gcc -c tmpxft.cudafe1.cpp -o a.o\n{command}",
        "moc a.h -o moc_a.cpp\necho g++ -c no.cpp\ngcc -c conftest.c\ng++ -E a.cpp\n{command}",
    ],
)
def test_one_compile_in_each_shape_of_line(box, line):
    box.rules(
        '[[rule]]\nid = "seen"\nwhy = "w"\nwhen = { flag = "-DMARK", source = "a.cpp" }\nwarn = "w"'
    )
    box.write("a.log", line.format(command="g++ -DMARK=1 -c a.cpp -o a.o") + "\n")
    report = box.json("audit", "--fail-on=never", "a.log")
    assert report["commands"] == ONE_COMPILE
    assert [finding["id"] for finding in report["findings"] if "failure" not in finding] == ["seen"]


def test_nothing_in_a_log_is_run(box):
    spy = box.script("g++", "touch executed")
    box.write("a.log", f"{spy} `touch executed` $(touch executed) -c a.cpp; touch executed\n")
    box.rules('[[rule]]\nid = "r"\nwhy = "w"\nwhen = { version = ">1" }\nadd = ["-g"]')
    report = box.json("audit", "a.log")
    assert report["commands"] == ONE_COMPILE and not box.exists("executed")
    assert "`touch executed` is not expanded" in report["unchecked"][0]


def test_a_response_file_is_read_or_named_as_missing(box):
    box.write("a.log", "nvcc --options-file a.rsp -c a.cu\n")
    assert any("a.rsp is missing" in reason for reason in box.json("audit", "a.log")["unchecked"])
    box.write("a.rsp", "-std=gnu++17")
    assert "nvcc-dialect" in box.audit("a.log")


def test_interleaved_directories_are_told_apart_by_their_files(box):
    box.rules('[[rule]]\nid = "r"\nwhy = "w"\nwhen = { source = "one/*.c" }\nwarn = "w"')
    one, two = box.write("one/a.c").parent, box.write("two/b.c").parent
    enter = "make[1]: Entering directory"
    box.write("a.log", f"{enter} `{one}'\n{enter} ‘{two}’\ncc -c a.c\ncc -c b.c\n")
    assert [at["subject"] for at in box.audit("a.log")["r"]["locations"]] == ["a.c"]


@pytest.mark.parametrize("others", [[], ["good.log"]])
def test_a_quiet_log_does_not_pass_as_clean(box, others):
    box.write("good.log", LOG)
    box.write("quiet.log", "[ 50%] Building CXX object a.o\n[100%] Linking CXX executable app\n")
    message = box.flagman("audit", "--fail-on=never", "quiet.log", *others, status=2).stderr
    assert "quiet.log holds no compile or link commands" in message and "VERBOSE=1" in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"[]\n", "empty"),
        (DATABASE.encode()[:90], "truncated"),
        (b"[", "truncated"),
        (gzip.compress(LOG.encode())[:-12], "truncated"),
        (b'{"format":1,"start":1,"directory":"/","asked":["g++",', "no whole record"),
        (b'[{"directory": "/", "file": "a.c"}]', 'neither "command" nor "arguments"'),
        (bytes(range(256)) * 8, "binary"),
        (b"\x7fELF\x02\x01\x01", "as a program"),
        (LOG.encode("utf-16"), "UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("subcommand", ["audit", "diff"])
def test_bad_input_is_named_with_its_cause(box, subcommand, content, cause):
    box.write("bad.input", content)
    message = box.flagman(subcommand, "bad.input", "bad.input", status=2).stderr
    assert "bad.input" in message and cause in message and message.count("\n") == 1


def test_a_log_is_cut_off_only_if_more_was_to_come(box):
    box.write("cut.log", LOG[: LOG.index("   -c b.c")])
    assert "cut.log ends in the middle of line 3" in box.flagman("audit", "cut.log").stdout
    box.write("whole.log", LOG.rstrip())
    assert "truncated" not in box.flagman("audit", "whole.log").stdout


def test_lines_that_gitlab_has_cut_up_are_joined(box):
    stamp = b"2026-03-04T05:06:07.123456Z 01O"
    in_pieces = each_line(lambda line: b"%s %s\n%s+%s" % (stamp, line[:9], stamp, line[9:]))
    box.write("clean", LOG.encode())
    box.write("saved", in_pieces(LOG.encode()))
    assert box.json("diff", "clean", "saved")["compared"] == 3


def test_a_quiet_rule_of_automake_is_no_link(box):
    box.write("a.log", "  CC       a.lo\n  CC       b.o\nCC -o app a.o\n")
    assert counts(box, "a.log") == {"compile": 0, "link": 1}


@pytest.mark.parametrize(
    "start",
    [
        "me@login05:~/build$ ",
        "me@login05:~/build> ",
        "me@login05:~/build>",
        "(env) [me@login05 build]$ ",
        "root@node:/b# ",
        "login05:~> ",
        "bash-4.4$ ",
        "> ",
        "> > ",
        "> me@login05:~> ",
        "[1,0]<stdout>:",
        "12: [1,0]<stderr>: ",
    ],
)
def test_a_prompt_a_quote_or_a_rank_is_no_part_of_the_command(box, start):
    command = "nvcc -arch=sm_80 -O2 -c /src/k.cu -o /build/k.o\n"
    box.write("plain.log", command)
    box.write("pasted.log", start + command)
    box.flagman("diff", "plain.log", "pasted.log")


def test_a_long_read_shows_progress_on_a_terminal(box):
    screen, terminal = os.openpty()
    with box.start(
        box.executable, "audit", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=terminal
    ) as audit:
        for _ in range(1000):
            audit.stdin.write(LOG.encode() * 1000)
            if select.select([screen], [], [], 0.02)[0]:
                break
        report = audit.communicate()[0]
    os.close(terminal)
    assert re.match(rb"\rflagman: .*: \d+\033\[K", os.read(screen, 100)) and b"\r" not in report
    os.close(screen)


@pytest.fixture
def project(box):
    box.write("lib/part.cpp", "const char* part() { return TEXT; }\n")
    box.write("main.cpp", "const char* part();\nint main() { return !part(); }\n")
    return box


def assert_log_equals_record(box, log, build, compiles, links):
    box.write("build.log", log)
    assert counts(box, "build.log") == counts(box, build) == {"compile": compiles, "link": links}
    difference = box.json("diff", "build.log", build, status=None)
    assert not difference["different"] and difference["compared"] == compiles + links, difference


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.parametrize("ctest", [False, True])
def test_a_cmake_log_gives_the_recorded_commands(project, generator, ctest):
    need("gfortran")
    project.write("f.F90", "subroutine f\nend\n")
    project.write(
        "lib/CMakeLists.txt",
        'add_library(part SHARED part.cpp)\ntarget_compile_definitions(part PRIVATE TEXT="a, b")\n',
    )
    project.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.20)
        project(demo CXX Fortran)
        include(CTest)
        add_subdirectory(lib)
        add_library(f STATIC f.F90)
        add_executable(app main.cpp)
        target_link_libraries(app part f)
        """,
    )
    log = project.cmake(f"-DCTEST_USE_LAUNCHERS={int(ctest)}", generator=generator).stdout
    tool = ["ninja", "-v"] if generator == "Ninja" else ["make", "VERBOSE=1"]
    log += project.run(*tool, "-j2", "-C", "build").stdout
    assert ("--launch" in log) == ctest
    assert_log_equals_record(project, log, "build", 3, 2)


def test_a_make_log_gives_the_recorded_commands(project):
    project.write("lib/Makefile", """CXXFLAGS = -DTEXT='"a b"' \\\n -I..\npart.o:\n""")
    project.write(
        "Makefile", "app: main.o\n\t$(MAKE) -C lib\n\t$(CXX) main.o \\\n\t lib/part.o -o $@\n"
    )
    log = project.flagman("record", "--", need("make"), "-j2").stdout
    assert_log_equals_record(project, log, ".", 2, 1)


def test_a_libtool_log_gives_the_recorded_commands(project):
    need("autoreconf", "automake", "libtoolize", "make")
    project.write(
        "configure.ac",
        "AC_INIT([d], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CXX\nLT_INIT\n"
        "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    )
    project.write(
        "Makefile.am",
        """
        lib_LTLIBRARIES = libpart.la
        libpart_la_SOURCES = lib/part.cpp
        libpart_la_CPPFLAGS = -DTEXT='"a b"'
        bin_PROGRAMS = app
        app_SOURCES = main.cpp
        app_LDADD = libpart.la
        """,
    )
    project.run("autoreconf", "-i")
    log = project.run("./configure").stdout + project.flagman("record", "--", "make").stdout
    assert_log_equals_record(project, log, ".", 3, 2)
