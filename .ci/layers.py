"""Checks that each folder of wrapper/ includes only from itself and from the folders before it."""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "wrapper"
# The folders of one entry may use each other.
LAYERS = (
    "support planning/command planning/toolchain planning/cmake planning/policy planning/config "
    "planning/nvcc planning/plan state running inspecting/ingest inspecting/diagnose "
    "inspecting/audit inspecting/diff inspecting/stats inspecting/history inspecting/workbench "
    "inspecting/bisect inspecting/cure inspecting/report inspecting/import launch cli"
).split()
SYSTEM_HEADER = re.compile(
    r"#include <(sys/\w+|unistd|fcntl|dirent|poll|spawn|filesystem|fstream)\b"
)
MACHINE_HEADER = re.compile(r'#include "(support/(files|process|system)|[\w/]+/disk_facts)')


def layer_of(name: str) -> str:
    return next((layer for layer in LAYERS if name.startswith(layer + "/")), "")


def faults_in(path: Path) -> list[str]:
    folder = layer_of(str(path.relative_to(SOURCE)))
    if not folder:
        return [f"{path} is in no layer"]
    allowed = LAYERS[: LAYERS.index(folder) + 1]
    text = path.read_text()
    faults = [
        f"{path}: {folder} may not use {used}"
        for used in re.findall(r'^#include "(.+/.+)"', text, re.MULTILINE)
        if layer_of(used) not in allowed
    ]
    if folder != "support" and SYSTEM_HEADER.search(text):
        faults.append(f"{path}: only support may make system calls")
    if folder == "planning/plan" and MACHINE_HEADER.search(text):
        faults.append(f"{path}: planning may reach the machine only through Facts")
    return faults


if __name__ == "__main__":
    files = sorted(SOURCE.rglob("*pp"))
    found = [fault for file in files for fault in faults_in(file)]
    print("\n".join(found) or f"{len(files)} files keep to their layers")
    sys.exit(bool(found))
