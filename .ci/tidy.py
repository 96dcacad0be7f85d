"""Runs clang-tidy on every source of the project in a build's compile database.

Most of its time goes into the system's headers, so a folder's sources are checked several at a time,
through one file that includes them all.
"""

import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Entry = dict[str, str]
CONFIG = Path(__file__).resolve().parents[1] / ".clang-tidy"
BATCH = 8


def options_of(command: str) -> list[str]:
    """Without the precompiled header and the sanitizers, which only get in its way."""
    return [word for word in shlex.split(command) if re.match(r"-[DI]|-std=", word)] + [
        f"-isystem{path}" for path in re.findall(r"-isystem (\S+)", command)
    ]


def check(batch: list[Entry]) -> str:
    options = options_of(batch[0]["command"])
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{entry["file"]}"\n' for entry in batch)
        joined.flush()
        # Two sources may each have a helper of one name. The compiler tells that much sooner.
        compiler = ["clang++-19", "-fsyntax-only", "-w", "-ferror-limit=1", *options, joined.name]
        if len(batch) > 1 and subprocess.run(compiler, capture_output=True, check=False).returncode:
            return check(batch[: len(batch) // 2]) + check(batch[len(batch) // 2 :])
        words = ["clang-tidy-19", "--quiet", f"--config-file={CONFIG}", joined.name, "--", *options]
        result = subprocess.run(words, capture_output=True, text=True, check=False)
    return result.stdout + result.stderr if result.returncode else ""


def batches_of(entries: list[Entry]) -> list[list[Entry]]:
    def kind(entry: Entry) -> tuple[Path, list[str]]:
        return Path(entry["file"]).parent, options_of(entry["command"])

    alike = [list(group) for _, group in itertools.groupby(sorted(entries, key=kind), kind)]
    return [
        group[start : start + BATCH] for group in alike for start in range(0, len(group), BATCH)
    ]


if __name__ == "__main__":
    build = Path(sys.argv[1]).resolve()
    entries = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in entries if build not in Path(entry["file"]).parents]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        complaints = "".join(pool.map(check, batches_of(entries)))
    print(complaints or f"{len(entries)} sources are tidy")
    sys.exit(bool(complaints))
