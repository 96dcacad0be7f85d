"""A real Slurm of two nodes, which nothing outside the tests can reach.

Its daemons and commands live in namespaces of their own. The network has only loopback, and /run
is empty, so a Slurm or a munged of the machine's own is never met. The first process is this file,
run as a program. It ends when pytest's pipe closes, and the kernel then ends all the others.

There are no control groups and no accounts. Memory is enforced only as often as a job's
--acctg-freq says, and time limits every 30 seconds.
"""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

NODES = ("n1", "n2")
CPUS = 4  # of each node, whatever the machine has
NAMESPACES = ("--net", "--uts", "--mount", "--pid")
PROGRAMS = "munged slurmctld slurmd sbatch unshare nsenter mount ip hostname".split()
PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"

SETTINGS = f"""\
ClusterName=flagman
SlurmctldHost=login(127.0.0.1)
SlurmUser=root
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool-%n
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1000
GresTypes=gpu
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
EnforcePartLimits=ALL
JobRequeue=0
KillWait=2
ReturnToService=2
NodeName=DEFAULT CPUs={CPUS} RealMemory={CPUS * 1000}
NodeName={",".join(NODES)} NodeAddr=127.0.0.1,127.0.0.1 Port=7001,7002
PartitionName=batch Nodes=ALL MaxTime=60 Default=YES
PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF
PartitionName=private Nodes=ALL AllowAccounts=owner
"""


class Unavailable(Exception):
    """Says what the machine lacks."""


class Cluster:
    """The daemons. Their logs are in `directory`."""

    def __init__(self, directory, more_settings=""):
        for program in PROGRAMS:
            if not shutil.which(program, path=PATH):
                raise Unavailable(program)
        unshare = ["unshare", *NAMESPACES, "--mount-proc", "--fork", "--kill-child"]
        if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode != 0:
            raise Unavailable("root's right to make namespaces, for Slurm")
        self.directory = directory
        self.settings = directory / "slurm.conf"
        self.settings.write_text(SETTINGS + more_settings)
        self._process = subprocess.Popen(
            [*unshare, sys.executable, __file__],
            cwd=directory,
            env={"PATH": PATH, "SLURM_CONF": self.settings},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        if not self._process.stdout.readline():
            self.stop()
            raise RuntimeError(f"Slurm did not start; see the logs in {directory}")

    def entrance(self):
        """The words before a command that is to run on the login node."""
        spaces = f"/proc/{self._process.pid}/ns"
        files = ("net", "uts", "mnt", "pid_for_children")
        return ["nsenter", *(f"{name}={spaces}/{file}" for name, file in zip(NAMESPACES, files))]

    def stop(self):
        self._process.communicate(timeout=60)


class Login:
    """A test's place on the login node, with its sandbox's files and environment."""

    def __init__(self, cluster, box):
        self._cluster, self._box = cluster, box
        self._started = []

    def _inside(self, words, cwd):
        variable = f"SLURM_CONF={self._cluster.settings}"
        return [*self._cluster.entrance(), "env", "-C", self._box.path / cwd, variable, *words]

    def run(self, *words, cwd=".", **options):
        """Like Sandbox.run."""
        return self._box.run(*self._inside(words, cwd), **options)

    def start(self, *words, cwd=".", **options):
        """Like Sandbox.start. The program is a child of the result, so signal it with os.killpg."""
        process = self._box.start(*self._inside(words, cwd), start_new_session=True, **options)
        self._started.append(process)
        return process

    def submit(self, script, *options):
        """Returns the id of a batch job, which runs these lines in bash."""
        text = f"#!/bin/bash\n{script}\n"
        return self.run("sbatch", "--parsable", *options, stdin=text).stdout.strip()

    def jobs(self):
        """The ids of the jobs that wait, run or are just ending."""
        return self.run("squeue", "--noheader", "--format=%i").stdout.split()

    def state(self, job):
        """PENDING, RUNNING, COMPLETED, CANCELLED and so on."""
        words = ("--noheader", "--format=%T", "--states=all", f"--jobs={job}")
        return self.run("squeue", *words).stdout.strip()

    def wait(self, job):
        """Returns the file with the job's output, once the job has ended."""
        poll(lambda: job not in self.jobs(), f"the end of job {job}")
        return self._box.path / f"slurm-{job}.out"

    def cancel(self, *jobs):
        self.run("scancel", *jobs)

    def set_down(self, node):
        """To its jobs, the node has failed."""
        self.run("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=test")

    def leave(self):
        """Gives the next test an empty queue and idle nodes."""
        for process in self._started:
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        if jobs := self.jobs():
            self.run("scancel", *jobs, status=None)
        for node in self._nodes("down,drain"):
            self.run("scontrol", "update", f"NodeName={node}", "State=RESUME")
        poll(lambda: not self.jobs() and self._nodes("idle", "--responding") == NODES, "idle nodes")

    def _nodes(self, states, *options):
        words = ("--noheader", "--Node", "--format=%N", "--partition=batch", f"--states={states}")
        return tuple(self.run("sinfo", *words, *options).stdout.split())


def poll(condition, what):
    """Slower than wait_until, since each look is a request to the controller."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)


def serve():
    """The first process of the namespaces."""
    daemons = []

    def launch(host, *words):
        with open(f"{words[0]}-{host}.log", "w", encoding="utf-8") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            named = ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', host, *words]
            daemons.append(subprocess.Popen(named, **streams))

    def await_(condition, what):
        def is_met():
            assert all(daemon.poll() is None for daemon in daemons), "a daemon has ended"
            return condition()

        poll(is_met, what)

    def listens(port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def nodes_are_idle():
        states = subprocess.check_output(["sinfo", "-hN", "-pbatch", "-o%t"], text=True)
        return states.split() == ["idle"] * len(NODES)

    socket.sethostname("login")
    subprocess.check_call("mount -t tmpfs run /run".split())
    subprocess.check_call("ip link set lo up".split())
    # Slurm resolves with AI_ADDRCONFIG, for which 127.0.0.1 does not count as an address.
    subprocess.check_call("ip address add 127.0.0.2/8 dev lo".split())
    for name in ("munge", "state", *(f"spool-{node}" for node in NODES)):
        Path("/run", name).mkdir()
    key = Path("/run/munge/key")
    key.touch(0o600)
    key.write_bytes(os.urandom(64))

    launch("login", "munged", "-Ff", f"--key-file={key}", "--seed-file=/run/munge/seed")
    await_(Path("/run/munge/munge.socket.2").exists, "munged")
    launch("login", "slurmctld", "-D")
    await_(lambda: listens(6817), "slurmctld")
    for node in NODES:
        launch(node, "slurmd", "-D", "-N", node)
    await_(nodes_are_idle, "the nodes")

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Orphans come here, and must not stay zombies.
    print("ready", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    serve()
