"""chain = ["srun"] on a real Slurm of two nodes."""

import fcntl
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
    expected = (["n1"], "\nn1\n") if ending == "exit 0" else ([None], "\nn1\n\n")
    assert (nodes(box), box.read("ran")) == expected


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


@pytest.mark.parametrize("trouble", ["kill $$", "exit 143", "ulimit -v 20000"])
def test_a_compile_that_fails_only_on_a_node_costs_one_more(box, slurm, trouble):
    compiler(box, f'[ -z "$node" ] || {trouble}')
    assert slurm.run(*SALLOC, "flagman", "bin/gcc", "-c", "a.c", env=SRUN).stderr == ""
    assert box.read("ran") == "n1\n\n" and "it failed on n1" in last_notes(box)


def test_overlap_uses_a_steps_cores_whatever_jobserver_the_host_has(box, slurm):
    box.write("k.cu", "__global__ void k(int* p) { *p = 1; }\n")
    box.write("Makefile", f"k.o:\n\t@flagman {need('nvcc')} -arch=sm_80 -c k.cu\n".encode())
    env = {"FLAGMAN_CHAIN": "srun,-c2", "FLAGMAN_SPEED": "overlap", "FLAGMAN_CORES": "64"}
    slurm.run(*SALLOC, "make", "-j8", env=env)
    assert nodes(box) == ["n1"] and "side by side" in last_notes(box)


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


def closed_gate(box):
    """Compiles wait until the result is closed. A file that appeared would void their objects."""
    compiler(box, 'echo "$*" >> order; flock --shared gate true')
    gate = open(box.path / "gate", "wb")
    fcntl.flock(gate, fcntl.LOCK_EX)
    return gate


def test_compiles_get_their_steps_in_the_order_that_they_came(box, slurm):
    recipe = "until [ -e $@.go ]; do sleep 0.02; done; flagman bin/gcc -c a.c -o $@"
    box.write("Makefile", f"%.o:\n\t@{recipe}\n".encode())
    objects = [f"{number}.o" for number in (3, 0, 5, 1, 4, 2)]
    queue = box.write(box.home / "ledger-steps")
    with closed_gate(box):
        build = slurm.start(*SALLOC, "make", "-j6", *objects, env=SRUN | {"FLAGMAN_STEPS": "1"})
        for earlier, name in enumerate(objects):
            box.write(f"{name}.go")
            poll(lambda: queue.read_bytes().count(b".") > earlier, "the time on its ticket")
    assert build.wait() == 0 and re.findall(r"\d\.o", box.read("order")) == objects


def test_only_a_few_compiles_at_a_time_ask_for_room(box, slurm):
    makefile(box, 20)
    box.script("site/srun", 'echo "$FLAGMAN_HANDOVER" >> asked; exec srun "$@"')
    box.script("site/squeue", 'exec squeue "$@"')
    box.write("asked")
    with closed_gate(box):
        build = slurm.start("salloc", "-n2", "make", "-j20", env={"FLAGMAN_CHAIN": "site/srun"})
        poll(lambda: box.read("asked").count("\n") > 34, "several rounds of requests")
        assert len(set(re.findall(r'"(\d+)\.o"', box.read("asked")))) == 2 + 8
    assert build.wait() == 0 and nodes(box) == ["n1"] * 20


def test_a_suspended_build_holds_up_no_other(box, slurm):
    compiler(box, 'case "$*" in *0.o*) exec sleep 600; esac')
    makefile(box, 2)
    one_step = {"FLAGMAN_STEPS": "1"}
    first = slurm.start("make", "0.o", env=allocate(slurm, "-n1") | one_step)
    poll(lambda: box.exists("ran"), "the first build's step")
    os.killpg(first.pid, signal.SIGSTOP)
    slurm.run("salloc", "-n1", "make", "1.o", env=SRUN | one_step)
    assert nodes(box) in (["n1"], ["n2"])
    os.killpg(first.pid, signal.SIGCONT)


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
    compiler(box, "exec sleep 600")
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
