"""The option tables against what the installed compilers say of themselves."""

import re
import shlex

import pytest
from harness import need
from option_agreement import check_agreement, listed_options, taken_by_compiler, taken_by_gcc

# nvcc hands these to the host compiler itself, or GCC has an option of the same name.
SHARED_WITH_GCC = {"--verbose", "--machine", "--save-temps", "--frandom-seed"}
SHARED_WITH_GCC |= {"-v", "-m", "-save-temps", "-frandom-seed", "-Werror", "-Wreorder", "-dp"}
CARRY_OTHERS = {"--compiler-options", "-Xcompiler", "--options-file", "-optf", "--x", "-x"}


def nvcc_options(box):
    """The long name, the short name and whether there is a value."""
    help_text = box.run(need("nvcc"), "--help").stdout
    listed = re.findall(r"^(--[\w-]+)(.*?)\((-[\w-]+)\) *$", help_text, re.MULTILINE)
    assert len(listed) == len(re.findall(r"^--\w.*\(-", help_text, re.MULTILINE)) > 100
    # The help leaves out the value of -MF.
    return [(long, short, bool(value.strip()) or short == "-MF") for long, value, short in listed]


def test_nvcc_agrees_on_values_in_both_spellings(box):
    options = {name: has_value for *names, has_value in nvcc_options(box) for name in names}
    # Before anything but one of nvcc's kinds, this is GCC's option, as CMake projects mean it.
    del options["-Werror"]
    with_value = {name for name in options if options[name]}
    check_agreement(
        box, "nvcc", sorted(set(options) - {"-x", "--x"}), with_value - {"-x", "--x"}, ".cu"
    )


def test_nvccs_own_options_reach_nvcc_and_not_the_host_compiler(box):
    box.write("a.cpp")
    tried = 0
    both_spellings = [(name, value) for *names, value in nvcc_options(box) for name in names]
    for name, has_value in both_spellings:
        words = [name, "7"] if has_value else [name]
        if name in SHARED_WITH_GCC or name in CARRY_OTHERS:
            continue
        shown = shlex.split(box.run(box.nvcc_wrapper, "--show", *words, "-c", "a.cpp").stdout)
        assert not any(word.startswith("-Xcompiler") for word in shown) or name in (
            "--optimize",
            "-O",
        ), shown
        tried += has_value and any(word.endswith("7") for word in shown)
    assert tried > 45


def test_gcc_agrees_on_values(box):
    classes = "common optimizers target warnings c c++ fortran joined separate undocumented"
    topics = ["--help", *(f"--help={name}" for name in classes.split())]
    options = listed_options("".join(box.run(need("gcc"), topic).stdout for topic in topics))
    assert len(options) > 1000
    check_agreement(box, "gcc", options, taken_by_gcc(box, options))


@pytest.mark.parametrize("compiler", ["clang", "clang-19"])
def test_clang_agrees_on_values(box, compiler):
    options = listed_options(box.run(need(compiler), "--help").stdout)
    # It takes a separate number in Clang 14, but not in 19. flagman goes by the number.
    options.remove("-fxray-instruction-threshold")
    assert len(options) > 700
    check_agreement(
        box,
        compiler,
        options,
        taken_by_compiler(box, [compiler, "-###", "-ferror-limit=0"], options),
    )
