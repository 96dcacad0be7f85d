"""flagman why names each kind of failure that the installed tools can be made to produce."""

import bz2
import gzip
import json
import lzma
import platform
import re
import subprocess
import tarfile
import tomllib

import jsonschema
import pytest
from harness import ROOT, need

MAIN = "int main(void) { return 0; }\n"
CALLS_SOLVE = "int solve(void);\nint main(void) { return solve(); }\n"
SOLVE = "int solve(void) { return 0; }\n"
CMAKE = "cmake_minimum_required(VERSION 3.20)\nproject(p %s)\n"
KERNEL = """
    #include <cstdio>
    __global__ void kernel() {}
    int main() { kernel<<<1, 1>>>(); std::puts(cudaGetErrorString(cudaGetLastError())); }
    """


def cause(box, *words, **options):
    return box.json("why", *words, status=1, **options)["findings"][0]


def found(finding):
    return "\n".join(finding["failure"]["checked"])


def shell(box, script, files=(), status=None, **options):
    """Runs the script, and keeps its output as `log`."""
    for name in files:
        box.write(name, files[name])
    result = box.run("bash", "-c", f"exec > log 2>&1\n{script}", status=status, **options)
    return result.returncode


def build(box, script, files=()):
    """Runs the script with every compiler behind flagman. Its last command has to fail."""
    box.start_recording()
    compilers = "gcc g++ gfortran clang clang++ nvcc mpicc.mpich".split()
    need(*(name for name in compilers if re.search(rf"(^|\s){re.escape(name)} ", script)))
    functions = "".join(f'{name}() {{ flagman {name} "$@"; }}\n' for name in compilers)
    assert shell(box, functions + script, files) != 0, box.read("log")


# Each row: the id, what the finding has to say, the script, and its files.
COMPILES = [
    (
        "compiler-killed",
        "cc1",
        "gcc -Bbin/ -c a.c",
        {"a.c": MAIN},
    ),
    ("compiler-killed", "No space left", "gcc -S a.c -o /dev/full", {"a.c": MAIN}),
    (
        "compiler-crash",
        "has crashed",
        "clang -fno-crash-diagnostics -c a.c",
        {"a.c": "#pragma clang __debug crash\n"},
    ),
    ("option-unknown", "Intel's compilers", "gcc -qopenmp -c a.c", {"a.c": MAIN}),
    ("option-unknown", "-fno-such", "clang -fno-such -c a.c", {"a.c": MAIN}),
    ("option-unknown", "zen99", "gcc -march=zen99 -c a.c", {"a.c": MAIN}),
    ("nvcc-flag-to-host", "-Xcompiler", "gcc -Xcompiler=-O2 -c a.c", {"a.c": MAIN}),
    *(
        (
            "standard-too-old",
            "-std=c++17",
            f"{compiler} -std=c++14 -c a.cpp",
            {
                "a.cpp": "#include <optional>\n#include <new>\nint f() { return *std::optional<int>(1); }\n"
            },
        )
        for compiler in ("g++", "clang++")
    ),
    *(
        ("header-missing", "absent.h", f"{compiler} -c a.c", {"a.c": "#include <absent.h>\n"})
        for compiler in ("gcc", "clang")
    ),
    ("module-missing", "absent.mod", "gfortran -c a.f90", {"a.f90": "use absent\nend\n"}),
    (
        "module-incompatible",
        "old.mod",
        "echo \"GFORTRAN module version '9' created from old.f90\" | gzip > old.mod; gfortran -c a.f90",
        {"a.f90": "use old\nend\n"},
    ),
    (
        "fortran-argument-mismatch",
        "-fallow-argument-mismatch",
        "gfortran -c a.f90",
        {"a.f90": "call send(1)\ncall send(.true.)\nend\n"},
    ),
    (
        "fortran-argument-mismatch",
        "-fallow-invalid-boz",
        "gfortran -c a.f90",
        {"a.f90": "integer, parameter :: n = z'ff'\nend\n"},
    ),
    (
        "fortran-argument-mismatch",
        "-ffree-line-length-none",
        "gfortran -ffree-line-length-132 -c a.f90",
        {"a.f90": f"print *, '{'x' * 140}'\nend\n"},
    ),
    ("cpu-arch-mismatch", "binutils", "gcc -c a.c", {"a.c": 'asm("vfuture %xmm0");\n'}),
    ("source-error", "undeclared", "gcc -c a.c", {"a.c": "int f(void) { return n; }\n"}),
    ("source-error", "a.f90", "gfortran -c a.f90", {"a.f90": "x = = 1\nend\n"}),
    (
        "source-error",
        "-Wno-error=unused-variable",
        "gcc -Wall -Werror -c a.c",
        {"a.c": "void f(void) { int n; }\n"},
    ),
    (
        "rdc-missing",
        "elsewhere",
        "nvcc -c a.cu",
        {"a.cu": "__device__ void elsewhere();\n__global__ void k() { elsewhere(); }\n"},
    ),
    (
        "mpi-mismatch",
        "ompi_mpi_comm_world",
        "mpicc.openmpi -c a.c; mpicc.mpich a.o",
        {"a.c": "#include <mpi.h>\nint main(void) { return MPI_Barrier(MPI_COMM_WORLD); }\n"},
    ),
    (
        "mixed-cxx11-abi",
        "_GLIBCXX_USE_CXX11_ABI",
        "command g++ -D_GLIBCXX_USE_CXX11_ABI=0 -c b.cpp; g++ a.cpp b.o",
        {
            "b.cpp": "#include <string>\nvoid f(std::string) {}\nvoid g(std::string) {}\n",
            "a.cpp": '#include <string>\nvoid f(std::string), g(std::string);\nint main() { f(""); g(""); }\n',
        },
    ),
]
LINKS = [
    ("option-unknown", "--no-such", "gcc a.c -Wl,--no-such", {"a.c": MAIN}),
    ("library-missing", "libabsent", "gcc a.c -labsent", {"a.c": MAIN}),
    ("symbol-undefined", "solve", "gcc a.c", {"a.c": CALLS_SOLVE}),
    (
        "symbol-undefined",
        "-fopenmp",
        "gcc a.c",
        {"a.c": "int omp_get_thread_num(void);\nint main(void) { return omp_get_thread_num(); }\n"},
    ),
    (
        "symbol-duplicate",
        "counter",
        "gcc a.c b.c",
        {"a.c": "int counter;\n" + MAIN, "b.c": "int counter;\n"},
    ),
    (
        "pic-missing",
        "libdata.a",
        "command gcc -fno-pic -c a.c; ar rc libdata.a a.o; gcc -shared -Wl,-u,f libdata.a",
        {"a.c": "int n;\nint* f(void) { return &n; }\n"},
    ),
    (
        "relocation-overflow",
        "-mcmodel=medium",
        "gcc a.c",
        {"a.c": "char a[3u << 30], b[3u << 30], c[8];\nint main(void) { return *a + *b + *c; }\n"},
    ),
    (
        "object-incompatible",
        "other.o",
        "command gcc -m32 -c b.c -o other.o; gcc a.c other.o",
        {"a.c": CALLS_SOLVE, "b.c": SOLVE},
    ),
]
BUILDS = COMPILES + [
    (name, detail, f"{script} -fuse-ld={linker}", files)
    for name, detail, script, files in LINKS
    for linker in ("bfd", "gold", "lld")
]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="some of the faults are x86's")
@pytest.mark.parametrize(
    ("name", "detail", "script", "files"), BUILDS, ids=[f"{row[0]}: {row[2]}" for row in BUILDS]
)
def test_a_failed_command_is_named_from_its_record_and_its_log(box, name, detail, script, files):
    box.script("bin/cc1", "kill -9 $$")
    build(box, script, files)
    for finding in (cause(box), box.json("audit", "log", status=1)["findings"][0]):
        assert (finding["id"], finding["severity"]) == (name, "error"), box.read("log")
        assert json.dumps(detail)[1:-1] in json.dumps(finding)
    assert detail in box.flagman("why", status=1).stdout
    assert (f"[{name}]" in box.read("log")) == (name != "source-error")


LIBRARY = "mkdir -p old; gcc -shared -fPIC b.c -o libsolve.so; gcc a.c -L. -lsolve -o app"
OTHER_RUNS = [
    ("shared-library-missing", "libsolve.so", f"{LIBRARY}; ./app", {}),
    (
        "symbol-lookup",
        "solve",
        f"{LIBRARY}; gcc -shared -xc /dev/null -o old/libsolve.so; LD_LIBRARY_PATH=old ./app",
        {},
    ),
    (
        "cpu-arch-mismatch",
        "Illegal instruction",
        "gcc a.c -o app; ./app; exit 1",
        {"a.c": "#include <signal.h>\nint main(void) { raise(SIGILL); }\n"},
    ),
    (
        "compiler-check-failed",
        "config.log",
        "autoconf; ./configure CC=false",
        {"configure.ac": "AC_INIT([p], [1])\nAC_PROG_CC\n"},
    ),
    (
        "compiler-check-failed",
        "CMake",
        "cmake -B b -DCMAKE_C_COMPILER=/bin/false",
        {"CMakeLists.txt": CMAKE % "C"},
    ),
    (
        "library-missing",
        "absent",
        "LDFLAGS=-labsent cmake -B b",
        {"CMakeLists.txt": CMAKE % "C"},
    ),
    (
        "package-not-found",
        "Absent",
        "cmake -B b",
        {"CMakeLists.txt": CMAKE % "NONE" + "find_package(Spare)\nfind_package(Absent REQUIRED)\n"},
    ),
    ("package-not-found", "absent", "pkg-config --libs absent", {}),
    (
        "environment-modules",
        "absent/1.0",
        "MODULEPATH=$PWD; . /usr/share/lmod/lmod/init/bash; module load absent/1.0",
        {},
    ),
    ("build-failed", "no grid", "make", {"Makefile": "all:\n\t@echo 'Error: no grid'; false\n"}),
]


@pytest.mark.parametrize(
    ("name", "detail", "script", "files"), OTHER_RUNS, ids=[row[0] for row in OTHER_RUNS]
)
def test_a_failed_configure_or_start_is_named(box, name, detail, script, files):
    need("gcc", "cmake", "autoconf", "pkg-config", "make")
    shell(box, script, {"a.c": CALLS_SOLVE, "b.c": SOLVE, **files})
    finding = cause(box, "-", stdin=box.read("log"))
    assert finding["id"] == name and detail in json.dumps(finding), box.read("log")


def test_config_log_is_read_at_its_last_probe(box):
    need("autoconf", "gcc")
    probes = "AC_INIT([p], [1])\nAC_PROG_CC\nAC_CHECK_LIB([spare], [f])\n"
    shell(box, "autoconf; ./configure", {"configure.ac": probes + "AC_OUTPUT\n"}, status=0)
    assert "no sign of a failure in ./config.log" in box.flagman("why").stdout
    needed = "AC_CHECK_LIB([needed], [f], [], [AC_MSG_ERROR([it is needed])])\n"
    shell(box, "autoconf -f; ./configure", {"configure.ac": probes + needed}, status=1)
    assert "-lneeded" in cause(box)["message"]


def test_a_program_without_a_gpu_or_a_driver(box):
    need("nvcc")
    shell(box, "nvcc a.cu -o app && CUDA_VISIBLE_DEVICES= ./app", {"a.cu": KERNEL}, status=0)
    assert cause(box, "log")["id"] in ("gpu-driver-too-old", "gpu-absent")


@pytest.fixture
def module(box):
    """A library that a module has put in the environment, but that no compiler knows of."""
    box.write("sw/include/solver.h", "int solve(void);\n")
    files = {"solve.c": SOLVE, "m.f90": "module grid\nend\n"}
    script = """
        mkdir sw/lib; gcc -c -fPIC solve.c; ar rc sw/lib/libsolver.a solve.o; rm solve.o
        gfortran -fsyntax-only -Jsw/include m.f90
        """
    need("gcc", "gfortran")
    shell(box, script, files, status=0)
    box.env["SOLVER_ROOT"] = str(box.path / "sw")
    return box


@pytest.mark.parametrize(
    ("script", "files", "option"),
    [
        ("gcc a.c", {"a.c": CALLS_SOLVE}, "-L{sw}/lib -lsolver"),
        ("gcc a.c -lsolver", {"a.c": CALLS_SOLVE}, "-L{sw}/lib"),
        ("gcc -c a.c", {"a.c": "#include <solver.h>\n"}, "-I{sw}/include"),
        ("gfortran -c a.f90", {"a.f90": "use grid\nend\n"}, "-I{sw}/include"),
    ],
)
def test_what_is_missing_is_found_and_the_rule_cures(module, script, files, option):
    build(module, script, files)
    finding = cause(module)
    option = option.format(sw=module.path / "sw")
    assert option in finding["fix"] and option in found(finding)
    assert option in found(cause(module, "--here", "log"))
    module.rules(finding["failure"]["rule"])
    module.flagman(*script.split())
    assert "no sign of a failure" in module.flagman("why").stdout


def test_a_library_that_comes_too_early(module):
    build(module, "gcc -Lsw/lib -lsolver a.c", {"a.c": CALLS_SOLVE})
    finding = cause(module)
    assert "libsolver.a defines it, but comes too early" in found(finding)
    assert finding["fix"].startswith("Move -lsolver after")


@pytest.mark.parametrize(
    ("script", "files", "reason"),
    [
        ("g++ a.cpp sw/lib/libsolver.a", {"a.cpp": CALLS_SOLVE}, "mangled for C++"),
        ("gfortran a.f90 sw/lib/libsolver.a", {"a.f90": "call solve\nend\n"}, "Fortran's names"),
        (
            "command g++ -D_GLIBCXX_USE_CXX11_ABI=0 -c b.cpp; g++ a.cpp b.o",
            {
                "b.cpp": '#include <string>\nstd::string f() { return ""; }\n',
                "a.cpp": "#include <string>\nstd::string f();\nint main() { f(); }\n",
            },
            "_GLIBCXX_USE_CXX11_ABI",
        ),
    ],
)
def test_the_same_name_in_another_spelling(module, script, files, reason):
    build(module, script, files)
    assert reason in found(cause(module))


def test_the_copy_that_the_loader_picks_and_one_that_would_serve(box):
    need("gcc")
    files = {
        "a.c": CALLS_SOLVE,
        "b.c": SOLVE,
        "old.map": "GLIBCXX_3.4.19 { *; };",
        "new.map": "GLIBCXX_3.4.29 { *; };",
    }
    script = """
        for age in old new; do
          mkdir -p $age/lib
          gcc -shared -fPIC b.c -Wl,--version-script=$age.map -o $age/lib/libcxx.so
        done
        gcc a.c -Lnew/lib -lcxx -o app; ./app
        """
    env = {"GCC_ROOT": box.path / "new"}
    shell(box, script, files, status=127)
    finding = cause(box, "log", env=env)
    assert "the loader finds none" in found(finding) and f"{box.path}/new/lib" in finding["fix"]

    env["LD_LIBRARY_PATH"] = box.path / "old/lib"
    shell(box, "./app", env=env, status=1)
    finding = cause(box, "log", env=env)
    assert finding["id"] == "runtime-too-old" and "GCC 11.1" in finding["message"]
    assert "old/lib/libcxx.so, which goes up to GLIBCXX_3.4.19" in found(finding)
    assert "new/lib/libcxx.so would serve" in found(finding)


def test_the_architectures_inside_a_cuda_library(box):
    need("nvcc")
    script = "nvcc -shared -Xcompiler=-fPIC -gencode=arch=compute_90,code=sm_90 a.cu -o k.so"
    shell(box, script, {"a.cu": KERNEL}, status=0)
    box.program("app", options=[box.path / "k.so"])
    finding = box.audit("--machine=polaris", "app")["gpu-arch-mismatch"]
    assert finding["locations"][0]["file"].endswith("k.so") and "-arch=sm_80" in finding["fix"]
    assert "gpu-arch-mismatch" not in box.audit("--machine=vista", "app")
    box.write("log", "error: no kernel image is available for execution on the device\n")
    assert "k.so holds code for" in found(cause(box, "--machine=polaris", "log"))


def test_the_architectures_inside_a_hip_program(box):
    box.write("a.hip", "#include <hip/hip_runtime.h>\n__global__ void k() {}\nint main() {}\n")
    box.run(
        need("hipcc"), "--offload-arch=gfx906", "a.hip", "-o", "app", env={"HIP_PLATFORM": "amd"}
    )
    finding = cause(box, "--machine=frontier", "app")
    assert "gfx906" in found(finding) and "--offload-arch=gfx90a" in finding["fix"]


def test_the_first_error_survives_pages_of_others(box):
    warnings = "".join(f"#warning {'w' * 80}\n" for _ in range(200))
    errors = "".join(f"int f{n}(void) {{ return later_{n}; }}\n" for n in range(400))
    build(box, "gcc -c a.c", {"a.c": warnings + "int g(void) { return first; }\n" + errors})
    assert "'first' undeclared" in cause(box)["message"]
    assert "later_399" in box.records()[0]["diagnostics"]


def test_one_cause_in_many_files_is_one_finding_and_followers_are_none(box):
    files = {name: "#include <absent.h>\n" for name in ("a.c", "b.c", "c.c")}
    build(box, "for f in a b c; do gcc -c $f.c; done; gcc a.o b.o c.o", files)
    report = box.json("audit", ".", status=1)
    [error] = [finding for finding in report["findings"] if finding["severity"] == "error"]
    assert error["id"] == "header-missing" and len(error["locations"]) == 3
    schema = json.loads((ROOT / "share/flagman/schemas/audit.schema.json").read_text())
    jsonschema.validate(report, schema)
    assert "absent.h: No such file" in box.flagman("audit", ".", status=1).stdout


def zstd(data):
    return subprocess.run([need("zstd")], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, bz2.compress, zstd])
def test_a_packed_log(box, pack):
    packed = pack(b"building\n" * 20000 + "ld:\u00a0cannot\u00a0find -lgeom\n".encode())
    box.write("log", packed)
    assert cause(box, "log")["id"] == cause(box, "-", stdin=packed)["id"] == "library-missing"
    box.write("log", packed[:-20])
    assert "truncated" in box.flagman("why", "log", status=2).stderr


def test_input_that_shows_no_failure(box):
    assert "is empty" in box.flagman("why", "-", status=2).stderr
    assert "no sign of a failure" in box.flagman("why", "-", stdin="Dear all,\n").stdout
    assert "flagman why -" in box.flagman("why", status=2).stderr


def test_kokkos_aborts_on_a_newer_architecture_and_only_warns_of_an_older(box):
    line = "Kokkos::Cuda::initialize %s: running kernels compiled for compute capability 8.0\n"
    assert cause(box, "-", stdin=line % "ERROR")["id"] == "kokkos-wrong-arch"
    box.flagman("audit", "-", stdin=line % "ERROR", status=1)
    box.flagman("audit", "-", stdin=line % "WARNING")


def test_a_site_adds_a_failure(box):
    path = box.rules(
        r"""
        [[failure]]
        id = "library-missing"
        signatures = 'cannot find -l(?<name>site\w+)'
        why = "lib{name} has moved."
        fix = "module load {name}"
        """
    )
    schema = json.loads((ROOT / "share/flagman/schemas/rules.schema.json").read_text())
    jsonschema.validate(tomllib.loads(path.read_text()), schema)
    assert cause(box, "-", stdin="ld: cannot find -lsiteio\n")["fix"] == "module load siteio"
    assert "-lother" in cause(box, "-", stdin="ld: cannot find -lother\n")["message"]


def test_a_bundle_tells_the_same_elsewhere_and_keeps_secrets(module):
    box = module
    box.env["USER"] = "mkowalska"
    files = {
        "mkowalska/a.c": "int f(void) { return unknown; /* proprietary */ }\n",
        "b.c": CALLS_SOLVE,
        "flagman.toml": '[[rule]]\nid = "r"\nwhy = "w"\ndefine = ["DB_PASSWORD=swordfish1"]\n',
    }
    build(box, "gcc b.c -DAPI_TOKEN=hunter2hunter2 -I$HOME/inc; gcc -c mkowalska/a.c", files)
    before = {name: box.json(name, ".", status=1) for name in ("why", "audit")}
    bundle = box.tmp / "failure.tar.gz"
    listing = box.flagman("bundle", ".", "-o", bundle).stdout
    with tarfile.open(bundle) as archive:
        names = [member.name.removeprefix("flagman-bundle/") for member in archive]
        content = b"".join(archive.extractfile(member).read() for member in archive).decode()
    assert all(name in listing for name in names[1:]) and "rules/1.toml" in names
    for private in ("mkowalska", str(box.home), "hunter2", "swordfish1", "proprietary"):
        assert private not in content + listing

    box.run("sh", "-c", "rm -r .flagman ./*")
    for name, report in before.items():
        after = box.json(name, bundle, status=1)
        expected = json.dumps(report["findings"]).replace("mkowalska", "user")
        expected = json.loads(expected.replace(str(box.home), "/home/user"))
        for finding in after["findings"] + expected:
            for location in finding["locations"]:
                del location["fingerprint"]
        assert after["findings"] == expected and after["commands"] == report["commands"]
    assert "DB_PASSWORD" in box.flagman("explain", "--build", bundle, "b.c").stdout
    box.flagman("diff", bundle, bundle)
    box.write("cut.tar.gz", bundle.read_bytes()[:-300])
    assert "cut.tar.gz" in box.flagman("why", "cut.tar.gz", status=2).stderr
