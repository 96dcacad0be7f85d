"""The page of a log shows each command that failed with its own output, and no other."""

import re

import pytest
from browser import audit_page
from harness import need

# Each that fails has a word which only its own output holds.
SOURCES = {
    "good.c": "int good(void) { return 0; }\n",
    "name.c": "int f(void) { return lacks_name; }\n",
    "warned.c": '#warning "only_warned"\nint warned;\n',
    "header.c": '#include "lacks_header.h"\n',
    "inner.c": '#include "inner.h"\n',
    "option.c": "int option;\n",
    "type.cpp": "lacks_type x;\n",
    "fine.cpp": "int fine;\n",
}
FAILURES = {
    "name.c": "lacks_name",
    "header.c": "lacks_header",
    "inner.c": "lacks_inner",
    "option.c": "lacks-option",
    "type.cpp": "lacks_type",
    "symbol": "lacks_symbol",
    "library": "lacks_library",
}
PROJECT = f"""
    cmake_minimum_required(VERSION 3.16)
    project(p C CXX)
    add_library(parts OBJECT {" ".join(SOURCES)})
    set_source_files_properties(option.c PROPERTIES COMPILE_OPTIONS -flacks-option)
    add_executable(symbol calls.c)
    add_executable(library main.c)
    target_link_libraries(library lacks_library)
    add_executable(checked main.c)
    add_custom_command(TARGET checked POST_BUILD COMMAND sh ${{CMAKE_SOURCE_DIR}}/check.sh)
"""
MAKEFILE = f"""
all: {" ".join(name.split(".")[0] + ".o" for name in SOURCES)} symbol library checked
option.o: CFLAGS = -flacks-option
symbol: calls.o ; $(CC) $^ -o $@
library: main.o ; $(CC) $^ -llacks_library -o $@
checked: main.o
\t$(CC) $^ -o $@
\tsh check.sh
"""


def failures_on(browser, page):
    """The rows under "Failed", each as its name, its cause and its output."""
    browser.open(page).click("Failed", "#show")
    browser.driver.execute_script(
        "document.querySelectorAll('.command:not([open]) summary').forEach(row => row.click())"
    )
    parts = ("summary code", ".cause", ".output")
    return list(zip(*(browser.texts(f"#commands {part}") for part in parts)))


def page_of(box, command):
    box.run("sh", "-c", f"{command} > build.log 2>&1", status=None)
    return audit_page(box, "build.log")


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("compilers", [("gcc", "g++"), ("clang", "clang++")], ids=lambda c: c[0])
@pytest.mark.parametrize("tool", ["make", "cmake-make", "ninja", "quiet-ninja"])
def test_seven_failures_each_have_their_cause(browser, box, tool, compilers, jobs):
    need("make", *compilers)
    box.env.update(CC=compilers[0], CXX=compilers[1])
    for name, text in SOURCES.items():
        box.write(name, text)
    box.write("inner.h", "int g(void) { return lacks_inner; }\n")
    box.write("calls.c", "int lacks_symbol(void);\nint main(void) { return lacks_symbol(); }\n")
    box.write("main.c", "int main(void) { return 0; }\n")
    box.write("check.sh", "echo 'error: the check has failed'; exit 1\n")
    box.write("Makefile", MAKEFILE)
    box.write("CMakeLists.txt", PROJECT)
    if tool != "make":
        box.cmake(generator="Ninja" if "ninja" in tool else "Unix Makefiles", module=False)
    # Without -O, chance decides which lines are torn. Fixed logs below stand for those runs.
    command = {
        "make": "make -k -O",
        "cmake-make": "make -C build -k -O VERBOSE=1",
        "ninja": "ninja -C build -k 0 -v",
        "quiet-ninja": "ninja -C build -k 0",
    }[tool]
    rows = failures_on(browser, page_of(box, f"{command} -j{jobs}"))
    assert sorted(name.split("/")[-1] for name, _, _ in rows) == sorted(FAILURES)
    for name, cause, output in rows:
        own = FAILURES[name.split("/")[-1]]
        assert own in output and len(cause) > len("It failed. "), name
        assert set(re.findall(r"lacks[_-][a-z]+|only_warned", output)) == {own}, name


def test_mingled_output_goes_to_its_own_command(browser, box):
    others = "".join(f"gcc -c other{i}.c\n" for i in range(300))
    log = """\
gcc -c slow.c
{}gcc -DSHARED -c twice.c -o shared/twice.o
gcc -c twice.c -o static/twice.o
gcc -fone -c one.c
gcc -ftwo -c two.c
gcc x.o -o x
gcc y.o -o y
gcc z.o -o checked
In file included from slow.c:1:
gcc -c late.c
slow.h:1:1: error: unknown type name 'sloth'
twice.c:2:2: error: #error not shared
gcc: error: unrecognized command-line option '-fone'
gcc: error: unrecognized command-line option '-ftwo'
/usr/bin/ld: x.o: in function `main':
x.c:(.text+0x5): undefined reference to `ex'
/usr/bin/ld: y.o: in function `main':
y.c:(.text+0x5): undefined reference to `why'
collect2: error: ld returned 1 exit status
make: *** [Makefile:2: checked] Error 1
make: *** [Makefile:2: y] Error 1
make: *** [Makefile:2: two.o] Error 1
make: *** [Makefile:2: shared/twice.o] Error 1
make: *** [Makefile:2: one.o] Error 1
make: *** [Makefile:2: x] Error 1
make: *** [Makefile:2: slow.o] Error 1
make: *** [Makefile:2: late.o] Killed
"""
    rows = failures_on(browser, audit_page(box, box.write("a.log", log.format(others))))
    words = r"sloth|not shared|-fone|-ftwo|`ex|`why|Killed"
    assert [(name, *re.findall(words, output)) for name, _, output in rows] == [
        ("slow.c", "sloth"),
        ("twice.c", "not shared"),
        ("one.c", "-fone"),
        ("two.c", "-ftwo"),
        ("x", "`ex"),
        ("y", "`why"),
        ("late.c", "Killed"),
    ]
    assert "-DSHARED" in browser.texts("#commands .details")[1]


def test_lines_that_jobs_have_torn_blame_no_other_command(browser, box):
    log = """
        clang -c inner.c
        clang -fbad -c option.c
        clang -c type.c
        clang calls.o -o symbol
        clang main.o -o checked
        clang: In file included from error: inner.cunknown argument: '-fbad':
        ./inner.h:1:22: error: use of undeclared identifier 'inner'
        1 error generated.
        type.c:1:1: error: unknown type name 'real'
        1 error generated.
        make: *** [<builtin>: inner.o] Error 1
        make: *** [<builtin>: type.o] Error 1
        make: *** [<builtin>: option.o] Error 1
        /usr/bin/ld: calls.o: in function `main':
        calls.c:(.text+0x10): undefined reference to `f'
        clang: error: sh check.sh
        linker command failed with exit code 1 (use -v to see invocation)
        make: *** [Makefile:7: checked] Error 1
        make: *** [Makefile:3: symbol] Error 1
    """
    rows = failures_on(browser, audit_page(box, box.write("a.log", log)))
    assert [name for name, _, _ in rows] == ["inner.c", "option.c", "type.c", "symbol"]


def test_namesakes_in_a_recursive_build_are_told_apart(browser, box):
    log = """
        make[1]: Entering directory '/proj/bad'
        gcc -c util.c
        make[1]: Entering directory '/proj/good'
        gcc -c util.c
        util.c:1:1: error: unknown type name 'real'
        make[1]: *** [Makefile:2: util.o] Error 1
        make[1]: Leaving directory '/proj/bad'
        make: *** [Makefile:4: bad] Error 2
    """
    assert len(failures_on(browser, audit_page(box, box.write("a.log", log)))) == 1
    assert "cd /proj/bad" in browser.one("#commands").text


@pytest.mark.parametrize("command", ["sh -x build.sh", "make -i", "make -k phony"])
def test_a_failure_needs_no_sign_that_names_its_output(browser, box, command):
    need("make", "gcc", "gfortran")
    box.write("a.f90", "program a\n  implicit none\n  lacks_name = 1\nend\n")
    box.write("b.c", "int b;\n")
    box.write("build.sh", "gfortran -c a.f90\ngcc -c b.c\n")
    box.write(
        "Makefile",
        "all: a.o b.o\na.o: ; gfortran -c a.f90\nphony: b.o ; gfortran -c a.f90\n",
    )
    [(name, _, output)] = failures_on(browser, page_of(box, command))
    assert name == "a.f90" and "lacks_name = 1" in output and "IMPLICIT type" in output


def test_a_compile_has_not_failed_because_the_rest_of_its_recipe_has(browser, box):
    need("make", "gcc")
    box.write("a.c", "int f(void) { int error; return 0; }\n")
    box.write("Makefile", "a.o:\n\tgcc -Wall -c a.c\n\t@echo 'error: bad style'; false\n")
    browser.open(page_of(box, "make"), "#search=a.c")
    assert browser.texts("#commands summary code") == ["a.c"]
    assert "failed" not in browser.texts("#commands .badge")


def test_a_broken_header_fails_thousands(browser, box):
    step = (
        "gcc -c s{0}.c\nIn file included from s{0}.c:1:\nall.h:1:1: error: unknown type name 'x'\n"
        "make: *** [Makefile:2: s{0}.o] Error 1\ngcc -c good{0}.c\n"
    )
    box.write("a.log", "".join(step.format(i) for i in range(2500)))
    browser.open(audit_page(box, "a.log"), "#show=failed")
    assert browser.texts("#count") == ["2,500 of 5,000 commands"]
    browser.search("good")
    assert browser.texts("#count") == ["0 of 5,000 commands"]


def test_a_logged_output_is_masked_and_stays_text(browser, box):
    log = """
        gcc -DAPI_KEY=made-up-123 -c a.c
        a.c:1:1: error: 'made-up-123' undeclared </script><img src=x>
        make: *** [Makefile:2: a.o] Error 1
    """
    page = audit_page(box, box.write("a.log", log))
    [(_, _, output)] = failures_on(browser, page)
    assert "'***' undeclared </script><img src=x>" in output
    assert "made-up" not in page.read_text() and browser.texts("img") == []
