"""Runs clang-tidy on every source of the project in a build's compile database."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def options_of(command: str) -> list[str]:
    """Without the precompiled header and the sanitizers, which only get in its way."""
    return [word for word in shlex.split(command) if re.match(r"-[DI]|-std=", word)] + [
        f"-isystem{path}" for path in re.findall(r"-isystem (\S+)", command)
    ]


def check(entry: dict[str, str]) -> str:
    words = ["clang-tidy-19", "--quiet", entry["file"], "--", *options_of(entry["command"])]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    return result.stdout + result.stderr if result.returncode else ""


if __name__ == "__main__":
    build = Path(sys.argv[1]).resolve()
    entries = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in entries if build not in Path(entry["file"]).parents]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        complaints = "".join(pool.map(check, entries))
    print(complaints or f"{len(entries)} sources are tidy")
    sys.exit(bool(complaints))
