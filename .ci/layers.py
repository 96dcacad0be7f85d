"""Checks that each folder of wrapper/ includes only from itself and from the folders before it."""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "wrapper"
LAYERS = (
    "support command toolchain policy config nvcc plan record run launch runtime ingest diagnose "
    "audit diff bisect report cli"
).split()
SYSTEM_HEADER = re.compile(
    r"#include <(sys/\w+|unistd|fcntl|dirent|poll|spawn|filesystem|fstream)\b"
)
MACHINE_HEADER = re.compile(r'#include "(support/(files|process|system)|\w+/(live|disk)_facts)')


def faults_in(path: Path) -> list[str]:
    folder = path.relative_to(SOURCE).parts[0]
    if folder not in LAYERS:
        return [f"{path}: {folder} is not a layer"]
    allowed = LAYERS[: LAYERS.index(folder) + 1]
    text = path.read_text()
    faults = [
        f"{path}: {folder} may not use {used}"
        for used in re.findall(r'#include "(.+?)/', text)
        if used not in allowed
    ]
    if folder != "support" and SYSTEM_HEADER.search(text):
        faults.append(f"{path}: only support may make system calls")
    if folder == "plan" and MACHINE_HEADER.search(text):
        faults.append(f"{path}: planning may reach the machine only through Facts")
    return faults


if __name__ == "__main__":
    files = sorted(SOURCE.rglob("*pp"))
    found = [fault for file in files for fault in faults_in(file)]
    print("\n".join(found) or f"{len(files)} files keep to their layers")
    sys.exit(bool(found))
