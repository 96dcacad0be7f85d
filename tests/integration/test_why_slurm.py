"""flagman why names the failures that a real Slurm can be made to produce."""

import pytest
from harness import need
from processes import wait_until

SLEEPS = "srun sh -c 'touch up$SLURM_PROCID; exec sleep 300'"


def check(box, log, expected_id, *texts):
    """Returns the finding, whose cause or cure has to hold each of the texts."""
    [finding] = box.json("why", log, status=1)["findings"]
    assert finding["id"] == expected_id, box.read(log)
    for text in texts:
        assert text in f"{finding['message']}\n{finding['fix']}", box.read(log)
    return finding


def quoted(finding):
    return "\n".join(finding["failure"]["output"])


def running_job(box, slurm, *options, script=SLEEPS):
    job = slurm.submit(script, "--nodes=2", *options)
    wait_until(lambda: box.exists("up0") and box.exists("up1"))
    return job


def on_login_node(slurm, script):
    slurm.run("bash", "-c", f"exec > log 2>&1\n{script}", status=None)
    return "log"


# Each row: the commands, the id, and what the finding has to say.
COMMANDS = [
    ("sbatch -p gpu --wrap true", "job-refused", "no partition gpu"),
    ("salloc -p gpu true", "job-refused", "no partition gpu"),
    ("srun -p private -A other true", "job-refused", "--account"),
    ("sbatch -N3 --wrap true", "job-refused", "no more nodes"),
    ("srun -n99 true", "job-refused", "--ntasks"),
    ("sbatch --gpus=1 --wrap true", "job-refused", "GPUs often"),
    ("srun --gres=fpga:1 true", "job-refused", "no such resource"),
    ("sbatch --mem=1T --wrap true", "job-refused", "as much memory"),
    ("sbatch --time=61 --wrap true", "job-refused", "--time"),
    ("sbatch --time=soon --wrap true", "job-refused", "understand --time"),
    ("sbatch --gpus-per-rank=1 --wrap true", "job-refused", "understand --gpus-per-rank"),
    ("sbatch --reservation=none --wrap true", "job-refused", "reservation is invalid"),
    ("salloc -n1 srun -n9 true", "step-refused", "More processors"),
    ("salloc -N1 srun -N2 -n2 true", "step-refused", "2 nodes in a job that has 1"),
    ("salloc -n1 srun --gpus=1 true", "step-refused", "for the GPUs too"),
    ("salloc -n1 srun --mem=3G true", "step-refused", "--mem"),
    ("salloc sh -c 'scancel $SLURM_JOB_ID; srun true'", "allocation-ended", "has ended"),
    ("SLURM_JOB_ID=99999 srun true", "allocation-ended", "job 99999"),
    (r"printf '#!/bin/sh\r\ntrue\r\n' > job; sbatch job", "job-script-invalid", "dos2unix"),
    (r"printf '#!/bin/sh\r\n' > app; chmod +x app; srun app", "job-script-invalid", "dos2unix"),
    ("echo true > job; sbatch job", "job-script-invalid", "#!/bin/bash"),
    ("touch job; sbatch job", "job-script-invalid", "empty"),
    ("sbatch job", "job-script-invalid", "cannot open the script job"),
    ("srun solver", "task-not-started", "cannot start solver"),
    ("touch app; srun ./app", "task-not-started", "chmod +x"),
    ("echo true > app; chmod +x app; srun app", "task-not-started", "#!/bin/bash"),
    ("echo '#!/sw/python' > app; chmod +x app; srun app", "task-not-started", "/sw/python"),
    ("srun -o logs/out true", "task-not-started", "stdout"),
    ("srun -w n2 sh -c 'kill -KILL $$'", "task-killed", "SIGKILL ended task 0 on n2"),
    ("srun -w n2 sh -c 'kill -SEGV $$'", "task-killed", "task 0 on n2: Segmentation fault"),
    ("srun -w n2 sh -c 'kill -ILL $$'", "cpu-arch-mismatch", ""),
    ("srun sh -c 'kill -XCPU $$'", "task-killed", "ulimit -t"),
    (
        """srun sh -c 'trap "" TERM; scancel -s TERM $SLURM_JOB_ID.0; sleep 0.5'""",
        "step-cancelled",
        "scancel",
    ),
    ("srun false", "build-failed", ""),
    (
        "sed '$a SlurmctldPort=7003\\nMessageTimeout=1' $SLURM_CONF > slurm.conf\n"
        "SLURM_CONF=slurm.conf sbatch --wrap true",
        "slurm-unreachable",
        "did not answer sbatch",
    ),
]


@pytest.mark.parametrize("script, expected_id, text", COMMANDS)
def test_a_command_that_fails(box, slurm, script, expected_id, text):
    check(box, on_login_node(slurm, script), expected_id, text)


def test_a_job_that_is_cancelled(box, slurm):
    job = running_job(box, slurm)
    slurm.cancel(job)
    finding = check(box, slurm.wait(job), "job-cancelled", f"Job {job} ", "scancel")
    assert f"JOB {job} ON n1 CANCELLED" in quoted(finding)


@pytest.mark.parametrize("command", ["srun", "salloc"])
def test_a_job_that_is_cancelled_in_the_queue(box, slurm, command):
    waiting = slurm.start("sh", "-c", f"{command} --hold true > log 2>&1")
    wait_until(lambda: box.exists("log") and "queued and waiting" in box.read("log"))
    slurm.cancel(*slurm.jobs())
    waiting.wait()
    check(box, "log", "job-cancelled")


def test_a_job_that_is_requeued(box, slurm):
    job = running_job(box, slurm, "--requeue")
    slurm.run("scontrol", "requeuehold", job)
    wait_until(lambda: slurm.state(job) == "PENDING")
    check(box, f"slurm-{job}.out", "job-cancelled", "back into the queue")


def test_a_job_that_is_preempted(box, slurm):
    job = running_job(box, slurm)
    slurm.submit("true", "--partition=urgent", "--nodes=2", "--exclusive")
    check(box, slurm.wait(job), "job-preempted", f"Job {job} ")


def test_the_node_that_is_lost_is_named_and_not_that_of_the_script(box, slurm):
    job = running_job(box, slurm)
    slurm.set_down("n2")
    log = slurm.wait(job)
    finding = check(box, log, "node-lost")
    # srun may be killed before it says which node it was.
    assert ("--exclude=n2" in finding["fix"]) == ("Node failure on n2" in box.read(log))
    assert "n1" not in finding["message"]


def test_a_node_is_lost_while_no_step_runs(box, slurm):
    job = running_job(box, slurm, script="touch up0 up1; sleep 300")
    slurm.set_down("n2")
    check(box, slurm.wait(job), "node-lost", f"A node of job {job} ")


def test_a_task_that_uses_too_much_memory(box, slurm):
    script = "srun bash -c 'text=$(printf %30000000s); sleep 300; :'"
    job = slurm.submit(script, "--mem=20M", "--acctg-freq=task=1")
    check(box, slurm.wait(job), "job-out-of-memory", f"Job {job} ", "--mem")


@pytest.mark.parametrize(
    "ending, expected_id", [("exit 3", "build-failed"), ("kill -SEGV $$", "task-killed")]
)
def test_a_step_that_ends_with_one_task_is_not_called_cancelled(box, slurm, ending, expected_id):
    """Slurm prints "STEP ... CANCELLED" for the other task, unless that ends too soon."""
    box.script(
        "app",
        f"""
        [ $SLURM_PROCID = 0 ] && touch up && exec sleep 300
        until [ -e up ]; do sleep 0.05; done
        {ending}
        """,
    )
    log = slurm.wait(slurm.submit("srun --kill-on-bad-exit app", "--nodes=2"))
    assert "n2: task 1" in quoted(check(box, log, expected_id))


def test_a_rank_that_aborts_is_not_called_cancelled_or_killed(box, slurm):
    box.write(
        "app.c",
        """
        #include <mpi.h>
        #include <unistd.h>
        int main(void) {
          int rank;
          MPI_Init(0, 0);
          MPI_Comm_rank(MPI_COMM_WORLD, &rank);
          return rank == 1 ? MPI_Abort(MPI_COMM_WORLD, 3) : pause();
        }
        """,
    )
    box.run(need("mpicc.mpich"), "app.c", "-o", "app")
    log = slurm.wait(slurm.submit("srun --mpi=pmi2 app", "--ntasks=2"))
    assert "MPI_Abort" in quoted(check(box, log, "build-failed"))


def test_the_programs_own_error_comes_before_the_cancellation(box, slurm):
    box.program("app", "libsolver.so").with_name("lib").joinpath("libsolver.so").unlink()
    job = running_job(box, slurm, script=f"srun app\n{SLEEPS}")
    slurm.cancel(job)
    check(box, slurm.wait(job), "shared-library-missing", "libsolver.so")


def test_healthy_jobs_show_no_failure(box, slurm):
    log = on_login_node(slurm, "salloc -N2 srun -l hostname; sbatch --wrap true")
    assert "1: n2" in box.read(log)
    box.flagman("why", log)


def test_a_job_at_its_time_limit(box, slurm):
    """Slurm looks every 30 seconds. As the last test, this has the least of the first 30 to wait."""
    job = running_job(box, slurm)
    slurm.run("scontrol", "update", f"JobId={job}", "EndTime=now+2")
    check(box, slurm.wait(job), "job-time-limit", f"Job {job} ", "--time")
