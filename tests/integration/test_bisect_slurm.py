"""Searches whose tests run on a real Slurm, which refuses, cancels and loses some of them."""

import json
import os
import signal
import subprocess

import pytest
from bisecting import OVERFLOW, PUNNING, cmake_project, cures, make_project, write_sources
from processes import wait_until
from slurm import poll

CURE = {"f01.c": ["-fwrapv"]}
QUICKLY = ["--try=-fwrapv", "--confirm=2", "--format=json"]
# The first run that passes stalls, and names its job and its node.
CHECK = """\
    "$@" || exit
    mkdir $TMPDIR/first 2> /dev/null || exit 0
    echo $SLURM_JOB_ID $SLURMD_NODENAME > $TMPDIR/draft && mv $TMPDIR/draft $TMPDIR/stalled
    sleep 600
    """
WAYS = {
    "submit": ["--submit=sbatch", "--program=app", "--parallel=4", "--test=./check {program}"],
    "submit and srun": ["--submit=sbatch --parsable --export=TMPDIR", "--test=srun ./check ./app"],
    "sbatch": ["--test=sbatch --wait -Q --output=/dev/null check ./app"],
    "srun": ["--test=timeout 300 srun ./check ./app 2> /dev/null"],
}


@pytest.fixture
def project(box):
    make_project(box, {1: OVERFLOW}, count=2)
    box.script("check", CHECK)
    return box


def start_search(box, slurm, *options, before=()):
    words = [*before, box.executable, "bisect", ".", *QUICKLY, *options]
    return slurm.start(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def stalled_job(box):
    wait_until((box.tmp / "stalled").exists)
    return (box.tmp / "stalled").read_text().split()


def assert_cured(slurm, search):
    out, said = search.communicate(timeout=200)
    assert search.returncode == 0 and cures(json.loads(out)) == CURE, said
    poll(lambda: not slurm.jobs(), "an empty queue")
    return said


def test_one_file_of_64_in_a_shared_library_takes_at_most_6_rounds(box, slurm):
    write_sources(box, 63, {41: PUNNING})
    lines = """
        add_compile_options(-O2)
        file(GLOB parts f*.c)
        add_library(parts SHARED ${parts})
        add_executable(app main.c)
        target_link_libraries(app parts)
        """
    cmake_project(box, lines)
    words = ["bisect", "build", "--program=build/app", "--test=srun {program}", "--format=json"]
    result = slurm.run(box.executable, *words, "--parallel=16", "--submit=sbatch --export=NONE")
    report = json.loads(result.stdout)
    assert cures(report) == {"f41.c": ["-fno-strict-aliasing"]} and report["rounds"] <= 6
    assert slurm.jobs() == [] and not list(box.path.glob("slurm-*"))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("mishap", ["cancel", "node down"])
def test_a_lost_run_is_made_again(project, slurm, way, mishap):
    search = start_search(project, slurm, *WAYS[way])
    job, node = stalled_job(project)
    if mishap == "cancel":
        slurm.cancel(job)
    else:
        slurm.set_down(node)
    assert "no verdict" in assert_cured(slurm, search)


def test_the_time_limit_is_no_verdict(box, slurm):
    """Slurm looks at its limits every 30 seconds, so the ways share one wait."""
    top, searches = box.path, []
    for number, options in enumerate(WAYS.values()):
        box.path, box.tmp = top / str(number), top / f"tmp-{number}"
        box.tmp.mkdir()
        box.env["TMPDIR"] = str(box.tmp)
        make_project(box, {1: OVERFLOW}, count=2)
        box.script("check", CHECK)
        searches.append((start_search(box, slurm, *options), stalled_job(box)[0]))
    for _, job in searches:
        slurm.run("scontrol", "update", f"JobId={job}", "EndTime=now+1")
    for search, _ in searches:
        assert "TIMEOUT" in assert_cured(slurm, search)


@pytest.mark.parametrize("mishap", ["cancel", "node down"])
def test_an_allocation_that_ends_stops_the_search_and_another_goes_on(project, slurm, mishap):
    search = start_search(project, slurm, *WAYS["srun"], before=["salloc", "-Q"])
    job, node = stalled_job(project)
    if mishap == "cancel":
        slurm.cancel(job)
    else:
        slurm.set_down(node)
    out, said = search.communicate(timeout=60)
    assert out == "" and f"job {job}, has ended" in said and "same command again" in said
    again = start_search(project, slurm, *WAYS["srun"], before=["salloc", "-Q"])
    assert "its 2 finished runs" in assert_cured(slurm, again)


def test_a_cancelled_step_is_tried_again_but_a_program_that_ends_its_steps_fails(project, slurm):
    ranks = "[ $SLURM_PROCID = 0 ] && { ./app || sleep 60; } || ./check ./app || kill -SEGV $$"
    test = f"--test=srun -n2 --kill-on-bad-exit sh -c '{ranks}'"
    search = start_search(project, slurm, test, before=["salloc", "-Q", "-n2"])
    job, _ = stalled_job(project)
    step = slurm.run("squeue", "--steps", "--noheader", "--format=%i", f"--jobs={job}").stdout
    slurm.cancel(step.strip())
    assert assert_cured(slurm, search).count("no verdict") == 1


@pytest.mark.parametrize(
    "way, ending",
    [("submit", signal.SIGKILL), *((way, signal.SIGINT) for way in ("submit", "sbatch", "srun"))],
)
def test_an_interrupted_search_leaves_no_job(project, slurm, way, ending):
    bystander = slurm.submit("sleep 600", "--output=/dev/null")
    search = start_search(project, slurm, *WAYS[way])
    job, _ = stalled_job(project)
    os.killpg(search.pid, ending)
    search.communicate(timeout=60)
    if ending == signal.SIGINT:
        poll(lambda: slurm.jobs() == [bystander], "the end of its jobs")
    again = start_search(project, slurm, *WAYS[way])
    out, said = again.communicate(timeout=200)
    assert cures(json.loads(out)) == CURE, said
    poll(lambda: slurm.jobs() == [bystander], f"the end of job {job}")


@pytest.mark.parametrize(
    "options, message",
    [
        (["--test=srun -p absent ./app > /dev/null 2>&1"], "Invalid partition"),
        (["--test=srun --mpi=absent ./app"], "mpi/absent"),
        (["--test=sbatch --wait -N3 --wrap ./app"], "submission failed"),
        (["--test=sbatch --begin=now+600 --wrap ./app"], "give sbatch --wait"),
        (["--test=srun -n99 ./app", "--submit=sbatch"], "Unable to create step"),
        (["--test={program}", "--program=app", "--parallel=4", "--submit=sbatch -N3"], "failed"),
    ],
)
def test_what_slurm_refuses_stops_the_search(project, slurm, options, message):
    result = slurm.run(project.executable, "bisect", ".", *options, status=2)
    assert message in result.stderr.partition("flagman: error")[2] and result.stdout == ""
    poll(lambda: not slurm.jobs(), "an empty queue")


def test_a_limit_on_the_jobs_in_the_queue_only_makes_a_round_longer(project, slurm):
    """That limit needs Slurm's accounts, so a script refuses the jobs."""
    limited = """\
        exec 9> $TMPDIR/lock && flock 9
        [ $(squeue --noheader | wc -l) -lt 2 ] && exec sbatch "$@"
        echo "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy" >&2
        exit 1
        """
    project.script("limited", limited)
    options = ["--submit=./limited", "--program=app", "--parallel=8", "--test={program}"]
    assert "no verdict" in assert_cured(slurm, start_search(project, slurm, *options))


def test_the_timeout_starts_with_the_job(project, slurm):
    hang = "--test=srun sh -c './app || sleep 600'"
    options = [hang, "--timeout=3", "--submit=sbatch", "--confirm=0"]
    slurm.submit("sleep 4", "--nodes=2", "--exclusive", "--output=/dev/null")
    said = assert_cured(slurm, start_search(project, slurm, *options))
    assert "times out" in said and "no verdict" not in said
