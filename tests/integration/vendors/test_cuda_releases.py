"""overlap against nvcc alone, under each CUDA release in the --vendors directory."""

import shutil
from pathlib import Path

import pytest
from device_code import host_code_in, kernels_in, many_kernels
from harness import lack

# What ptxas cannot compile one kernel at a time: indirect calls, recursion and calls to the driver.
TANGLED = """
#include <cstdio>
struct Shape { __device__ virtual double area(double x) { return x; } };
struct Disc : Shape { __device__ double area(double x) override { return pow(x, 2.1); } };
__device__ __noinline__ double fold(int n, double x) { return n < 2 ? x : fold(n - 1, x) * fold(n - 2, x); }
__global__ void make(Shape** shape, int i) { *shape = i ? new Shape : new Disc; }
__global__ void use(Shape** shape, double* p) { printf("%f", (*shape)->area(fold(p[0], p[1]))); }
"""


def pytest_generate_tests(metafunc):
    releases = sorted(Path(metafunc.config.getoption("--vendors")).glob("cuda-*/bin/nvcc"))
    names = [nvcc.parts[-3] for nvcc in releases]
    # With no case at all, pytest would skip these tests even in CI.
    metafunc.parametrize("release", names or ["cuda"])


@pytest.fixture
def nvcc(request, release):
    path = Path(request.config.getoption("--vendors")).resolve() / release / "bin/nvcc"
    if not path.exists():
        lack("the CUDA releases that `./bootstrap test-cuda` installs")
    return path


@pytest.mark.parametrize(
    "options",
    [
        "-O2 -g -arch=sm_80",
        "-lineinfo -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90",
        "-rdc=true -arch=sm_90",
    ],
)
def test_overlap_makes_nvccs_code(box, nvcc, options):
    def made_by(*launcher, env=None):
        shutil.rmtree(box.path / "kept", ignore_errors=True)
        (box.path / "kept").mkdir()
        words = [nvcc, "--keep", "--keep-dir", "kept", "-MD", "-c", "a.cu", *options.split()]
        messages = box.run(*launcher, *words, env=env).stderr
        code = kernels_in(box.path / "kept"), host_code_in(box.path / "a.o")
        return *code, box.read("a.d"), sorted(messages.splitlines())

    box.start_recording()
    box.write("a.cu", TANGLED + many_kernels(8, 120))
    alone = made_by()
    assert len(alone[0]) >= 10
    assert made_by("flagman", env={"FLAGMAN_SPEED": "overlap", "FLAGMAN_CORES": "64"}) == alone
    [note] = box.records()[-1]["notes"]
    has_threads = "split-compile" in box.run(nvcc.with_name("ptxas"), "--help").stdout
    assert "while ptxas ran" in note
    assert ("ptxas had" in note) == (has_threads and "-rdc" not in options)


def test_the_host_code_is_nvccs_when_it_is_compiled_while_cicc_runs(box, nvcc):
    box.start_recording()
    box.write("a.cu", TANGLED + many_kernels(60, 20))
    words = [nvcc, "-O2", "-arch=sm_80", "-c", "a.cu"]
    box.run(*words)
    alone = host_code_in(box.path / "a.o")
    box.flagman(*words, env={"FLAGMAN_SPEED": "overlap", "FLAGMAN_CORES": "64"})
    assert host_code_in(box.path / "a.o") == alone
    assert "while cicc ran" in box.records()[-1]["notes"][0]
