"""The option table against what the installed compilers say of themselves."""

import re
import shlex

from harness import ROOT, need

TABLE = (ROOT / "wrapper/command/option_table.hpp").read_text()


def spellings(column):
    """Maps each spelling of GCC's (0) or nvcc's (1) column to the mark that places its value."""
    rows = re.findall(r'^ +\{"([^"]*)",\s*"([^"]*)"', TABLE, re.MULTILINE)
    words = [word for row in rows for word in row[column].split()]
    marked = (re.fullmatch(r"(.*?(?:\+\+)?)([*+=>]?)", word).groups() for word in words)
    return dict(marked)


def nvcc_options(box):
    """Yields the long name, the short name and whether there is a value."""
    help_text = box.run(need("nvcc"), "--help").stdout
    listed = re.findall(r"^(--[\w-]+)(.*?)\((-[\w-]+)\) *$", help_text, re.MULTILINE)
    assert len(listed) == len(re.findall(r"^--\w.*\(-", help_text, re.MULTILINE)) > 100
    return [(long, short, bool(value.strip())) for long, value, short in listed]


def test_every_option_of_nvcc_is_known_in_both_spellings(box):
    known = spellings(1)
    wrong = [
        name
        for *names, has_value in nvcc_options(box)
        for name in names
        # The help leaves out the value of -MF.
        if name not in known or bool(known[name]) != (has_value or "-MF" in names)
    ]
    assert wrong == []


def test_nvccs_own_options_reach_nvcc_and_not_the_host_compiler(box):
    box.write("a.cpp")
    shared_with_gcc = spellings(0)
    own = re.findall(r'\{"", "([^"]*)", nvcc(?:, other, replaces)?\}', TABLE)
    own = {word.rstrip("=+") for row in own for word in row.split()}
    tried = 0
    for name, _, has_value in nvcc_options(box):
        if name in own and name not in shared_with_gcc:
            words = [name, "7"] if has_value else [name]
            shown = shlex.split(box.run(box.nvcc_wrapper, "--show", *words, "-c", "a.cpp").stdout)
            assert not any(word.startswith("-Xcompiler") for word in shown), shown
            assert not has_value or any(word.endswith("7") for word in shown), shown
            tried += 1
    assert tried > 60


def test_every_option_of_gcc_with_a_separate_value_is_known(box):
    known = spellings(0)
    names = re.findall(
        r"^  (-[\w-]+)", box.run(need("g++"), "--help=separate").stdout, re.MULTILINE
    )
    assert "-include" in names

    def takes_next_word(name):
        complaint = box.run("g++", "-###", name, status=None).stderr
        return "missing" in complaint

    unknown = [name for name in names if known.get(name, "") in "*" and takes_next_word(name)]
    assert unknown == []
