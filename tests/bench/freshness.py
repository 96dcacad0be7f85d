"""What it costs to look for stale objects, in a build whose compiler does next to nothing."""

import os
import subprocess
from pathlib import Path

from launches import compile_words, set_up_project
from timing import Command, c_program, medians, report

# Each object holds its own name, so that no two are alike.
WRITING_COMPILER = r"""
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char** argv) {
  const char banner[] = "g++ (GCC) 12.2.0\n";
  if (argc == 2 && strcmp(argv[1], "--version") == 0) return write(1, banner, sizeof banner - 1) < 0;
  for (int i = 1; i + 1 < argc; ++i)
    if (strcmp(argv[i], "-o") == 0)
      return write(creat(argv[i + 1], 0666), argv[i + 1], strlen(argv[i + 1])) < 0;
}
"""
COUNTS = (2000, 20000)


def write_build(directory: Path, count: int) -> None:
    """A hundred sources to a folder, with the options of the launch's benchmark."""
    sources = [Path(f"module{i // 100}/file{i}.cpp") for i in range(count)]
    for source in sources:
        (directory / source.parent).mkdir(parents=True, exist_ok=True)
        (directory / source).touch()
    (directory / "objects").write_text(" ".join(str(path.with_suffix(".o")) for path in sources))
    options = compile_words()
    (directory / "Makefile").write_text(
        "MAKEFLAGS += -rs\napp: $(file <objects) ; g++ @objects -o app\nlink: ; g++ @objects -o app\n"
        f"%.o: %.cpp ; g++ {' '.join(options[: options.index('-MD')])} -c $< -o $@\n"
    )


def measure_freshness(prefix: Path) -> None:
    set_up_project()
    os.chdir("..")
    top, flagman = Path.cwd(), prefix / "bin/flagman"
    Path("bin").mkdir()
    c_program("bin/g++", WRITING_COMPILER)
    search_path = os.environ["PATH"]
    os.environ["PATH"] = f"{top}/bin:{search_path}"
    added: dict[str, list[float]] = {"an idle `record -- make`": [], "a link": []}
    for count in COUNTS:
        write_build(top / str(count), count)
        os.chdir(top / str(count))
        subprocess.run([flagman, "record", "--", "make", f"-j{os.cpu_count()}"], check=True)
        # The link is not of the run that made the objects, so each of them is planned again.
        links = f"PATH={Path.cwd()}/.flagman/bin:{os.environ['PATH']}"
        commands: dict[str, Command] = {
            "make": ["make"],
            "record": ["sh", "-c", '"$0" record -- make 2>/dev/null', flagman],
            "checked link": ["env", links, f"FLAGMAN_PROJECT={top}/flagman.toml", "make", "link"],
            "link": ["make", "link"],
        }
        took = medians(commands, 5)
        added["an idle `record -- make`"].append(took["record"] - took["make"])
        added["a link"].append(took["checked link"] - took["link"])
    os.environ["PATH"] = search_path
    for work, (few, many) in added.items():
        title = f"Time added to {work}, 20,000 objects over 2,000"
        report(title, many / few, "<= 12", f"{many:.2f} s and {few:.2f} s")
