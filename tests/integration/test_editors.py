"""clangd and clang-tidy read nvcc's commands from the clangd view."""

from pathlib import Path

import pytest
from harness import need

SOURCE = """
    __global__ void fill(int* out) { out[threadIdx.x] = VALUE; }
    void launch(int* out) { fill<<<1, 32>>>(out); }
"""


def assert_clang_reads(box, build, source):
    need("clangd-19", "clang-tidy-19")
    box.flagman("db", build, "--view=clangd", "-o", "compile_commands.json")
    checked = box.run(
        "clangd-19", f"--check={source}", "--check-lines=1", f"--compile-commands-dir={box.path}"
    )
    assert "All checks completed, 0 errors" in checked.stderr
    box.run("clang-tidy-19", "-p", ".", "--config={Checks: '-*,misc-redundant-expression'}", source)


def toolkit_without_curand(box):
    nvcc = Path(need("nvcc")).resolve()
    headers = next(nvcc.parents[1].glob("**/include/cuda.h")).parent
    copy = box.write("toolkit/include/.keep").parent
    for header in headers.iterdir():
        if not header.name.startswith("curand"):
            (copy / header.name).symlink_to(header)
    return box.script("toolkit/bin/nvcc", f'exec {nvcc} "$@"')


@pytest.mark.parametrize("with_curand", [True, False])
def test_a_cuda_source(box, with_curand):
    nvcc = need("nvcc") if with_curand else toolkit_without_curand(box)
    source = box.write("a.cu", SOURCE)
    box.start_recording()
    options = "-arch=sm_80 --extended-lambda -Xcompiler -fPIC,-DVALUE=1 -Xcudafe --diag_suppress=1"
    box.flagman(nvcc, *options.split(), "-c", source)
    assert_clang_reads(box, ".", source)
