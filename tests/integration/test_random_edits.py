"""After any edit that makes a build do anything, its program is a clean build's, or it has stopped.

FLAGMAN_TEST_SEEDS=N tries N sequences for each way in, and not just one.
"""

import os
import random
import shutil

import pytest
from harness import need
from projects import rule, wait_for_a_later_time_stamp, write_project

STEPS = 10
SEEDS = int(os.environ.get("FLAGMAN_TEST_SEEDS", "1"))

# Every edit shows in what the program prints.
MACROS = "".join(f"#ifndef {name}\n#define {name} 0\n#endif\n" for name in ("VALUE", "HIDDEN"))
C_FILE = '#include "common.h"\n#include <site.h>\n' + MACROS + "int printf(const char*, ...);\n"
SHOW = 'printf("%d %d %d %d %d %d\\n", NUMBER, common, site, VALUE, HIDDEN, COMPILER);'
TEXTS = {
    "common.h": "enum { common = NUMBER };\n",
    "a.c": C_FILE + "void a(void) { " + SHOW + " }\n",
    "b.c": C_FILE + "void b(void) { " + SHOW + " }\n",
    "main.c": C_FILE + "void a(void), b(void);\nint user(void);\n"
    'int main(void) { a(); b(); printf("%d\\n", user()); ' + SHOW + " }\n",
    "kinds.f90": "module kinds\ninteger, parameter :: k = kind(1.0) + 10 * NUMBER\nend\n",
    "user.f90": "integer function user() bind(c)\nuse kinds\n"
    "user = k + 10000 * kind(1.0) + 100000 * NUMBER\nend\n",
}
RULES = [
    ('define = ["VALUE=1"]', ["a.c", "b.c", "main.c", "*.c"]),
    ('define = ["VALUE=2"]', ["a.c", "b.c", "*.c"]),
    ('define = ["VALUE=${CHOICE}"]', ["b.c", "*.c"]),
    ('add = ["-fdefault-real-8"]', ["kinds.f90", "user.f90", "*.f90"]),
    ('remove = ["-not-there"]', ["*"]),
]
# As users write them: the makefile knows the module, and the header only if no compiler tells it.
MAKEFILE = """
app: b.o libparts.a user.o main.o ; $(CC) main.o b.o user.o -L. -lparts -o $@
libparts.a: a.o kinds.o ; ar rc $@ $^
%.o: %.f90 ; $(FC) -c $<
user.o: kinds.o
"""
WITH_DEPENDENCY_FILES = "CFLAGS = -MMD\n-include *.d\n"
WITHOUT_THEM = "a.o b.o main.o: common.h\n"
PROJECT = (
    "add_library(parts STATIC a.c kinds.f90)\nadd_executable(app b.c user.f90 main.c)\n"
    "target_link_libraries(app parts)\nset_property(TARGET app PROPERTY LINKER_LANGUAGE C)"
)
MESON = """
project('p', 'c', 'fortran')
parts = static_library('parts', 'a.c')
executable('app', 'b.c', 'kinds.f90', 'user.f90', 'main.c', link_with: parts, link_language: 'c')
"""
LAUNCHERS = [f"-DCMAKE_{language}_COMPILER_LAUNCHER=flagman" for language in ("C", "Fortran")]
MAKE_COMMANDS = {
    "launcher": ["make", "-j2", "CC=flagman gcc", "FC=flagman gfortran"],
    "one word": ["make", "CC=flagman-cc", "FC=flagman-fc"],
    "record": ["flagman", "record", "--", "make", "-j2", "CC=gcc", "FC=gfortran"],
    "mpi": ["make", "CC=mpicc.openmpi", "FC=flagman-fc"],
    "nvcc_wrapper": ["make", "CC=nvcc_wrapper", "FC=flagman-fc"],
}
CMAKE_OPTIONS = {
    "module": [],
    "compiler launchers": LAUNCHERS,
    "all launchers": [*LAUNCHERS, "-DCMAKE_C_LINKER_LAUNCHER=flagman"],
}
WAYS = [
    *((way, files) for way in MAKE_COMMANDS for files in ("with", "without")),
    *((way, tool) for way in CMAKE_OPTIONS for tool in ("Ninja", "Unix Makefiles")),
    ("meson", "Ninja"),
]


class Project:
    def __init__(self, box, seed):
        self.box, self.random, self.rules = box, random.Random(seed), {}
        for name in TEXTS:
            self.write(name)
        for number in (1, 2):
            box.write(f"site{number}/site.h", f"enum {{ site = {number} }};\n")
        box.rules(rule("hidden", 'define = ["HIDDEN=1"]', language="c"), "hidden.toml")
        self.change_compiler()
        box.env.update(
            PATH=f"{box.tmp}/bin:{box.nvcc_wrapper.parent}:{box.env['PATH']}",
            CHOICE=3,
            CPATH=box.path / "site1",
            FLAGMAN_CC="gcc",
            OMPI_CC="flagman-cc",
            NVCC_WRAPPER_DEFAULT_COMPILER="gcc",
        )

    def write(self, name):
        self.box.write(name, TEXTS[name].replace("NUMBER", str(self.random.randrange(1000))))

    def change_source(self):
        self.write(self.random.choice(["a.c", "b.c", "main.c", "user.f90"]))

    def change_header(self):
        self.write("common.h")

    def change_module(self):
        self.write("kinds.f90")

    def change_compiler(self):
        body = f'exec {need("gcc")} -DCOMPILER={self.random.randrange(1000)} "$@"'
        self.box.script(self.box.tmp / "bin/gcc", body)

    def change_variable(self):
        name, values = self.random.choice(
            [
                ("CHOICE", [3, 4, 5]),
                ("CPATH", [self.box.path / "site1", self.box.path / "site2"]),
                ("FLAGMAN_RULES", [None, self.box.path / "hidden.toml"]),
            ]
        )
        others = [value for value in values if value != self.box.env.get(name)]
        self.box.env[name] = self.random.choice(others)

    def change_rules(self):
        name = self.random.choice("pq")
        kind = self.random.choice(["set", "set", "set", "set", "drop", "comment", "delete"])
        if kind == "set":
            action, sources = self.random.choice(RULES)
            self.rules[name] = rule(name, action, source=self.random.choice(sources))
        elif kind == "drop":
            self.rules.pop(name, None)
        elif kind == "comment":
            self.rules["#"] = f"# {self.random.random()}\n"
        path = self.box.rules("".join(self.rules.values()))
        if self.random.random() < 0.2:
            os.utime(path, (1e9, 1e9))  # as when a saved copy is put back
        if kind == "delete":
            self.rules.clear()
            path.unlink()

    def edit(self):
        """Mostly something that the build tool cannot see, together with something that it can."""
        unseen = [self.change_rules] * 3 + [self.change_variable] * 2 + [self.change_compiler]
        seen = [self.change_source] * 3 + [self.change_header, self.change_module]
        edits = [self.random.choice(unseen), self.random.choice(seen)]
        edits = self.random.choice([edits, edits, edits, edits[:1], edits[1:]])
        wait_for_a_later_time_stamp(self.box)
        for edit in edits:
            edit()
        return [edit.__name__ for edit in edits]

    def clean_result(self):
        """From nothing, and with no record of any other build."""
        clean = self.box.path / "clean"
        shutil.rmtree(clean, ignore_errors=True)
        (clean / ".flagman").mkdir(parents=True)
        self.box.flagman("gcc", "-c", "../a.c", "../b.c", "../main.c", cwd="clean")
        self.box.flagman("gfortran", "-c", "../kinds.f90", "../user.f90", cwd="clean")
        self.box.run(need("gcc"), *clean.glob("*.o"), "-o", "app", cwd="clean")
        return self.box.run("clean/app").stdout


def set_up(box, way, variant):
    """Returns the command that builds, to be run in build/."""
    if way in MAKE_COMMANDS:
        lines = WITH_DEPENDENCY_FILES if variant == "with" else WITHOUT_THEM
        box.write("build/Makefile", "VPATH = ..\n" + MAKEFILE + lines)
        return MAKE_COMMANDS[way]
    if way == "meson":
        box.write("meson.build", MESON)
        box.run("meson", "setup", "build", env={"CC": "flagman-cc", "FC": "flagman-fc"})
        return ["ninja"]
    write_project(box, PROJECT, "C Fortran")
    options = ["-DCMAKE_C_COMPILER=gcc", "-DCMAKE_Fortran_COMPILER=gfortran", *CMAKE_OPTIONS[way]]
    box.cmake(*options, generator=variant, module=way == "module")
    return ["cmake", "--build", "."]


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize(("way", "variant"), WAYS)
def test_a_program_is_a_clean_builds_or_the_build_stops(box, way, variant, seed):
    need("gcc", "gfortran", "make", "ar", "mpicc.openmpi", "nvcc", "meson")
    project = Project(box, f"{way} {variant} {seed}")
    command = set_up(box, way, variant)
    box.run(*command, cwd="build")
    program, history, compared = box.path / "build/app", [], 0
    for _ in range(STEPS):
        linked = program.stat().st_mtime_ns
        history.append(project.edit())
        result = box.run(*command, cwd="build", status=None)
        if result.returncode != 0:
            assert "stale object" in result.stdout + result.stderr, history
            assert way != "record", "it looks before make does"
            box.run(*command, cwd="build")
        has_looked = way == "record" or (way == "module" and "change_rules" in history[-1])
        is_linked = program.stat().st_mtime_ns != linked
        if is_linked or (has_looked and box.exists("flagman.toml")):
            assert box.run(program).stdout == project.clean_result(), (history, project.rules)
            compared += 1
        else:
            assert set(history[-1]) <= {"change_rules", "change_variable", "change_compiler"}
    assert compared >= STEPS / 2
