"""stats says where a build's time went, and what each switch would save."""

import json
import os

import pytest
from harness import need


def test_targets_and_savings_of_a_build_that_sends_plain_files_through_nvcc(box):
    need("nvcc")
    box.start_recording()
    box.write("include/kernels.hpp", "__global__ void kernel() {}\n")
    sources = {"gpu": '#include "kernels.hpp"\n', "plain": "int plain;\n"}
    for name, text in sources.items():
        box.write(f"{name}.cpp", text)
        (box.path / f"CMakeFiles/{name}.dir").mkdir(parents=True)
        output = f"CMakeFiles/{name}.dir/a.o"
        box.run(box.nvcc_wrapper, "-Iinclude", "-c", f"{name}.cpp", "-o", output)
    gpu, plain = box.records()

    stats = box.json("stats", env={"FLAGMAN_CORES": 4, "FLAGMAN_MEMORY": "1M"})
    assert abs(stats["elapsed_seconds"] - gpu["wall_seconds"] - plain["wall_seconds"]) < 0.001
    assert stats["most_at_a_time"] == 1 and stats["tail"] == []
    times = {target["name"]: target["cpu_seconds"] for target in stats["targets"]}
    assert times == {"gpu": gpu["cpu_seconds"], "plain": plain["cpu_seconds"]}
    savings = stats["savings"]
    assert savings["overlap"]["files"] == 2
    assert 0 < savings["overlap"]["elapsed_seconds"] < stats["elapsed_seconds"] / 2
    assert savings["host_only"]["files"] == 1
    assert 0 < savings["host_only"]["cpu_seconds"] < plain["cpu_seconds"]
    assert savings["memory"]["jobs_without_budget"] == 1
    shown = box.flagman("stats").stdout
    assert "gpu (1 command)" in shown and "over 1 file with no sign of device code" in shown


def store(box, *changes):
    """A record of nvcc's compile of a.cpp for each change, all started at one time."""
    box.write("a.cpp", "int plain;\n")
    usual = {
        "format": 1,
        "start": 1e9,
        "directory": str(box.path),
        "step": "compile",
        "output": "a.o",
        "sources": ["a.cpp"],
        "asked": ["nvcc", "-x", "cu", "-c", "a.cpp"],
        "language": "cuda",
        "release": "1.1.0",
        "toolchain": {"compiler": "nvcc"},
        "wall_seconds": 10,
        "cpu_seconds": 10,
    }
    lines = [json.dumps(usual | change, separators=(",", ":")) + "\n" for change in changes]
    box.write(".flagman/testhost.jsonl", "".join(lines))


@pytest.mark.parametrize(
    ("change", "could_overlap", "could_leave_nvcc"),
    [
        ({}, 1, 1),
        ({"notes": ["overlap: nvcc's host and device steps ran", "host-only:", "kept:"]}, 1, 1),
        ({"overlap": "taken"}, 0, 1),
        ({"overlap": "refused", "host_only": "refused", "cpu_seconds": 15}, 1, 0),
        ({"host_only": "taken"}, 0, 0),
        # Release 1.1.0 had neither field.
        ({"cpu_seconds": 15}, 0, 1),
        ({"run": [{"arguments": ["g++", "-c", "a.cpp"], "source": "a.cpp"}]}, 0, 0),
    ],
)
def test_savings_go_by_the_fields_of_a_record(box, change, could_overlap, could_leave_nvcc):
    store(box, change)
    savings = box.json("stats")["savings"]
    assert savings["overlap"]["files"] == could_overlap
    assert savings["host_only"]["files"] == could_leave_nvcc


def test_an_object_that_release_1_1_kept_took_no_time(box):
    store(box, {}, {"output": "kept.o", "wall_seconds": 60})
    os.utime(box.write("a.o"), (1e9 + 10,) * 2)
    os.utime(box.write("kept.o"), (1e9,) * 2)
    stats = box.json("stats")
    assert (stats["elapsed_seconds"], stats["most_at_a_time"]) == (10, 1)
