"""Each script in scenarios is something that a user expects. It ends with 77 if it lacks a tool."""

import os
from pathlib import Path

import pytest
from harness import lack, need

SCENARIOS = Path(__file__).parent / "scenarios"


@pytest.mark.parametrize("name", sorted(path.stem for path in SCENARIOS.glob("*.sh")))
def test_scenario(box, name):
    need("cmake", "ninja", "make", "gfortran", "clang++", "ccache")
    script = SCENARIOS / f"{name}.sh"
    if "$(id -u)" in script.read_text() and os.geteuid() != 0:
        pytest.skip("only root can make a directory of another user's")
    env = {"PREFIX": box.prefix, "XDG_CACHE_HOME": box.home / "cache"}
    if "needs CMake 4" in script.read_text() and "NEWEST_CMAKE" in os.environ:
        env["PATH"] = f"{os.environ['NEWEST_CMAKE']}:{box.env['PATH']}"
    result = box.run("bash", script, env=env, status=None)
    if result.returncode == 77:
        lack(result.stdout.strip().removeprefix("needs "))
    assert result.returncode == 0, result.stdout + result.stderr
