"""A node makes the object only if it sees what the build's host sees, and then all is the same."""

import os
import shutil

import pytest
from harness import need

SRUN = {"FLAGMAN_CHAIN": "srun"}
SALLOC = ["salloc", "--quiet", "-N2", "-n8"]
QUOTED = '#include "local/h.h"'
ANGLED = "#include <local/h.h>"
EITHER = "#if __has_include(<local/only.h>)\n#define N 1\n#else\n#define N 2\n#endif"
STANDARD_INPUT = '#include "/dev/stdin"\n#ifndef N\n#define N 2\n#endif'
IN_ASSEMBLER = (
    r'asm(".include \"local/v.s\"\n.data\nN: .long V\n.text");'
    'extern int N __attribute__((visibility("hidden")));'
)


@pytest.fixture(autouse=True)
def project(box):
    """local/ and own/ hold the same files, with N as 1 and as 2."""
    box.start_recording()
    box.env["FLAGMAN_MEMORY_LEDGER"] = str(box.home / "ledger")
    for directory, number in (("local", 1), ("own", 2)):
        box.write(f"{directory}/h.h", f"#define N {number}\n")
        box.write(f"{directory}/v.s", f".set V,{number}\n")
        box.write(f"{directory}/byte", bytes([number]))
        box.write(f"{directory}/m.f90", f"module m\ninteger, parameter :: n = {number}\nend\n")
        box.write(f"{directory}/same.h", "int unused;\n")
        os.utime(box.path / directory / "same.h", (1e9, 1e9))
        box.write(f"{directory}/dated.h", "#define N 1\n")
        os.utime(box.path / directory / "dated.h", (1e9, number * 1e9))
        box.write(f"{directory}/options", f"-DN={number}")
        box.write(f"{number}/h.h", f"#define N {number}\n")
        os.symlink(f"../{number}", box.path / directory / "current")
    box.write("local/only.h")
    box.write("local/logs/empty")
    box.write("own/spare.h", "#define N 2\n")
    box.script(
        "nested", f'exec {box.prefix}/libexec/flagman/nvcc_wrapper --host-only @local/options "$@"'
    )
    box.script("local/gcc", 'exec gcc -DN=1 "$@"')
    box.script("own/gcc", 'exec gcc -D N=2 "$@"')


def with_another_view(box):
    """Variables that give each step a mount namespace, in which own/ hides local/."""
    hide = 'mount --bind own local && exec "$@"'
    box.script("site/flagman", f"exec unshare -m sh -c '{hide}' sh {box.executable} \"$@\"")
    box.script(
        "site/srun",
        f'for word; do shift; set -- "$@" "$(echo "$word" | sed s,^/.*/flagman$,site/flagman,)"; done\n'
        'exec srun "$@"',
    )
    return {"FLAGMAN_CHAIN": "site/srun"}


def assert_it_stayed(box, reason):
    record = box.records()[-1]
    assert "node" not in record and reason in " ".join(record["notes"])


@pytest.mark.parametrize(
    ("line", "text", "reason"),
    [
        ("$F local/gcc -c a.c", "", "has another compiler"),
        ("$F gcc -c a.c -o local/a.o; mv local/a.o .", "#define N 1", "/local"),
        ("$F gcc -fopt-info-all=local/new.txt -c a.c", "#define N 1", "/local"),
        ("$F gcc -MD -c a.c", QUOTED, "local/h.h"),
        ("$F gcc -c a.c", '#define H "local/h.h"\n#include H', "local/h.h"),
        ("echo -MMD > r; $F gcc @r -isystem . -c a.c", ANGLED, "local/h.h"),
        ("$F gcc -include local/h.h -c a.c", "", "local/h.h"),
        ("$F gcc -MD -I. -c a.c", EITHER, "local/only.h"),
        ("$F gcc -isystem $PWD/local/current -c a.c", "#include <h.h>", "local/current"),
        ("gcc own/h.h; cp local/h.h own; $F gcc -MD -c a.c", QUOTED, "h.h.gch"),
        ("$F gcc -c a.c", QUOTED + '\n_Static_assert(N == 1, "");', "it failed on"),
        ("$F gcc -c a.c", '#include "local/dated.h"', "local/dated.h"),
        ("$F ./nested -c a.c", "", "local/options"),
        ("$F clang-19 -ftime-trace=local/logs/a.json -c a.c", "#define N 1", "logs/a.json"),
        ("echo '#define N 1' | $F gcc -c a.c", STANDARD_INPUT, "/dev/stdin"),
        ("$F clang-19 -c a.c", 'const int N =\n#embed "local/byte"\n;', "local/byte"),
        ("$F gcc -MD -c a.c", IN_ASSEMBLER, "local/v.s"),
        ("$F gfortran -c a.F90", '#define H "local/h.h"\n#include H', "local/h.h"),
        (
            "for d in own local; do gfortran -J$d -c $d/m.f90; done; $F gfortran -Ilocal -c a.F90",
            "use m",
            "local/m.mod",
        ),
    ],
)
def test_a_node_that_sees_other_files_does_not_make_the_object(box, slurm, line, text, reason):
    need("gfortran", "clang-19")
    box.write("a.c", f"{text}\nint main(void) {{ return N; }}\n".encode())
    box.write("a.F90", f"{text}\ncall exit(N)\nend\n".encode())
    slurm.run(*SALLOC, "sh", "-ec", line, env=with_another_view(box) | {"F": "flagman"})
    assert_it_stayed(box, reason)
    box.run("gfortran", "a.o")
    box.run("./a.out", status=1)


@pytest.mark.parametrize("cache", ["", "ccache,"])
@pytest.mark.parametrize("command", ["gcc -MD -c b.c", "gfortran -c b.F90"])
def test_a_rejected_compile_leaves_nothing_for_the_next_build(box, slurm, cache, command):
    need("gfortran", "ccache")
    box.write("b.c", b'#if __has_include("local/only.h")\nint a = ;\n#endif\n')
    box.write("b.F90", b'#include "local/spare.h"\nmodule b\nend\n')
    box.write("b.o", "of an earlier build")
    env = {"FLAGMAN_CHAIN": cache + with_another_view(box)["FLAGMAN_CHAIN"]}
    slurm.run(*SALLOC, "flagman", *command.split(), env=env, status=1)
    assert_it_stayed(box, "does not see the same")
    assert not box.exists("b.o") and not box.exists("b.mod")


@pytest.mark.parametrize("setting", ["PATH=$PWD/other:$PATH", "SOURCE_DATE_EPOCH=0", "CPATH=own"])
def test_a_prolog_does_not_change_the_compilers_variables(box, slurm, setting):
    box.write("a.c", b"#if __has_include(<h.h>)\nint more;\n#endif\nchar day[] = __DATE__;\n")
    box.script("other/as", f'exec {need("as")} --defsym more=1 "$@"')
    box.script("prolog", f"echo export {setting}")
    env = {"SOURCE_DATE_EPOCH": "1000000000"}
    box.run("gcc", "-c", "a.c", "-o", "local.o", env=env)
    env |= SRUN | {"SLURM_TASK_PROLOG": box.path / "prolog"}
    slurm.run(*SALLOC, "flagman", "gcc", "-c", "a.c", env=env)
    assert box.records()[-1]["node"] == "n1" and box.read("a.o") == box.read("local.o")


def test_files_that_a_compile_does_not_use_may_differ(box, slurm):
    box.write("a.c", "#include <same.h>\n")
    box.write("own/tmp/empty")
    box.script("prolog", f"echo export TMPDIR={box.path}/local/tmp")
    env = with_another_view(box) | {"SLURM_TASK_PROLOG": box.path / "prolog"}
    slurm.run(*SALLOC, "flagman", "gcc", "-Ilocal", "-c", "a.c", env=env)
    assert box.records()[-1]["node"] == "n1"


@pytest.mark.parametrize(
    ("command", "macro", "speed"),
    [
        ("nvcc -c a.cu", "__CUDA_ARCH__", "off"),
        ("nvcc -arch=sm_80 -c a.cu", "__CUDA_ARCH__", "overlap"),
        ("hipcc --offload-arch=gfx90a -MD -c a.hip", "__HIP_DEVICE_COMPILE__", "off"),
        ("clang-19 -fopenmp --offload-arch=gfx90a -nogpulib -c a.c", "__AMDGCN__", "off"),
    ],
)
def test_the_headers_of_every_pass_are_compared(box, slurm, command, macro, speed):
    program, *words = command.split()
    box.write(words[-1], f"#ifdef {macro}\n{ANGLED}\n#endif\n")
    words = ["flagman", need(program), "-isystem", ".", *words]
    box.env |= {"FLAGMAN_SPEED": speed, "FLAGMAN_CORES": "64"}
    slurm.run(*SALLOC, *words, "-o", "other.o", env=with_another_view(box))
    assert_it_stayed(box, "local/h.h")
    shutil.rmtree(box.path / ".flagman")
    box.start_recording()
    slurm.run(*SALLOC, *words, "-o", "same.o", env=SRUN)
    assert box.records()[-1]["node"] == "n1"


@pytest.mark.parametrize(
    "line",
    [
        "printf '#!/bin/sh\\nexec gcc -MMD -MF x.d \"$@\"' > cc; chmod +x cc; $F ./cc -c ../a.c",
        "DEPENDENCIES_OUTPUT=x.d $F gcc -c ../a.c",
        "$F gcc -Wp,-MMD,x.d -Wp,-MP -save-temps --coverage -frandom-seed=1 -c ../a.c",
        "echo '-c ../a.c -o b.o -MJ x.json' > r; $F clang-19 @r",
        "$F gfortran -c ../local/m.f90",
        "cp ../local/v.s .; $F gcc -c v.s",
    ],
)
def test_a_node_leaves_the_files_that_a_local_compile_does(box, slurm, line):
    need("gfortran", "clang-19")
    box.write("a.c", QUOTED + "\nint f(void) { return N; }\n")

    def files_after(login, *start, env):
        shutil.rmtree(box.path / "out", ignore_errors=True)
        (box.path / "out").mkdir()
        login.run(*start, "sh", "-ec", line, cwd="out", env=env)
        return {path.name: path.read_bytes() for path in box.path.glob("out/*")}

    local = files_after(box, env={})
    assert files_after(slurm, *SALLOC, env=SRUN | {"F": "flagman"}) == local
    assert box.records()[-1]["node"] == "n1" and list(box.tmp.iterdir()) == []


def test_a_node_that_cannot_watch_the_compiler_does_not_compile(box, slurm):
    """No process can have two watchers, so strace has the effect of a ban on ptrace."""
    box.write("a.c")
    env = with_another_view(box)
    box.script("site/flagman", f'exec {need("strace")} -f -o /dev/null {box.executable} "$@"')
    slurm.run(*SALLOC, "flagman", "gcc", "-c", "a.c", env=env)
    assert_it_stayed(box, "cannot use ptrace")
    assert box.exists("a.o")
