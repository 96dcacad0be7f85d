"""Five real incidents, each from sick to well, with a healthy twin that raises nothing."""

import os
import pty

import pytest
from harness import need

ASYNC = "kokkos-cuda-malloc-async"
CURE = "-DKokkos_ENABLE_IMPL_CUDA_MALLOC_ASYNC=OFF"
FRONTIER = {
    "LMOD_SYSTEM_NAME": "frontier",
    "CRAY_ACCEL_TARGET": "amd_gfx90a",
    "ROCM_PATH": "/opt/rocm-6.2.4",
}


def test_malloc_async_in_a_header(box):
    install = box.kokkos("4.3.01", "ENABLE_CUDA ARCH_AMPERE80 ENABLE_IMPL_CUDA_MALLOC_ASYNC")
    assert CURE in box.flagman("audit", "--machine=perlmutter", install, status=1).stdout
    box.write("make.log", "nvcc -arch=sm_80 --extended-lambda -Ik/include -c a.cu\n" * 3)
    [location] = box.audit("make.log", env={"NERSC_HOST": "muller"})[ASYNC]["locations"]
    assert location["file"].endswith("k/include/KokkosCore_config.h")
    assert box.audit("--machine=leonardo", install) == {}
    box.kokkos("4.3.01", "ENABLE_CUDA ARCH_AMPERE80")
    assert box.audit("--machine=perlmutter", install, "make.log") == {}


def test_malloc_async_in_a_cache(box):
    def findings(entry):
        text = f"Kokkos_ENABLE_CUDA:BOOL=ON\nKokkos_ENABLE_IMPL_CUDA_MALLOC_ASYNC:{entry}\n"
        box.write("build/CMakeCache.txt", text)
        return box.audit("--machine=polaris", "build")

    assert CURE in findings("BOOL=ON")[ASYNC]["fix"]
    assert findings("BOOL=OFF") == {}
    assert findings("UNINITIALIZED=ON") == {}, "a project that only uses Kokkos ignores it"
    box.write("build/KokkosCore_config.h", "#define KOKKOS_ENABLE_CUDA\n")
    assert findings("BOOL=ON") == {}, "the header is the authority"


def test_malloc_async_in_a_run_log(box):
    line = (
        "(GTL DEBUG: 2) cuIpcGetMemHandle: invalid argument, CUDA_ERROR_INVALID_VALUE, line no 148"
    )
    box.write("slurm.out", f"step 1\n2: {line}\n")
    finding = box.audit("slurm.out")[ASYNC]
    assert CURE in finding["fix"] and finding["locations"][0]["line"] == 2
    box.write("slurm.out", "step 1\ndone\n")
    assert box.audit("slurm.out") == {}


@pytest.mark.parametrize(
    ("pack", "changes", "value"),
    [
        ('["e3sm"]', {}, 1),
        ('["e3sm"]', {"ROCM_PATH": "/opt/rocm-5.7.1"}, 0),
        ('["e3sm"]', {"CRAY_ACCEL_TARGET": "host"}, 0),
        ('["e3sm"]', {"CRAY_ACCEL_TARGET": None}, 0),
        ("[]", {}, 0),
    ],
)
def test_mpi_init_workaround_reaches_both_languages(box, pack, changes, value):
    need("gfortran")
    default = "#ifndef MPINIT_WORKAROUND\n#define MPINIT_WORKAROUND 0\n#endif\n"
    box.rules(f"use = {pack}")
    box.write("c.cpp", default + 'extern "C" int in_cxx_() { return MPINIT_WORKAROUND; }\n')
    box.write("f.F90", default + "print '(2i1)', MPINIT_WORKAROUND, in_cxx()\nend\n")
    box.write("CMakeLists.txt", "project(e CXX Fortran)\nadd_executable(app f.F90 c.cpp)\n")
    env = {**FRONTIER, **changes}
    box.cmake(env=env)
    box.build(env=env)
    assert box.run("build/app").stdout == f"{value}{value}\n"
    assert box.audit("build", env=env) == {}


@pytest.mark.parametrize(
    ("fortran", "cxx", "expected"),
    [
        ("-DMPINIT_WORKAROUND=1", "", ["rocm-mpi-init-segfault"]),
        ("", "-DMPINIT_WORKAROUND=1", ["rocm-mpi-init-segfault"]),
        ("-DMPINIT_WORKAROUND=0", "-DMPINIT_WORKAROUND=1", ["rocm-mpi-init-segfault"]),
        (
            "-DSCREAM_SYSTEM_WORKAROUND=1",
            "-DSCREAM_SYSTEM_WORKAROUND=1",
            ["rocm-mpi-init-segfault"],
        ),
        ("", "-DSCREAM_SYSTEM_WORKAROUND_P3_PART2", ["e3sm-p3-optimiser"]),
        ("-DMPINIT_WORKAROUND=1", "-D MPINIT_WORKAROUND", []),
        ("-DMPINIT_WORKAROUND=0", "", []),
    ],
)
@pytest.mark.parametrize("link", ["", "ftn f.o c.o -o e3sm.exe\n"])
def test_mpi_init_workaround_in_a_log(box, fortran, cxx, expected, link):
    box.write("bld.log", f"ftn {fortran} -c f.F90\nCC {cxx} -c c.cpp\n{link}")
    assert list(box.audit("--machine=frontier", "bld.log")) == expected


def test_gpu_support_without_gtl(box):
    """The stand-in for Cray MPICH aborts as the real one does."""
    source = """
        #include <stdlib.h>
        int main(void) { return atoi(getenv("MPICH_GPU_SUPPORT_ENABLED")) ? 255 : 0; }
        """
    app = box.program("app", "libmpi_cray.so.12", source=source)
    env = {**FRONTIER, "MPICH_GPU_SUPPORT_ENABLED": "1"}
    box.run(app, env=env, status=255)
    assert list(box.audit(app, env=env)) == ["gpu-support-without-gtl"]
    assert (
        "MPICH_GPU_SUPPORT_ENABLED=0 overrides 1" in box.flagman("exec", "--", app, env=env).stderr
    )
    assert box.audit(box.program("gpu", "libmpi_cray.so.12", "libmpi_gtl_hsa.so.0"), env=env) == {}


@pytest.mark.parametrize("machine", ["vista", "frontier", "none"])
def test_the_variable_means_nothing_to_open_mpi(box, machine):
    box.write("a.c", "#include <mpi.h>\nint main(void) { return MPI_Init(0, 0); }\n")
    box.run(need("mpicc.openmpi"), "a.c")
    assert box.audit(f"--machine={machine}", "a.out", env={"MPICH_GPU_SUPPORT_ENABLED": "1"}) == {}


@pytest.mark.parametrize(
    ("version", "library", "is_sick"),
    [
        ("4.0.00", "so", True),
        ("4.3.01", "so", True),
        ("4.4.01", "so", False),
        ("4.0.00", "a", False),
    ],
)
def test_hidden_visibility(box, version, library, is_sick):
    """Two copies of an inline variable are the cause. test_kokkos.py has the real library."""
    box.kokkos(version, library=library)
    box.write("a.cu", "inline int limit = 0;\nint read_limit() { return limit; }\n")
    words = "nvcc -std=c++17 -Ik/include -arch=sm_90 --extended-lambda -shared a.cu -o liba.so"
    words += " -Xcompiler=-fPIC,-fvisibility=hidden"
    need("nvcc", "nm")
    box.write("make.log", words.replace("nvcc", "/sw/cuda-12.6/bin/nvcc") + "\n")
    assert list(box.audit("make.log")) == ["kokkos-hidden-visibility"] * is_sick
    box.flagman(*words.split())
    assert (" limit\n" in box.run("nm", "-D", "liba.so").stdout) == is_sick


DEVICE_CODE = """
    struct Limits { static constexpr int most = 3; };
    __device__ int twice(%s value) { return 2 * value; }
    __global__ void kernel(int* out) { *out = twice(Limits::most); }
"""


def test_undefined_in_device_code(box):
    box.write("a.cu", DEVICE_CODE % "const int&")
    bare = box.run(need("nvcc"), "-c", "a.cu", status=None)
    result = box.flagman("nvcc", "-c", "a.cu", status=bare.returncode)
    assert bare.returncode != 0 and result.stderr.startswith(bare.stderr)
    note = result.stderr.removeprefix(bare.stderr)
    assert "undefined-in-device-code" in note and "Pass by value" in note and note.count("\n") == 2

    box.write("saved.log", bare.stderr)
    finding = box.audit("saved.log")["undefined-in-device-code"]
    assert "Pass by value" in finding["fix"]
    assert [(at["file"], at["line"]) for at in finding["locations"]] == [("a.cu", 3)]

    box.write("a.cu", DEVICE_CODE % "int")
    assert box.flagman("nvcc", "-c", "a.cu").stderr == ""


def test_colours_on_a_terminal_survive_above_the_note(box):
    box.write("a.cpp", "__global__ void kernel() {}\n")
    reader, writer = pty.openpty()
    words = [box.executable, need("g++"), "-c", "a.cpp"]
    assert box.start(*words, env={"TERM": "xterm"}, stderr=writer).wait() == 1
    os.close(writer)  # so that reading past the end fails, and does not wait
    shown = b""
    while b"fix:" not in shown:
        shown += os.read(reader, 65536)
    assert b"\033[01;31m" in shown.split(b"flagman:")[0] and b"cuda-in-cpp" in shown
