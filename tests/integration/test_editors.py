"""clangd and clang-tidy read nvcc's commands from the clangd view."""

import json
from pathlib import Path

import pytest
from harness import Sandbox, need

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


def script_on_path(box):
    script = box.script("site/bin/nvcc", f'exec {box.real_nvcc()} "$@"')
    box.env["PATH"] = f"{script.parent}:{box.env['PATH']}"
    return script


def bare_name(box):
    return script_on_path(box).name


def toolkit_without_curand(box):
    copy = box.write("toolkit/include/.keep").parent
    for header in box.cuda_toolkit()[1].iterdir():
        if not header.name.startswith("curand"):
            (copy / header.name).symlink_to(header)
    return box.script("toolkit/bin/nvcc", f'exec {box.real_nvcc()} "$@"').relative_to(box.path)


@pytest.mark.parametrize(
    "install", [Sandbox.real_nvcc, script_on_path, bare_name, toolkit_without_curand]
)
def test_a_cuda_source(box, install):
    nvcc = install(box)
    source = box.write("a.cu", SOURCE)
    box.start_recording()
    options = "-arch=sm_80 --extended-lambda -Xcompiler -fPIC,-DVALUE=1 -Xcudafe --diag_suppress=1"
    box.flagman(nvcc, *options.split(), "-c", source)
    assert_clang_reads(box, ".", source)
    [entry] = json.loads(box.read("compile_commands.json"))
    headers = box.path / "toolkit/include" if box.exists("toolkit") else box.cuda_toolkit()[1]
    [root] = [word.split("=")[1] for word in entry["arguments"] if word.startswith("--cuda-path=")]
    assert Path(root, "include").samefile(headers)


def test_a_program_that_only_a_record_names_is_not_run(box):
    nvcc = box.script("elsewhere/bin/nvcc", "touch ran")
    box.start_recording()
    box.flagman(nvcc, "-c", box.write("a.cu"))
    (box.path / "ran").unlink()
    [entry] = box.json("db", "--view=clangd")
    assert entry["arguments"][0] == "clang++" and not box.exists("ran")


def test_asking_an_nvcc_that_goes_through_flagman_leaves_no_record(box):
    script = box.script("site/bin/nvcc", f'exec flagman {box.real_nvcc()} "$@"')
    box.env["PATH"] = f"{script.parent}:{box.env['PATH']}"
    box.start_recording()
    box.flagman("nvcc", "-c", box.write("a.cu"))
    before = box.records()
    [entry] = box.json("db", "--view=clangd")
    assert any(word.startswith("--cuda-path=") for word in entry["arguments"])
    assert box.records() == before
