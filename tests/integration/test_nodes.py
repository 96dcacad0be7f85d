"""chain = ["srun"] on a real Slurm of two nodes."""

import os
import re
import shutil
import signal

import pytest
from harness import need
from processes import processes_in
from slurm import Cluster, Login, poll

SRUN = {"FLAGMAN_CHAIN": "srun"}
SALLOC = ["salloc", "--quiet", "-N2", "-n8"]


@pytest.fixture(autouse=True)
def project(box):
    box.start_recording()
    box.write("a.c", "int f(void) { return 1; }\n")
    box.env["FLAGMAN_MEMORY_LEDGER"] = str(box.home / "ledger")


def compiler(box, before):
    """A gcc that first runs these lines. $node is empty on the build's host."""
    return box.script(
        "bin/gcc",
        f'node=$SLURMD_NODENAME\ncase "$*" in *-c*) echo "$node" >> ran\n{before}\nesac\n'
        f'exec {need("gcc")} "$@"',
    )


def makefile(box, count, command="bin/gcc"):
    objects = " ".join(f"{number}.o" for number in range(count))
    box.write(
        "Makefile",
        f".PHONY: all\nall: {objects}\n%.o:\n\t@flagman {command} -c a.c -o $@\n".encode(),
    )


def nodes(box, build="."):
    return [record.get("node") for record in box.records(build)]


def last_notes(box):
    return " ".join(box.records()[-1].get("notes", []))


def test_a_build_of_four_languages_uses_both_nodes_and_makes_a_local_builds_objects(box, slurm):
    need("nvcc", "gfortran")
    box.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.19)
        project(four C CXX CUDA Fortran)
        file(GLOB sources *.c *.cpp *.cu *.f90)
        add_executable(four ${sources})
        set_target_properties(four PROPERTIES CUDA_ARCHITECTURES 80)
        target_compile_options(four PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--keep>)
        """,
    )
    for number in range(6):
        box.write(f"b{number}.cpp", f"#include <map>\nstd::map<int, int> table{number};\n")
    box.write("k.cu", "__global__ void k(int* p) { *p = 1; }\n")
    box.write("m.f90", "module m\ninteger, parameter :: n = 3\nend\n")
    box.write("u.f90", "function u() bind(c)\nuse m\ninteger :: u\nu = n\nend\n")
    box.write("main.c", "int u(void);\nint main(void) { return u(); }\n")
    box.cmake()

    def objects():
        return {path.name: path.read_bytes() for path in box.path.glob("build/*/four.dir/*.o")}

    slurm.run(*SALLOC, "ninja", "-C", "build", "-j12", env=SRUN)
    spread = objects()
    records = box.records("build")
    compiles = [record for record in records if record["step"] == "compile"]
    assert {record.get("node") for record in compiles} == {"n1", "n2"}
    assert {record["language"] for record in compiles} == {"c", "c++", "cuda", "fortran"}
    assert all("node" not in record for record in records if record["step"] != "compile")
    box.run("build/four", status=3)
    box.run("ninja", "-C", "build", "clean")
    box.build()
    assert objects() == spread and len(spread) == 11


@pytest.mark.parametrize("ending", ["exit 0", "exit 7", "kill -SEGV $$"])
@pytest.mark.parametrize("streams", ["", "2>&1"])
def test_output_status_and_signals_are_as_for_a_local_compile(box, slurm, ending, streams):
    compiler(box, f"echo 1; printf '2\\377\\n' >&2; echo \"$@\"; echo 4 >&2; {ending}")
    words = ["sh", "-c", f'"$@" {streams}; echo $?; cat', "sh", "flagman", "bin/gcc"]
    words += ["-c", "a.c", "-I", ":", "-DA={{b}} %j"]
    local = box.run(*words, stdin="input")
    shutil.rmtree(box.path / ".flagman")
    box.start_recording()
    remote = slurm.run(*SALLOC, *words, stdin="input", env=SRUN | {"SLURM_LABELIO": "1"})
    assert (remote.stdout, remote.stderr) == (local.stdout, local.stderr)
    assert nodes(box) == ["n1"] and box.read("ran") == "\nn1\n"


def test_a_terminal_gets_the_compilers_colours(box, slurm):
    box.write("a.c", "#warning look\n")
    line = f'{" ".join(SALLOC)} flagman gcc -c a.c'
    shown = slurm.run(need("script"), "-qec", line, "/dev/null", env=SRUN | {"TERM": "xterm"})
    assert "\x1b[01;35m" in shown.stdout and nodes(box) == ["n1"]


def test_the_record_has_the_compilers_memory_and_the_next_step_asks_for_it(box, slurm):
    compiler(
        box,
        "python3 -c 'import time; held = b\"x\" * (300 << 20); time.sleep(1.1)'",
    )
    box.script("site/srun", 'echo "$@" > asked; exec srun "$@"')
    twice = "for i in 1 2; do flagman bin/gcc -c a.c; done"
    slurm.run(*SALLOC, "sh", "-c", twice, env={"FLAGMAN_CHAIN": "site/srun"})
    assert nodes(box) == ["n1", "n1"] and box.records()[0]["peak_memory"] > 300 << 20
    assert 330 < int(re.search(r"--mem=(\d+)M", box.read("asked"))[1]) < 500


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("flagman gcc -c a.c; flagman gcc -c a.c", "it last took under a second"),
        ("unset SLURM_JOB_ID; flagman gcc -c a.c", "not inside an allocation"),
        ("flagman gcc -x c -c - -o a.o < a.c", "not a regular file"),
        ("FLAGMAN_CHAIN=distcc,srun DISTCC_HOSTS=localhost flagman gcc -c a.c", "only ccache"),
        ("srun sh -c '[ $SLURM_PROCID != 0 ] || flagman gcc -c a.c'", "Slurm starts no step"),
        ("TMPDIR=/missing flagman gcc -c a.c", "cannot create"),
        ("flagman gcc -shared a.c -o a.so", ""),
    ],
)
def test_what_would_gain_nothing_stays_on_the_host(box, slurm, line, reason):
    slurm.run(*SALLOC, "sh", "-c", line, env=SRUN)
    assert nodes(box)[-1] is None and reason in last_notes(box)


def test_a_configure_check_stays_on_the_host(box, slurm):
    compiler(box, "")
    box.write("conftest.c")
    slurm.run(*SALLOC, "flagman", "bin/gcc", "-c", "conftest.c", env=SRUN)
    assert box.read("ran") == "\n"


@pytest.mark.parametrize("chain", ["ccache,srun", "srun,ccache"])
def test_behind_ccache_only_a_miss_is_a_step(box, slurm, chain):
    need("ccache")
    line = (
        "flagman gcc -c a.c; mv a.o miss.o; flagman gcc -c a.c; srun -N1 -n1 printenv SLURM_STEP_ID"
    )
    result = slurm.run(*SALLOC, "sh", "-c", line, env={"FLAGMAN_CHAIN": chain})
    assert result.stdout == "1\n"
    assert nodes(box) == ["n1", None] and box.read("a.o") == box.read("miss.o")


def test_behind_an_mpi_wrapper_the_compile_still_leaves_the_host(box, slurm):
    env = SRUN | {"OMPI_CC": box.prefix / "bin/flagman-cc"}
    slurm.run(*SALLOC, "flagman", need("mpicc.openmpi"), "-c", "a.c", env=env)
    assert nodes(box) == ["n1"]


def on_a_node_with_its_own(box, directory):
    """Variables that give each step a mount namespace, in which own/ hides the directory."""
    os.utime(box.write("own/h.h", "#define N 2\n").parent, (1e9, 1e9))
    hide = f'mount --bind own {directory} && exec "$@"'
    box.script("site/flagman", f"exec unshare -m sh -c '{hide}' sh {box.executable} \"$@\"")
    box.script(
        "site/srun",
        f'for word; do shift; set -- "$@" "$(echo "$word" | sed s,^/.*/flagman$,site/flagman,)"; done\n'
        'exec srun "$@"',
    )
    return {"FLAGMAN_CHAIN": "site/srun"}


@pytest.mark.parametrize(
    ("own", "options", "line", "reason"),
    [
        ("bin", "-MD", "#define N 1", "has another compiler"),
        ("out", "-MD", "#define N 1", "/out"),
        (
            "local",
            "-MD -Ilocal",
            "#if __has_include(<only.h>)\n#define N 1\n#else\n#define N 2\n#endif",
            "/local",
        ),
        ("local", "-MD", '#include "local/h.h"', "local/h.h"),
        ("local", "", '#include "local/h.h"', "local/h.h"),
        ("local", "", '#define H "local/h.h"\n#include H', "local/h.h"),
        ("local", "-MMD -isystem .", "#include <local/h.h>", "local/h.h"),
        ("local", "-Wp,-MMD,out/a.d -isystem .", "#include <local/h.h>", "local/h.h"),
        ("local", "-include local/h.h", "", "local/h.h"),
        ("local", "-fopt-info-all=local/new.txt", "#define N 1", "/local"),
        ("local", "-MD", '#define N 1\nasm(".data\\n.incbin \\"local/h.h\\"\\n.text");', ".incbin"),
    ],
)
def test_a_node_that_sees_other_files_does_not_make_the_object(
    box, slurm, own, options, line, reason
):
    compiler(box, "")
    box.write("a.c", line + "\nint main(void) { return N; }\n")
    box.write("local/h.h", "#define N 1\n")
    box.write("local/only.h")
    box.write("out/empty")
    box.script("own/gcc", 'exec gcc -DOTHER "$@"')
    words = ["flagman", "bin/gcc", *options.split(), "-c", "a.c", "-o", "out/a.o"]
    slurm.run(*SALLOC, *words, env=on_a_node_with_its_own(box, own))
    assert nodes(box) == [None] and reason in last_notes(box)
    box.run("gcc", "out/a.o")
    box.run("./a.out", status=1)


@pytest.mark.parametrize(
    ("command", "condition"),
    [
        ("clang++-19 -c a.cpp", "1"),
        ("nvcc -c a.cu", "defined __CUDA_ARCH__"),
        ("nvcc --generate-nonsystem-dependencies-with-compile -c a.cu", "defined __CUDA_ARCH__"),
        ("hipcc --offload-arch=gfx90a -MD -c a.hip", "defined __HIP_DEVICE_COMPILE__"),
    ],
)
def test_the_headers_of_every_pass_are_compared(box, slurm, command, condition):
    program, *words = command.split()
    box.write("größe/h.h", "#define N 1\n")
    box.write(words[-1], f"#if {condition}\n#include <größe/h.h>\n#endif\n")
    words = ["flagman", need(program), "-isystem", ".", *words]
    slurm.run(*SALLOC, *words, "-o", "other.o", env=on_a_node_with_its_own(box, "größe"))
    assert nodes(box) == [None] and "größe/h.h" in last_notes(box)
    shutil.rmtree(box.path / ".flagman")
    box.start_recording()
    slurm.run(*SALLOC, *words, "-o", "same.o", env=SRUN)
    assert nodes(box) == ["n1"]


def test_fortran_that_includes_by_a_macro_stays_on_the_host(box, slurm):
    box.write("body.h", "end\n")
    box.write("p.F90", '#define BODY "body.h"\n#include BODY\n')
    slurm.run(*SALLOC, "flagman", need("gfortran"), "-c", "p.F90", env=SRUN)
    assert nodes(box) == [None] and "a macro names a file" in last_notes(box)


def test_a_lost_node_costs_one_more_compile(box, slurm):
    compiler(box, '[ "$node" != n2 ] || [ -e lost ] || { touch lost; sleep 600; }')
    makefile(box, 16)
    build = slurm.start(*SALLOC, "--no-kill", "make", "-j8", env=SRUN)
    poll(lambda: box.exists("lost"), "a compile on n2")
    slurm.set_down("n2")
    assert build.wait() == 0
    assert len({path.read_bytes() for path in box.path.glob("*.o")}) == 1
    assert len(nodes(box)) == 16 and None in nodes(box) and "n1" in nodes(box)
    assert len(box.read("ran").splitlines()) <= 16 + nodes(box).count(None)


def test_when_the_allocation_ends_the_host_runs_no_more_compiles_than_it_has_cores(box, slurm):
    wait = "{ touch started; exec sleep 600; }"
    compiler(box, f'[ -z "$node" ] || {wait}\nmkdir busy || exit 9; sleep 0.1; rmdir busy')
    makefile(box, 12)
    build = slurm.start(*SALLOC, "make", "-j12", env=SRUN | {"FLAGMAN_CORES": "1"})
    poll(lambda: box.exists("started"), "a step")
    slurm.cancel(*slurm.jobs())
    poll(lambda: len(list(box.path.glob("*.o"))) == 12 or build.poll(), "the objects")
    build.wait()
    assert nodes(box) == [None] * 12 and not any(r["exit_status"] for r in box.records())


def test_a_step_waits_for_as_long_as_others_of_the_build_hold_the_cores(box, slurm):
    compiler(box, "[ -e slept ] || { touch slept; sleep 10; }")
    makefile(box, 2)
    box.script("site/srun", 'echo >> asked; exec srun "$@"')
    box.script("site/squeue", 'exec squeue "$@"')
    slurm.run("salloc", "-n1", "make", "-j2", env={"FLAGMAN_CHAIN": "site/srun"})
    assert nodes(box) == ["n1", "n1"]
    # No srun asks twice, since a signal at that moment would leave a step behind.
    assert box.read("asked").count("\n") > 3


def test_no_more_steps_exist_at_a_time_than_are_allowed(box, slurm):
    compiler(box, "mkdir busy || exit 9; sleep 0.1; rmdir busy")
    makefile(box, 4)
    slurm.run(*SALLOC, "make", "-j4", env=SRUN | {"FLAGMAN_STEPS": "1"})
    assert len(nodes(box)) == 4 and None not in nodes(box)


def test_a_build_keeps_clear_of_max_step_count_and_outlasts_it(box, slurm, tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("slurm"), "MaxStepCount=10\n")
    try:
        makefile(box, 12, "gcc")
        login = Login(cluster, box)
        builds = "make -j2 0.o 1.o 2.o && for i in $(seq 3 11); do make -s $i.o; done"
        result = login.run(*SALLOC, "sh", "-c", builds + " && srun -N1 -n1 echo room", env=SRUN)
        assert result.stdout == "room\n" and "MaxStepCount of 10" in last_notes(box)
        spent = "while srun -N1 -n1 true; do :; done; make 12.o"
        login.run(*SALLOC, "sh", "-c", spent, env=SRUN)
    finally:
        cluster.stop()
    assert "Step limit reached" in last_notes(box) and len(list(box.path.glob("*.o"))) == 13


def allocate(slurm, *options):
    """The variables of a build in a new allocation, which outlasts it."""
    granted = slurm.run("salloc", "--no-shell", *options).stderr
    return SRUN | {"SLURM_JOB_ID": granted.split("allocation ")[1].split()[0]}


def await_the_end(box, slurm):
    poll(lambda: processes_in(box.path) == [], "the end of every process")
    poll(lambda: slurm.run("squeue", "--noheader", "--steps").stdout == "", "the end of the steps")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_ctrl_c_leaves_no_step(box, slurm, number):
    compiler(box, "sleep 600")
    makefile(box, 12)
    job = allocate(slurm, "-N2", "-n8")
    build = slurm.start("make", "-j12", env=job)
    poll(lambda: processes_in(box.path).count("sleep") == 8, "eight steps")
    os.killpg(build.pid, number)
    await_the_end(box, slurm)
    assert slurm.jobs() == [job["SLURM_JOB_ID"]] and "" not in box.read("ran").splitlines()
    assert list(box.tmp.iterdir()) == []


def test_ctrl_c_leaves_no_step_that_has_been_granted_and_is_slow_to_start(box, slurm):
    compiler(box, "sleep 600")
    box.script("prolog", "trap '' INT TERM; touch granted; sleep 600")
    env = allocate(slurm, "-n1") | {"FLAGMAN_CHAIN": f"srun,--prolog={box.path}/prolog"}
    launch = slurm.start("flagman", "bin/gcc", "-c", "a.c", env=env)
    poll(lambda: box.exists("granted"), "srun's prolog")
    os.killpg(launch.pid, signal.SIGINT)
    await_the_end(box, slurm)
    assert slurm.run("srun", "--immediate=20", "echo", "room", env=env).stdout == "room\n"


@pytest.mark.parametrize(("request_", "share"), [("--mem-per-cpu=250", 450), ("--mem=1000", 900)])
def test_the_budget_follows_the_jobs_memory(box, slurm, request_, share):
    slurm.wait(slurm.submit("FLAGMAN_MEMORY=auto flagman gcc -c a.c", "-c2", request_))
    assert f"share of {share} MiB" in last_notes(box)


def test_flux_gets_one_job_for_each_compile_and_is_told_to_cancel_it(box):
    """The stand-in follows flux-run(1), which leaves its job running when it is stopped."""
    box.script(
        "bin/flux",
        """
        echo "$@" >> asked
        [ "$1" = run ] || exit 0
        shift; while [ "${1#-}" != "$1" ]; do shift; done
        umask 0; exec "$@"
        """,
    )
    env = {"FLAGMAN_CHAIN": "bin/flux", "FLUX_URI": "local:///none"}
    box.run("sh", "-c", "umask 077; flagman gcc -c a.c", env=env)
    assert (box.path / "a.o").stat().st_mode & 0o777 == 0o600
    assert nodes(box) == ["testhost"] and box.read("asked").startswith("run -n1 --job-name=")
    compiler(box, "sleep 600")
    with box.start("flagman", "bin/gcc", "-c", "a.c", "-o", "b.o", env=env) as launch:
        poll(lambda: box.exists("ran"), "the compile")
        launch.terminate()
        assert launch.wait() == -signal.SIGTERM
    name = box.read("asked").split("--job-name=")[2].split()[0]
    assert box.read("asked").endswith(f"pkill name:^{name}$\n")
