"""A file of many large kernels gets threads for ptxas, and its host code is compiled meanwhile."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from device_code import host_code_in, kernels_in, many_kernels
from harness import need
from processes import wait_until

OVERLAP = {"FLAGMAN_SPEED": "overlap", "FLAGMAN_CORES": "1000"}
THREADS = "ptxas had"
EARLY = "the host code was compiled while ptxas ran"
WARNING = "int warned(unsigned a, int b) { return a < b; }\n"
KEEP = ["--keep", "--keep-dir", "kept", "-arch=sm_80", "-c", "a.cu"]


@pytest.fixture(autouse=True)
def project(box):
    need("nvcc")
    box.start_recording()
    box.write("a.cu", many_kernels(8, 120) + WARNING)


def made_by(box, *words, env=None):
    shutil.rmtree(box.path / "kept", ignore_errors=True)
    (box.path / "kept").mkdir()
    result = box.run(*words, *KEEP, env=env)
    assert list(box.tmp.iterdir()) == []
    beside = sorted(path.name for path in box.path.glob("a.*"))
    return kernels_in(box.path / "kept"), host_code_in(box.path / "a.o"), result.stderr, beside


def note(box):
    return box.records()[-1]["notes"][0]


def toolkit_with(box, ptxas):
    """The real toolkit, in which a script stands before ptxas."""
    real = re.search(r"_HERE_=(.*)", box.run("nvcc", "-dryrun", "-c", "a.cu").stderr)[1]
    box.script("bin/ptxas", ptxas.replace("PTXAS", f"{real}/ptxas"))
    shutil.copy(f"{real}/nvcc", box.path / "bin")
    profile = Path(real, "nvcc.profile").read_text().replace("$(_HERE_)", real)
    box.write("bin/nvcc.profile", f"{profile}\nPATH += {box.path}/bin:\n")
    return box.path / "bin/nvcc"


@pytest.mark.parametrize(
    ("options", "ways"),
    [
        ("-O2 -g -lineinfo -Xcompiler -Wall,-fPIC", {THREADS, EARLY}),
        ("-rdc=true", {EARLY}),
        ("-Xcompiler --coverage", {THREADS}),
        ("-ccbin clang++-19 -allow-unsupported-compiler", {THREADS}),
    ],
)
def test_the_kernels_the_host_code_and_the_warnings_are_nvccs_own(box, options, ways):
    words = [
        "nvcc",
        *options.replace("clang++-19", need("clang++-19")).split(),
        "-Xcompiler=-frandom-seed=1",
    ]
    alone = made_by(box, *words)
    assert len(alone[0]) >= 8 and ("-Wall" not in options or "sign-compare" in alone[2])
    assert made_by(box, "flagman", *words, env=OVERLAP) == alone
    assert {way for way in (THREADS, EARLY) if way in note(box)} == ways


@pytest.mark.parametrize(
    "options",
    ["-g", "-rdc=true -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90"],
)
def test_the_host_code_of_very_many_kernels_is_compiled_while_cicc_runs(box, options):
    box.write("a.cu", many_kernels(60, 20) + WARNING)
    words = ["nvcc", "-Xcompiler", "-Wall", "-c", "a.cu", *options.split()]
    alone = box.run(*words).stderr, host_code_in(box.path / "a.o")
    assert (box.flagman(*words, env=OVERLAP).stderr, host_code_in(box.path / "a.o")) == alone
    assert "while cicc ran" in note(box) and list(box.tmp.iterdir()) == []


def test_an_option_that_a_script_adds_to_the_host_compiler_is_noticed(box):
    box.script("bin/g++", 'exec g++ -fstack-usage "$@"')
    box.flagman("nvcc", "-ccbin", "bin/g++", "-c", "a.cu", env=OVERLAP)
    assert EARLY not in note(box) and "launch" in box.read("a.su")


def test_an_error_of_the_host_compilers_is_given_once(box):
    words = ["nvcc", "-Xcompiler", "-Wall,-Werror", "-c", "a.cu"]
    alone = box.run(*words, status=1).stderr
    assert box.flagman(*words, env=OVERLAP, status=1).stderr.split("flagman: note")[0] == alone
    assert not box.exists("a.o")


def test_a_ptxas_that_fails_with_threads_runs_again_as_listed(box):
    nvcc = toolkit_with(box, 'case "$*" in *split*) echo no >&2; exit 9;; esac; exec PTXAS "$@"')
    assert box.flagman(nvcc, "-c", "a.cu", env=OVERLAP).stderr == ""
    assert THREADS not in note(box) and EARLY in note(box)


def test_cores_that_come_free_while_ptxas_runs_are_taken_and_given_back(box):
    nvcc = toolkit_with(box, 'case "$*" in *split*) exec PTXAS "$@";; esac; touch slow; sleep 600')
    os.mkfifo(box.path / "tokens")
    pipe = os.open(box.path / "tokens", os.O_RDWR | os.O_NONBLOCK)
    make_flags = {"MAKEFLAGS": f"-j5 --jobserver-auth=fifo:{box.path}/tokens"}
    with box.start("flagman", nvcc, "-c", "a.cu", env=OVERLAP | make_flags) as launch:
        wait_until(lambda: box.exists("slow"))
        os.write(pipe, b"abcd")
        assert launch.wait() == 0
    assert "ptxas had 3 threads" in note(box) and sorted(os.read(pipe, 10)) == list(b"abcd")
    os.close(pipe)


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        ("make", "make runs one job at a time"),
        ("make -j2", "ptxas had 2 threads"),
        ("ninja -j1", "ninja runs one job at a time"),
        ("ninja -j 4", "ptxas had 3 threads, " + EARLY),
    ],
)
def test_threads_and_steps_keep_to_the_build_tools_j(box, tool, expected):
    box.write("Makefile", b"all:\n\tflagman nvcc -c a.cu\n")
    box.write("build.ninja", "rule cu\n  command = flagman nvcc -c a.cu\nbuild a.o: cu\n")
    box.run(need(tool.split()[0]), *tool.split()[1:], env=OVERLAP)
    assert expected in note(box)


def test_a_file_that_the_records_show_to_end_last_does_not_wait_for_idle_cores(box):
    box.flagman("nvcc", "-c", "a.cu")
    [journal] = (box.path / ".flagman").glob("*.jsonl")
    journal.write_text(re.sub(r'(_seconds":)[\d.]+', r"\g<1>150", journal.read_text()))
    assert json.loads(journal.read_text())["cpu_seconds"] == 150
    busy = [box.start("sh", "-c", "while :; do :; done") for _ in range(3)]
    box.flagman("nvcc", "-c", "a.cu", env=OVERLAP | {"FLAGMAN_CORES": "2"})
    assert "ptxas had 2 threads" in note(box) and "ends last" in note(box)
    assert all(process.poll() is None for process in busy)
