"""Old module files under ifx and flang, which each search in an order of their own."""

import time

import pytest
from test_audit_modules import (
    MAIN,
    PLACES,
    cause,
    check_cmake,
    check_search_order,
    module,
    module_findings,
)

OPTIONS = {"ifx": "-module", "flang": "-J"}
pytestmark = pytest.mark.parametrize("name", OPTIONS)


@pytest.mark.parametrize("place", PLACES)
def test_search_order(box, vendor, name, place):
    check_search_order(box, vendor(name), OPTIONS[name], place)


def test_a_rename_in_a_cmake_build(box, vendor, name):
    assert check_cmake(box, "Ninja", "rename", vendor(name)) == ["module-leftover"]


def test_only_a_copy_that_differs_is_named(box, vendor, name):
    def build(text, main, status):
        box.write("knobs.f90", text)
        box.write("main.f90", main)
        box.flagman(vendor(name), OPTIONS[name], "mod", "-c", "knobs.f90")
        box.flagman(vendor(name), "-Imod", "-c", "main.f90", status=status)

    box.start_recording()
    (box.path / "mod").mkdir()
    box.run(vendor(name), "-c", box.write("knobs.f90", module()).name)
    time.sleep(1.1)  # ifx writes the second into the file
    build(module(), MAIN, 0)
    assert module_findings(box) == {}
    build(module(more="integer :: new_knob"), "use knobs, only: new_knob\nend\n", 1)
    assert cause(box)["id"] == "module-hidden"
