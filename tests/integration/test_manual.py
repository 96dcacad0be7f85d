"""The manual's commands run, its rule files load, and its reference pages are complete."""

import os
import re
import shutil

import pytest
from harness import ROOT, lack, need

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


def subcommands(box):
    return re.findall(r"^  (\w+) ", box.flagman("--help").stdout.split("Example")[0], re.MULTILINE)


@pages_with("sh")
def test_commands(box, page):
    need("cmake", "make", "nvcc", "mpicxx", "ccache")
    if "gaps.cpp" in "".join(blocks(page, "sh")) and not os.path.isdir("/usr/include/trilinos"):
        lack("Debian's Kokkos")
    shutil.copytree(box.prefix / "share/flagman/examples/hello", box.path, dirs_exist_ok=True)
    box.run("bash", "-euc", "".join(blocks(page, "sh")), env={"PREFIX": box.prefix})


@pages_with("toml")
def test_rule_files(box, page):
    for block in blocks(page, "toml"):
        assert box.flagman("rules", "check", box.write("example.toml", block)).stderr == ""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_condition_is_described():
    keys = re.findall(
        r'\{"(\w+)", Kind::', (ROOT / "wrapper/policy/condition_keys.cpp").read_text()
    )
    page = (ROOT / "docs/rules.md").read_text()
    assert len(keys) > 30 and [key for key in keys if f"`{key}`" not in page] == []


def test_the_manual_page_names_every_subcommand_and_variable(box):
    shown = box.run(need("man"), "--warnings", "flagman", env={"MANPATH": box.prefix / "share/man"})
    source = "".join(path.read_text() for path in ROOT.glob("wrapper/*/*.cpp"))
    variables = set(re.findall(r'"(FLAGMAN_\w+)"', source)) - {"FLAGMAN_INVOCATION"}
    assert [name for name in [*subcommands(box), *variables] if name not in shown.stdout] == []
    assert shown.stderr == ""


def test_every_subcommand_has_help_with_an_example(box):
    assert len(subcommands(box)) == 10
    for name in subcommands(box):
        assert f"flagman {name}" in box.flagman(name, "--help").stdout.split("Example:")[1]
        assert "has no option --nope" in box.flagman(name, "--nope", status=2).stderr


@pytest.mark.parametrize("no_color", ["", "1"])
def test_no_color(box, no_color):
    shown = box.run(need("script"), "-qc", "flagman doctor", os.devnull, env={"NO_COLOR": no_color})
    assert "machine" in shown.stdout and ("\033[" in shown.stdout) == (not no_color)
