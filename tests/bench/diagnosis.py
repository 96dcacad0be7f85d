"""flagman why on a log of 100 MB, against an audit of it that looks for no failure."""

import re
from pathlib import Path

from timing import Command, medians, report

RULES = Path(__file__).resolve().parents[2] / "rules/failures"
# A verbose build with a warning for each file. Its words are those that signatures look for.
STEP = """\
[ 42%] Building CXX object src/CMakeFiles/part{target}.dir/file{number}.cpp.o
cd /build/src && /usr/bin/g++ {options} -Werror=return-type -o file{number}.o -c /src/file{number}.cpp
In file included from /src/error_handling.hpp:12,
                 from /src/file{number}.cpp:3:
/src/solver.hpp: In instantiation of 'void solve(T) [with T = View<double**, LayoutLeft>]':
/src/solver.hpp:{number}:17: warning: unused variable 'error' [-Wunused-variable]
  212 |   const int error = check("cannot find the undefined reference");
      |             ^~~~~
/src/solver.hpp:80:6: note: declared here
"""
ENDING = "/usr/bin/ld: cannot find -lgeom\nmake: *** [Makefile:12: all] Error 1\n"
FAILING_STEPS = {
    "of one command": "src/a{n}.c:{n}:3: error: 'x{n}' undeclared (first use in this function)\n",
    "each with its step": "[ 42%] Building C object a{n}.c.o\na{n}.c:1:3: error: 'x{n}' undeclared\n"
    "make[2]: *** [build.make:76: a{n}.c.o] Error 1\n",
    "under Ninja": "[1/9] Building C object a{n}.c.o\nFAILED: a{n}.c.o\ngcc -c a{n}.c -o a{n}.c.o\n"
    "a{n}.c:1:3: error: 'x{n}' undeclared\n",
}


def write_log(megabytes: int) -> Path:
    path = Path(f"build-{megabytes}.log")
    options = " ".join(f"-I/src/packages/module{index}" for index in range(12))
    with path.open("w") as log:
        number = 0
        while log.tell() < megabytes * 1_000_000:
            number += 1
            log.write(STEP.format(target=number // 100, number=number, options=options))
        log.write(ENDING)
    return path


def measure_errors(flagman: Path) -> None:
    for name, step in FAILING_STEPS.items():
        logs = {f"errors-{count}.log": count for count in (4_000, 40_000)}
        for log, count in logs.items():
            Path(log).write_text("".join(step.format(n=n) for n in range(count)))
        few, many = medians({log: [flagman, "why", log] for log in logs}, 3, statuses=(1,)).values()
        report(f"why on 40,000 errors over 4,000, {name}", many / few, "<= 12", f"{many:.2f} s")


def measure_diagnosis(prefix: Path, earlier: Path | None = None) -> None:
    """`earlier` is an install of release 1.0.0, which had no diagnosis. Without it, the baseline
    is this flagman with every failure disabled, which still pays for sliding over each line."""
    small, large = write_log(10), write_log(100)
    flagman = prefix / "bin/flagman"
    baseline: Command
    if earlier:
        baseline = [earlier / "bin/flagman", "audit", large]
    else:
        texts = "".join(file.read_text() for file in RULES.glob("*.toml"))
        names = re.findall(r'^\[\[failure\]\]\nid = "(.+)"', texts, re.MULTILINE)
        Path("none.toml").write_text(f"disable = {names}\n")
        baseline = ["env", "FLAGMAN_RULES=none.toml", flagman, "audit", large]
    commands: dict[str, Command] = {
        "small": [flagman, "why", small],
        "large": [flagman, "why", large],
        "audit": baseline,
    }
    took = medians(commands, 3, statuses=(0, 1))
    report(
        "why on a 100 MB log over an audit without diagnosis",
        took["large"] / took["audit"],
        "<= 3",
        f"{took['large']:.2f} s and {took['audit']:.2f} s",
    )
    report("why on 100 MB over 10 MB", took["large"] / took["small"], "<= 12", "")
    measure_errors(flagman)
    small.unlink()
    large.unlink()
