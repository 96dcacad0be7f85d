"""The manual's commands run, its rule files load, and its reference pages are complete."""

import os
import re
import shutil

import pytest
from harness import ROOT, lack, need

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
# flagman passes these to itself, and no user sets them.
INTERNAL_VARIABLES = {
    "FLAGMAN_SWEPT",
    "FLAGMAN_BEHIND_CHAIN",
    "FLAGMAN_COPY_",
    "FLAGMAN_HANDOVER",
    "FLAGMAN_EXECUTABLE",
    "FLAGMAN_INVOCATION",
    "FLAGMAN_OUTER_BUILD",
    "FLAGMAN_SPACK_PROGRAM",
    "FLAGMAN_SPACK_RECORDS",
    "FLAGMAN_TRIAL",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language, but=None):
    pages = [page for page in PAGES if blocks(page, language) and page != but]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def anchors_in(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def subcommands(box):
    return re.findall(r"^  (\w+) ", box.flagman("--help").stdout.split("Example")[0], re.MULTILINE)


def run_commands(box, page):
    """Runs a page's `sh` blocks in a copy of the example, and returns all that they print."""
    need("cmake", "make", "gfortran", "nvcc", "mpicxx", "ccache")
    script = "".join(blocks(page, "sh"))
    if "gaps.cpp" in script and not os.path.isdir("/usr/include/trilinos"):
        lack("Debian's Kokkos")
    if page != TUTORIAL:  # which brings its own
        shutil.copytree(box.prefix / "share/flagman/examples/hello", box.path, dirs_exist_ok=True)
    return box.run("bash", "-euc", "exec 2>&1\n" + script, env={"PREFIX": box.prefix}).stdout


@pages_with("sh", but=TUTORIAL)
def test_commands(box, page):
    run_commands(box, page)


def test_the_tutorial_prints_what_it_and_the_readme_show(box):
    printed = run_commands(box, TUTORIAL).replace(str(box.path), "/home/me")
    [transcript] = [text for text in blocks(PAGES[0], "console") if "$ flagman why" in text]
    shown = "".join([*blocks(TUTORIAL, "text"), transcript]).splitlines()
    lines = [line for line in shown if not line.startswith("$ ")]
    patterns = [".*".join(map(re.escape, line.split("..."))) for line in lines]
    assert len(patterns) > 20
    assert [pattern for pattern in patterns if not re.search(pattern, printed)] == []


@pages_with("toml")
def test_rule_files(box, page):
    for block in blocks(page, "toml"):
        assert box.flagman("rules", "check", box.write("example.toml", block)).stderr == ""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text())
    for file, anchor in targets:
        target = page.parent / (file or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors_in(target), f"{target.name} has no #{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_manual_page_names_every_subcommand_and_variable(box):
    shown = box.run(need("man"), "--warnings", "flagman", env={"MANPATH": box.prefix / "share/man"})
    strings = re.findall(rb"(?<=\0)FLAGMAN_[A-Z_]+(?=\0)", box.executable.read_bytes())
    # An optimiser keeps the first 16 bytes of a name apart, where they run on into other text.
    variables = {name.decode()[:16] for name in strings} - {
        name[:16] for name in INTERNAL_VARIABLES
    }
    assert "FLAGMAN_MACHINE" in variables
    assert [name for name in variables if name not in shown.stdout] == []
    described = re.findall(r"^ {7}(\w+)", shown.stdout.split("SUBCOMMANDS")[1], re.MULTILINE)
    assert [name for name in subcommands(box) if name not in described] == []
    assert shown.stderr == ""


def test_every_subcommand_has_help_with_an_example(box):
    assert {"explain", "audit", "doctor"} <= set(subcommands(box))
    for name in subcommands(box):
        assert f"flagman {name}" in box.flagman(name, "--help").stdout.split("Example:")[1]
        assert "has no option --nope" in box.flagman(name, "--nope", status=2).stderr


@pytest.mark.parametrize("no_color", ["", "1"])
def test_no_color(box, no_color):
    shown = box.run(need("script"), "-qc", "flagman doctor", os.devnull, env={"NO_COLOR": no_color})
    assert "machine" in shown.stdout and ("\033[" in shown.stdout) == (not no_color)
