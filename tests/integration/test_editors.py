"""clangd and clang-tidy read the commands of nvcc and of MPI wrappers from the clangd view."""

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


MPI_SOURCE = """
    #include <mpi.h>
    #ifndef MARK
    #error this is another MPI's header
    #endif
    int main(void) { return MPI_Init(0, 0); }
"""
MPIS = {"openmpi": "OPEN_MPI", "mpich": "MPICH_VERSION"}


def mpi_source(box, mpi, name):
    box.start_recording()
    kernel = SOURCE.replace("VALUE", "1") if name.endswith(".cu") else ""
    return box.write(name, MPI_SOURCE.replace("MARK", MPIS[mpi]) + kernel)


def view_without_mpi(box):
    """The entry and the warnings that a shell gets whose PATH holds nothing but flagman."""
    result = box.flagman("db", "--view=clangd", env={"PATH": box.prefix / "bin"})
    [entry] = json.loads(result.stdout)
    return entry, result.stderr


def mpich_module(box):
    """The real wrapper, as installed in a prefix of its own and with a macro. It logs each run."""
    first_line, script = Path(need("mpicc.mpich")).read_text().split("\n", 1)
    script = script.replace('final_cppflags="', 'final_cppflags="-DSITE=1 ', 1)
    wrapper = box.write("mpich/bin/mpicc", f"{first_line}\ntouch {box.path}/ran\n{script}")
    wrapper.chmod(0o755)
    return wrapper, {"PATH": f"{wrapper.parent}:{box.env['PATH']}"}


@pytest.mark.parametrize("mpi", MPIS)
@pytest.mark.parametrize("wrapper, name", [("mpicc", "a.c"), ("mpicxx", "a.cpp")])
def test_an_mpi_wrappers_headers(box, mpi, wrapper, name):
    source = mpi_source(box, mpi, name)
    box.flagman(need(f"{wrapper}.{mpi}"), "-c", source)
    assert_clang_reads(box, ".", source)
    [asked] = json.loads(box.read("compile_commands.json"))
    assert view_without_mpi(box) == (asked, "")


@pytest.mark.parametrize("mpi", MPIS)
@pytest.mark.parametrize("way", ["nvcc", "nvcc_wrapper", "host compiler"])
def test_an_mpi_wrapper_with_nvcc(box, mpi, way):
    wrapper, nvcc = Path(need(f"mpicxx.{mpi}")).name, box.real_nvcc()
    source = mpi_source(box, mpi, "a.cu")
    if way == "host compiler":
        box.flagman(nvcc, "-ccbin", wrapper, "-arch=sm_80", "-c", source)
    else:
        behind = nvcc if way == "nvcc" else box.nvcc_wrapper
        env = {"OMPI_CXX": behind, "MPICH_CXX": behind}
        box.flagman(wrapper, "-arch=sm_80", "-c", source, env=env)
    assert_clang_reads(box, ".", source)


def test_an_option_that_chooses_the_wrappers_compiler(box):
    source = mpi_source(box, "mpich", "a.c")
    box.flagman(need("mpicc.mpich"), "-cc=gcc", "-c", source)
    assert_clang_reads(box, ".", source)


def test_an_mpi_wrapper_under_record(box):
    source = mpi_source(box, "openmpi", "a.c")
    need("mpicc.openmpi")
    box.flagman("record", "--", "sh", "-c", "mpicc.openmpi -c a.c")
    assert_clang_reads(box, ".", source)


def test_a_wrapper_that_only_a_record_names_is_read_and_not_run(box):
    wrapper, loaded = mpich_module(box)
    source = mpi_source(box, "mpich", "a.c")
    box.flagman(wrapper, "-c", source)
    [asked] = box.json("db", "--view=clangd", env=loaded)
    (box.path / "ran").unlink()
    assert_clang_reads(box, ".", source)
    [read] = json.loads(box.read("compile_commands.json"))
    assert "-DSITE=1" in read["arguments"] and not box.exists("ran")
    assert sorted(read["arguments"]) == sorted(asked["arguments"])


def test_a_modules_variables_lead_to_its_wrapper(box):
    _, loaded = mpich_module(box)
    source = mpi_source(box, "mpich", "a.c")
    box.flagman("mpicc", "-c", source, env={**loaded, "LIBRARY_PATH": box.path / "mpich/lib"})
    assert_clang_reads(box, ".", source)


def test_another_mpi_on_path_gives_a_warning_and_no_headers(box):
    _, loaded = mpich_module(box)
    box.flagman("mpicc", "-c", mpi_source(box, "mpich", "a.c").name, env=loaded)
    other = box.write("other/.keep").parent
    (other / "mpicc").symlink_to(need("mpicc.openmpi"))
    result = box.flagman("db", "--view=clangd", env={"PATH": f"{other}:{box.env['PATH']}"})
    assert json.loads(result.stdout)[0]["arguments"] == ["mpicc", "-c", "a.c"]
    assert "the headers of mpicc were not found" in result.stderr


def test_open_mpis_variable_takes_the_place_of_its_options(box):
    box.start_recording()
    env = {"OMPI_CPPFLAGS": "-Imine -DMINE"}
    box.flagman(need("mpicc.openmpi"), "-c", box.write("a.c").name, env=env)
    [entry] = box.json("db", "--view=clangd")
    assert entry["arguments"][1:] == ["-c", "a.c", "-Imine", "-DMINE"]
