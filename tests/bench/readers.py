"""audit, db and diff on a build of 100,000 commands, against Python's reading of the same files."""

import json
import shlex
import sys
from pathlib import Path

from timing import Command, medians, peak_bytes, report

FILES_IN_TARGET = 100
LOAD = "import json, sys\nfor name in sys.argv[1:]: json.load(open(name))"
LOAD_LINES = "import json, sys\nfor name in sys.argv[1:]: [json.loads(line) for line in open(name)]"


def command_for(root: str, number: int) -> list[str]:
    """About 2 KB. As in a real build, the files of one target share their options."""
    target = f"part{number // FILES_IN_TARGET}"
    words = ["/usr/bin/g++", *(f"-D{target.upper()}_OPTION_{i}=1" for i in range(20))]
    words += [f"-I{root}/packages/{target}/src/module{i}" for i in range(32)]
    words += [
        "-O3",
        "-std=c++17",
        "-fPIC",
        "-Wall",
        "-o",
        f"CMakeFiles/{target}.dir/file{number}.cpp.o",
    ]
    return [*words, "-c", f"{root}/packages/{target}/file{number}.cpp"]


def write_input(form: str, root: str, count: int) -> Path:
    path = Path(
        f"{form}{root.replace('/', '-')}-{count}.{'jsonl' if form == 'records' else 'json'}"
    )
    lines = []
    for number in range(count):
        words = command_for(root, number)
        entry: dict[str, object] = {"directory": f"{root}/build", "file": words[-1]}
        if form == "records":
            entry = {
                "format": 1,
                "start": 1.7e9 + number,
                "directory": f"{root}/build",
                "step": "compile",
            }
            entry |= {"output": words[-3], "sources": words[-1:], "asked": words, "language": "c++"}
        else:
            entry[form] = words if form == "arguments" else shlex.join(words)
        lines.append(json.dumps(entry, separators=(",", ":")))
    path.write_text(
        "\n".join(lines) + "\n" if form == "records" else "[" + ",\n".join(lines) + "]\n"
    )
    return path


def measure_distinct_commands(prefix: Path) -> None:
    """No two commands have the same options.

    The audit passes over a macro, an include directory or an unknown option that no rule reads. Any
    other option may matter, so then it judges every command anew.
    """
    unread = "-DFILE_{0}=1 -I/home/a/project/file{0} -ffile-prefix-map=/home/a/file{0}=."
    kinds = {"unread options": (unread, "<= 3"), "-frandom-seed": ("-frandom-seed={0}", "<= 8")}
    path = Path("distinct.json")
    for kind, (own, goal) in kinds.items():
        entries = []
        for number in range(100_000):
            compiler, *words = command_for("/home/a/project", number)
            words = [compiler, *own.format(number).split(), *words]
            entry = {"directory": "/home/a/project/build", "file": words[-1], "arguments": words}
            entries.append(json.dumps(entry))
        path.write_text("[" + ",\n".join(entries) + "]\n")
        audit: Command = [prefix / "bin/flagman", "audit", path]
        took = medians({"audit": audit, "python": [sys.executable, "-c", LOAD, path]}, 3)
        report(
            f"audit, each with its own {kind}: over json.load",
            took["audit"] / took["python"],
            goal,
            f"{took['audit']:.2f} s and {took['python']:.2f} s",
        )
    path.unlink()


def measure_many_sources(prefix: Path) -> None:
    """One command compiles them all, as gfortran -c *.f does."""
    commands: dict[str, Command] = {}
    for count in (10_000, 40_000):
        log = Path(f"{count}.log")
        log.write_text(f"gfortran -O2 -c {' '.join(f'routine{i}.f' for i in range(count))}\n")
        commands[log.stem] = [prefix / "bin/flagman", "diff", log, log]
    small, large = commands.values()
    took = medians(commands, 3)
    work = "diff, 40,000 sources in a command over 10,000:"
    report(f"{work} time", took["40000"] / took["10000"], "<= 6", f"{took['40000']:.2f} s")
    report(f"{work} memory", peak_bytes(large) / peak_bytes(small), "<= 6", "")


def measure_readers(prefix: Path) -> None:
    measure_distinct_commands(prefix)
    measure_many_sources(prefix)
    for form in ("arguments", "command", "records"):
        files = {
            count: [
                write_input(form, root, count) for root in ("/home/a/project", "/scratch/project")
            ]
            for count in (10_000, 100_000)
        }
        for subcommand in ("audit", "db", "diff") if form == "records" else ("audit", "diff"):
            small, large = (inputs[: 2 if subcommand == "diff" else 1] for inputs in files.values())
            flagman: Command = [prefix / "bin/flagman", subcommand]
            python: Command = [sys.executable, "-c", LOAD_LINES if form == "records" else LOAD]
            took = medians(
                {
                    "small": [*flagman, *small],
                    "large": [*flagman, *large],
                    "python": [*python, *large],
                },
                3,
            )
            size = sum(path.stat().st_size for path in large)
            work = f"{subcommand} on {form}:"
            report(
                f"{work} time over json.load's",
                took["large"] / took["python"],
                "<= 2",
                f"{took['large']:.2f} s and {took['python']:.2f} s",
            )
            report(
                f"{work} memory over the input's size",
                peak_bytes([*flagman, *large]) / size,
                "<= 2",
                f"{size / 1e6:.0f} MB of input",
            )
            report(
                f"{work} 100,000 commands over 10,000", took["large"] / took["small"], "<= 12", ""
            )
        for inputs in files.values():
            for path in inputs:
                path.unlink()
