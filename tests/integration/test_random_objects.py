"""Under the CMake module, an incremental build's very objects are those of a clean build."""

import random
import shutil

import pytest
from harness import need
from projects import rule, wait_for_a_later_time_stamp, write_project

SOURCES = ["a.c", "b.c", "c.c", "d.c"]
HEADERS = ["one.h", "two.h", "common.h"]
FORTRAN = ["kinds.F90", "user.F90", "size.inc"]
# Every edit shows in an object: a macro as a constant, and an option in the code.
MACRO = "#ifndef VALUE\n#define VALUE 0\n#endif\n"
ACTIONS = [
    'define = ["VALUE=1"]',
    'define = ["VALUE=2"]',
    'define = ["EARLY=3"]',
    'add = ["-O0"]',
    'add = ["-O2"]',
    'remove = ["-fPIC"]',
    'remove = ["-not-there"]',
]
STEPS = 8


class Project:
    def __init__(self, box, seed, has_fortran):
        self.box, self.random, self.rules = box, random.Random(seed), {}
        self.files = SOURCES + HEADERS + (FORTRAN if has_fortran else [])
        for name in self.files:
            self.write(name)

    def write(self, name):
        stem, number = name.partition(".")[0], self.random.randrange(1000)
        header = self.random.choice(HEADERS[:2])
        texts = {
            "common.h": f"#ifndef EARLY\n#define EARLY 0\n#endif\nenum {{ common = EARLY + {number} }};",
            "size.inc": f"integer, parameter :: size = {number}",
            "kinds.F90": f"{MACRO}module kinds\ninteger, parameter :: k = VALUE + {number}\nend",
            "user.F90": f"{MACRO}function user()\nuse kinds\ninclude 'size.inc'\n"
            f"user = k + size + VALUE + {number}\nend",
        }
        if name in SOURCES:
            text = (
                f'#include "common.h"\n#include "{header}"\n{MACRO}extern int outer;\n'
                f"int {stem}(void) {{ return outer * (VALUE + common + {header[:-2]} + {number}); }}"
            )
        else:
            text = texts.get(name, f"enum {{ {stem} = {number} }};")
        guard = f"#ifndef {stem}_H\n#define {stem}_H\n%s\n#endif" if name in HEADERS else "%s"
        self.box.write(name, guard % text + "\n")

    def change_rules(self):
        name = self.random.choice("pqr")
        kind = self.random.choice(["set", "set", "set", "drop", "comment", "delete"])
        if kind == "set":
            source = self.random.choice([*SOURCES, *FORTRAN[:2], "*.c", "*"])
            self.rules[name] = rule(name, self.random.choice(ACTIONS), source=source)
        elif kind == "drop":
            self.rules.pop(name, None)
        elif kind == "comment":
            self.rules["#"] = f"# {self.random.random()}\n"
        self.box.rules("".join(self.rules.values()))
        if kind == "delete":
            self.rules.clear()
            (self.box.path / "flagman.toml").unlink()

    def edit(self):
        """Often the rules and a file at once, which is when an edit is most easily missed."""
        wait_for_a_later_time_stamp(self.box)
        changes_rules, changes_file = self.random.choice([(1, 0), (1, 0), (1, 1), (1, 1), (0, 1)])
        if changes_rules:
            self.change_rules()
        if changes_file:
            self.write(self.random.choice(self.files))


def objects(box):
    return {str(path): path.read_bytes() for path in box.path.glob("build/CMakeFiles/p.dir/**/*.o")}


@pytest.mark.parametrize(
    ("seed", "generator", "compiler", "features"),
    [
        (1, "Ninja", "gcc", "fortran"),
        (3, "Ninja", "clang", "unity precompiled"),
        (4, "Unix Makefiles", "gcc", "unity precompiled"),
        (5, "Ninja Multi-Config", "gcc", "precompiled ccache"),
        (9, "Unix Makefiles", "clang", "unity"),
    ],
)
def test_an_incremental_build_equals_a_clean_one(box, seed, generator, compiler, features):
    need(compiler, "gfortran", "ccache")
    has_fortran = "fortran" in features
    project = Project(box, seed, has_fortran)
    sources = SOURCES + (FORTRAN[:2] if has_fortran else [])
    lines = (
        f"add_library(p OBJECT {' '.join(sources)})\ntarget_compile_options(p PRIVATE -O1 -fPIC)\n"
    )
    if "precompiled" in features:
        lines += "target_precompile_headers(p PRIVATE $<$<COMPILE_LANGUAGE:C>:${CMAKE_SOURCE_DIR}/common.h>)\n"
    if "unity" in features:
        lines += "set_target_properties(p PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 3)\n"
    write_project(box, lines, "C Fortran" if has_fortran else "C")
    box.cmake(f"-DCMAKE_C_COMPILER={compiler}", generator=generator)

    # Objects hold their directory's name, so the clean build takes the other's place for a while.
    build, configured, aside = box.path / "build", box.tmp / "configured", box.tmp / "aside"
    shutil.copytree(build, configured, symlinks=True)
    chain = {"FLAGMAN_CHAIN": "ccache" if "ccache" in features else None}
    box.build(env=chain)
    for step in range(STEPS):
        project.edit()
        box.build(env=chain)
        incremental = objects(box)
        build.rename(aside)
        shutil.copytree(configured, build, symlinks=True)
        box.build()
        clean = objects(box)
        shutil.rmtree(build)
        aside.rename(build)
        assert len(clean) >= 2
        stale = [name for name in clean if incremental.get(name) != clean[name]]
        assert not stale, f"after edit {step}, under {project.rules}"
