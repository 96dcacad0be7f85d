"""Every built-in rule under its own tests, and every hazard on a trigger and on a near miss."""

import tomllib
from pathlib import Path

import pytest
from harness import ROOT, need

HERE = Path(__file__).parent
HAZARDS = tomllib.loads((HERE / "hazards.toml").read_text())
SHIPPED = [tomllib.loads(path.read_text()) for path in sorted(ROOT.glob("rules/*/*.toml"))]


def shipped(kind):
    return [entry for file in SHIPPED for entry in file.get(kind, [])]


def set_up(box, case):
    """Returns the environment."""
    if "kokkos" in case:
        box.kokkos(**case["kokkos"])
    named = {"FLAGMAN_MACHINE": case.get("machine"), "FLAGMAN_USE": case.get("use")}
    return {**named, **case.get("env", {})}


def test_no_hazard_ships_without_its_two_inputs():
    assert sorted(hazard["id"] for hazard in shipped("hazard")) == sorted(HAZARDS)
    tests = "".join(path.read_text() for path in HERE.glob("test_audit*.py"))
    for case in (case for cases in HAZARDS.values() for case in cases):
        assert case.get("near") or f"def {case['test']}(" in tests


def test_every_entry_gives_its_source():
    found_by_code = {name for name, cases in HAZARDS.items() if "test" in cases[0]}
    for entry in shipped("rule") + shipped("hazard") + shipped("profile"):
        assert entry.get("link", "").startswith("https://") or entry["id"] in found_by_code


def test_the_installed_rule_files_load(box):
    files = sorted(set(ROOT.glob("rules/*/*.toml")) - set(ROOT.glob("rules/ladders/*")))
    assert box.flagman("rules", "check", *files).stderr == ""


def test_the_built_in_tests_pass_and_reach_every_rule(box):
    report = box.json("rules", "test", env={"PATH": ""})
    of_rules = [test for test in report["tests"] if "rules/failures/" not in test["file"]]
    assert len(of_rules) == len(shipped("test"))
    reached = {name for test in report["tests"] for name in test["rules"]}
    assert reached == {rule["id"] for rule in shipped("rule")}


def input_for(box, case):
    box.write("uses_kokkos.cpp", "#include <Kokkos_Core.hpp>\n")
    box.write("plain.cpp", "#include <vector>\n")
    if "compile" in case:
        box.write("a.cu", case["compile"])
        result = box.run(need("nvcc"), *case.get("options", "").split(), "-c", "a.cu", status=None)
        return box.write("a.log", "building\n" + result.stdout + result.stderr)
    if "log" in case:
        return box.write("a.log", case["log"] + "\n")
    if "cache" in case:
        return box.write("build/CMakeCache.txt", case["cache"] + "\n").parent
    if "loads" in case:
        return box.program("app", *case["loads"], source=case.get("source", "int main(void) {}"))
    return "k"


@pytest.mark.parametrize("near", [False, True], ids=["trigger", "near"])
@pytest.mark.parametrize(
    ("name", "index"),
    [
        (name, index)
        for name, cases in HAZARDS.items()
        for index, case in enumerate(cases)
        if "test" not in case
    ],
)
def test_hazard(box, name, index, near):
    case = HAZARDS[name][index]
    case = {**case, **(case["near"] if near else {})}
    env = set_up(box, case)
    findings = box.audit(input_for(box, case), env=env)
    assert (name in findings) != near
    assert near or (findings[name]["fix"] and findings[name]["locations"])
