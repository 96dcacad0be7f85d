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


def measure_readers(prefix: Path) -> None:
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
