"""Times commands in turns, so that a busy machine slows all of them alike."""

import os
import resource
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

Command = Sequence[str | Path]


def seconds_for(command: Command, statuses: Sequence[int] = (0,)) -> float:
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    words, environment = [str(word) for word in command], dict(os.environ)
    start = time.perf_counter()
    status = os.waitpid(os.posix_spawnp(command[0], words, environment, file_actions=silence), 0)[1]
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in statuses:
        raise SystemExit(f"{command[:4]} failed")
    return seconds


def medians(
    commands: Mapping[str, Command], rounds: int, statuses: Sequence[int] = (0,)
) -> dict[str, float]:
    """The first round only warms the caches."""
    times = [
        [seconds_for(command, statuses) for command in commands.values()] for _ in range(rounds + 1)
    ]
    return dict(zip(commands, map(statistics.median, zip(*times[1:]))))


def cpu_seconds_for(command: Command) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds_for(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cpu_medians(commands: Mapping[str, Command], rounds: int) -> dict[str, float]:
    """As `medians`, but of the CPU time of each command and of all that it starts."""
    times = [[cpu_seconds_for(command) for command in commands.values()] for _ in range(rounds + 1)]
    return dict(zip(commands, map(statistics.median, zip(*times[1:]))))


def c_program(name: str, source: str) -> Path:
    subprocess.run(
        ["gcc", "-O2", "-static", "-x", "c", "-", "-o", name], input=source, text=True, check=True
    )
    return Path(name).resolve()


def peak_bytes(command: Command) -> int:
    """A child's peak starts at its parent's size, so the parent has to be a small program."""
    parent = c_program(
        "peak",
        """
        #include <stdio.h>
        #include <sys/resource.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(int argc, char** argv) {
          struct rusage usage;
          if (fork() == 0) return freopen("/dev/null", "w", stdout), execvp(argv[1], argv + 1);
          wait3(0, 0, &usage);
          printf("%ld", usage.ru_maxrss * 1024);
        }
        """,
    )
    return int(subprocess.run([parent, *command], capture_output=True, check=True).stdout)


def report(work: str, ratio: float, goal: str, detail: str) -> None:
    relation, bound = goal.split()
    holds = ratio <= float(bound) if relation == "<=" else ratio >= float(bound)
    print(
        f"{work:58} {ratio:8.3f}  goal {goal:7} {'ok  ' if holds else 'MISS'}  {detail}", flush=True
    )
