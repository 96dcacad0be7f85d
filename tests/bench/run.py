"""Measures flagman side by side with what it replaces, and prints each ratio with its goal."""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import diagnosis
import freshness
import launches
import readers
import stamps
import switches

GROUPS = [
    "launch",
    "stale",
    "stamp",
    "replay",
    "read",
    "why",
    "overlap",
    "longest",
    "step",
    "host-only",
    "memory",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the flagman install, or build tree, to measure")
    parser.add_argument("--scripts", type=Path, help="the directory of Kokkos's own two scripts")
    parser.add_argument("--database", type=Path, help="the compile database of a CUDA build")
    parser.add_argument("--longest", help="the name of that build's longest source")
    parser.add_argument("--kokkos", type=Path, help="an install of Kokkos with its CUDA backend")
    parser.add_argument("--earlier", type=Path, help="an install of release 1.0.0, for why")
    parser.add_argument("--rounds", type=int, default=5, help="for the rows that run nvcc")
    parser.add_argument(
        "--only", choices=GROUPS, action="append", help="measure this group of rows"
    )
    arguments = parser.parse_args()
    prefix = arguments.prefix.resolve()
    scripts = arguments.scripts and arguments.scripts.resolve()
    database = arguments.database and arguments.database.resolve()
    kokkos = arguments.kokkos and arguments.kokkos.resolve()
    earlier = arguments.earlier and arguments.earlier.resolve()

    def measure(group: str) -> None:
        switch = {"overlap": switches.measure_overlap, "host-only": switches.measure_host_only}
        if group == "launch":
            launches.measure_launches(prefix, scripts)
        elif group == "stale":
            freshness.measure_freshness(prefix)
        elif group == "stamp":
            stamps.measure_stamps(prefix)
        elif group == "replay" and database and shutil.which("nvcc"):
            launches.measure_replay(prefix, scripts, database, arguments.rounds)
        elif group == "replay":
            print("The replay is left out: it needs --database, and that build's nvcc on PATH.")
        elif group == "read":
            readers.measure_readers(prefix)
        elif group == "why":
            diagnosis.measure_diagnosis(prefix, earlier)
        elif group == "longest" and database and arguments.longest:
            switches.measure_longest(prefix, database, arguments.longest, arguments.rounds)
        elif group == "longest":
            print("The longest file is left out: it needs --database and --longest.")
        elif group == "step" and "SLURM_JOB_ID" in os.environ:
            switches.measure_step(prefix)
        elif group == "step":
            print("The cost of a step is left out: it needs a Slurm allocation.")
        elif group == "memory":
            switches.measure_budget(prefix)
        elif not shutil.which("nvcc"):
            print(f"The rows for {group} are left out: they need nvcc on PATH.")
        else:
            switch[group](prefix, kokkos, arguments.rounds)
            if not kokkos:
                print(f"The Kokkos row for {group} is left out: it needs --kokkos.")

    for group in GROUPS:
        if group in (arguments.only or GROUPS):
            # In a shared directory, one group's rule file would apply to the next.
            with tempfile.TemporaryDirectory() as directory:
                os.chdir(directory)
                os.environ.update(HOME=directory)
                measure(group)


if __name__ == "__main__":
    main()
