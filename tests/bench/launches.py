"""What a launch costs, with a compiler that does nothing and with the real nvcc."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from timing import Command, c_program, medians, peak_bytes, report

# It writes a dependency file, so that flagman has one to add the rule file to.
IDLE_COMPILER = r"""
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char** argv) {
  const char banner[] = "g++ (GCC) 12.2.0\n", rule[] = "a.o : a.cpp a.hpp\n";
  if (argc == 2 && strcmp(argv[1], "--version") == 0) return write(1, banner, sizeof banner - 1) < 0;
  for (int i = 1; i + 1 < argc; ++i)
    if (strcmp(argv[i], "-MF") == 0) return write(creat(argv[i + 1], 0666), rule, sizeof rule - 1) < 0;
}
"""
CONDITIONS = [
    'source = "**/module%d/*.cpp"',
    'flag = "-DFEATURE_%d"',
    'compiler = "gcc", version = ">=%d"',
    'language = "fortran", target = "lib%d"',
    'step = "link", output = "*tool%d"',
]
KOKKOS_WORDS = ["-DKOKKOS_DEPENDENCE", "-arch=sm_90", "--extended-lambda"]


def set_up_project() -> None:
    """A CMake build, with twenty rules of which four match."""
    rules = [
        f'[[rule]]\nid = "rule-{i}"\nwhy = "A reason that is about as long as a real one is."\n'
        f'when = {{ {CONDITIONS[i % 5] % i} }}\ndefine = ["RULE_{i}=1"]\n'
        for i in range(20)
    ]
    Path("flagman.toml").write_text("format = 1\n" + "\n".join(rules))
    Path("build").mkdir()
    Path("build/CMakeCache.txt").write_text(f"CMAKE_HOME_DIRECTORY:INTERNAL={Path.cwd()}\n")
    Path("build/a.cpp").touch()
    os.chdir("build")


def compile_words() -> list[str]:
    """54 words, which follow the compiler."""
    words = [f"-DOPTION_{i}=1" for i in range(17)] + ["-DFEATURE_1"]
    words += [f"-I/project/packages/part{i}/src" for i in range(20)]
    words += "-O3 -DNDEBUG -std=c++17 -fPIC -Wall -Wextra -g -MD -MT a.o -MF a.o.d -o a.o -c a.cpp".split()
    return words


def through_kokkos(place: Path, compiler: str | Path, words: list[str]) -> Command:
    """As Kokkos's CMake files call the two scripts in `place`."""
    return [place / "kokkos_launch_compiler", place / "nvcc_wrapper", compiler, compiler, *words]


def metadata_calls(command: Command) -> int:
    """The system calls that name a file, in the command and in all that it starts."""
    subprocess.run(["strace", "-f", "-o", "calls", "-e", "trace=%file", *command], check=True)
    by_name = r'^\d+ +\w+\((?:\w+, )?"(?!"|/proc)'
    return len(re.findall(by_name, Path("calls").read_text(), re.MULTILINE))


def measure_against_ccache(bare: Command, launched: Command) -> None:
    """A ccache that is switched off is what users already accept in front of every compile."""
    ccache = shutil.which("ccache")
    if not ccache or not shutil.which("strace"):
        print("The cost of a compile's launch is left out: it needs ccache and strace on PATH.")
        return
    commands: dict[str, Command] = {"bare": bare, "flagman": launched, "ccache": [ccache, *bare]}
    os.environ["CCACHE_DISABLE"] = "1"
    took = medians(commands, 1000)
    calls = {name: metadata_calls(command) for name, command in commands.items()}
    del os.environ["CCACHE_DISABLE"]
    ours, theirs = (1000 * (took[name] - took["bare"]) for name in ("flagman", "ccache"))
    report(
        "Time added to a compile, over a switched-off ccache's",
        ours / theirs,
        "<= 1",
        f"{ours:.2f} ms and {theirs:.2f} ms",
    )
    ours, theirs = (calls[name] - calls["bare"] for name in ("flagman", "ccache"))
    report(
        "Metadata calls added, over that ccache's", ours / theirs, "<= 1", f"{ours} and {theirs}"
    )


def measure_launches(prefix: Path, scripts: Path | None) -> None:
    set_up_project()
    Path("bin").mkdir()
    compiler = c_program("bin/g++", IDLE_COMPILER)
    nvcc = c_program("bin/nvcc", IDLE_COMPILER)
    flagman, words = prefix / "bin/flagman", compile_words()

    launched: Command = [flagman, compiler, *words]
    measure_against_ccache([compiler, *words], launched)
    report("Launcher's peak memory, in MB", peak_bytes(launched) / 1e6, "<= 8", "")

    if not scripts:
        print("The comparison with Kokkos's scripts is left out: it needs --scripts.")
        return
    words += KOKKOS_WORDS
    commands: dict[str, Command] = {"bare": [nvcc, *words]}
    for name, place in (("flagman", prefix / "libexec/flagman"), ("scripts", scripts)):
        commands[name] = through_kokkos(place, compiler, words)
    search_path = os.environ["PATH"]
    os.environ["PATH"] = f"{nvcc.parent}:{search_path}"
    took = medians(commands, 60)
    os.environ["PATH"] = search_path
    theirs, ours = (1000 * (took[name] - took["bare"]) for name in ("scripts", "flagman"))
    report(
        "Time that Kokkos's scripts add, over flagman's in their place",
        theirs / ours,
        ">= 100",
        f"{theirs:.0f} ms and {ours:.2f} ms",
    )


def measure_replay(prefix: Path, scripts: Path | None, database: Path, rounds: int) -> None:
    """nvcc alone is given the command that flagman would give it."""
    Path(".flagman").mkdir(exist_ok=True)
    total = dict.fromkeys(["nvcc", "flagman", "scripts"], 0.0)
    entries = [
        entry for entry in json.loads(database.read_text()) if "-DKOKKOS_DEPENDENCE" in str(entry)
    ]
    for entry in entries:
        compiler, *words = entry.get("arguments") or shlex.split(entry["command"])
        words[words.index("-o") + 1] = "a.o"
        words += ["-MD", "-MT", "a.o", "-MF", "a.o.d"]
        places = {"flagman": prefix / "libexec/flagman"} | ({"scripts": scripts} if scripts else {})
        commands: dict[str, Command] = {
            name: through_kokkos(place, compiler, words) for name, place in places.items()
        }
        shown = subprocess.run(
            [*commands["flagman"], "--show"], capture_output=True, text=True, check=True
        )
        commands["nvcc"] = shlex.split(shown.stdout)
        for name, seconds in medians(commands, rounds).items():
            total[name] += seconds
    detail = ", ".join(f"{name} {seconds:.1f} s" for name, seconds in total.items() if seconds)
    report(
        f"Replay of {len(entries)} compiles, over nvcc alone",
        total["flagman"] / total["nvcc"],
        "<= 1.01",
        detail,
    )
