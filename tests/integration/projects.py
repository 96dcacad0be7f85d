"""Small projects that tests build again and again, and compilers that say when they ran."""

import json
import re
import time

from harness import need

GENERATORS = ["Ninja", "Unix Makefiles"]
COMPILERS = ["g++", "clang++"]

KEEP_NANS = """
    [[rule]]
    id = "keep-nans"
    why = "This file tests for NaN."
    when = { source = "**/gaps.cpp" }
    remove = ["-ffast-math"]
"""


def rule(name, actions, **when):
    """The text of one rule, with a string for each condition."""
    conditions = ", ".join(f'{key} = "{value}"' for key, value in when.items())
    return f'[[rule]]\nid = "{name}"\nwhy = "w"\nwhen = {{ {conditions} }}\n{actions}\n'


def rule_when(id, when, action='define = ["X"]'):
    """The same, with the conditions as TOML."""
    return f'[[rule]]\nid = "{id}"\nwhy = "w"\nwhen = {when}\n{action}\n'


def write_rule(box, keys):
    """Makes a rule with these keys the only one."""
    box.rules(f'[[rule]]\nid = "r"\nwhy = "w"\n{keys}\n')


def wait_for_a_later_time_stamp(box):
    clock = box.tmp / "clock"
    clock.write_text("tick")
    first = clock.stat().st_mtime_ns
    while clock.stat().st_mtime_ns == first:
        time.sleep(0.005)
        clock.write_text("tock")


def edit_rules(box, *rules, name="flagman.toml"):
    wait_for_a_later_time_stamp(box)
    return box.rules("".join(rules), name)


def write_project(box, lines, languages="CXX", directory="."):
    box.write(
        f"{directory}/CMakeLists.txt",
        f"cmake_minimum_required(VERSION 3.19)\nproject(p {languages})\n{lines}\n",
    )


def write_fast_math_sources(box, directory="."):
    """The program prints a letter for each of its three files: f under -ffast-math, else n."""
    letter = "#ifdef __FAST_MATH__\nreturn 'f';\n#else\nreturn 'n';\n#endif\n"
    for name in ("first", "gaps"):
        box.write(f"{directory}/{name}.cpp", f"int {name}() {{\n{letter}}}\n")
    box.write(
        f"{directory}/main.cpp",
        'extern "C" int printf(const char*, ...);\nint first();\nint gaps();\n'
        f"static int own() {{\n{letter}}}\n"
        'int main() { printf("%c%c%c", first(), gaps(), own()); }\n',
    )


def as_release_1_1_0_wrote(box, build="."):
    """Takes from the records what that release did not store."""
    lines = []
    for record in box.records(build):
        del record["made"], record["freshness"]
        lines.append(json.dumps({**record, "release": "1.1.0"}, separators=(",", ":")) + "\n")
    box.write(f"{build}/.flagman/testhost.jsonl", "".join(lines))


class WatchedCompiler:
    """A script in front of a real compiler, which notes each command."""

    def __init__(self, box, name):
        self.log = box.tmp / f"{name}.log"
        self.path = box.script(
            box.tmp / "bin" / name, f'echo "$*" >> {self.log}\nexec {need(name)} "$@"'
        )

    def commands(self):
        """Those since the last call."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.write_text("")
        return lines

    def compiled(self):
        """The names of the sources that it was given since the last call."""
        words = " ".join(self.commands()).split()
        sources = [word for word in words if re.search(r"\.(c|cpp|cxx|[fF]90)$", word)]
        return sorted({source.rpartition("/")[2] for source in sources})
