"""Measures flagman side by side with what it replaces, and prints each ratio with its goal."""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import launches
import readers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the flagman install, or build tree, to measure")
    parser.add_argument("--scripts", type=Path, help="the directory of Kokkos's own two scripts")
    parser.add_argument("--database", type=Path, help="a compile database of Kokkos's CUDA library")
    parser.add_argument(
        "--only", choices=["launch", "replay", "read"], help="measure one group of rows"
    )
    arguments = parser.parse_args()
    prefix = arguments.prefix.resolve()
    scripts = arguments.scripts and arguments.scripts.resolve()
    database = arguments.database and arguments.database.resolve()

    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        os.environ.update(HOME=directory)
        if arguments.only in (None, "launch"):
            launches.measure_launches(prefix, scripts)
        if arguments.only in (None, "replay"):
            if database and shutil.which("nvcc"):
                launches.measure_replay(prefix, scripts, database)
            else:
                print("The replay is left out: it needs --database, and that build's nvcc on PATH.")
        if arguments.only in (None, "read"):
            readers.measure_readers(prefix)


if __name__ == "__main__":
    main()
