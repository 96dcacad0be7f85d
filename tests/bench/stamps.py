"""What a stamp adds to a real link, and to its output."""

import os
import shutil
import subprocess
from pathlib import Path

from freshness import COUNTS, write_build
from launches import set_up_project
from timing import Command, c_program, medians, report

# A compile copies a real object, and gives its function a name of its own. A link is the real one.
COPYING_COMPILER = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char** argv) {
  static char object[65536], name[16];
  const char* output = NULL;
  for (int i = 1; i + 3 < argc; ++i) {
    if (strcmp(argv[i], "-c") == 0) output = argv[i + 3];
  }
  if (output == NULL) return execv(argv[0] = "REAL", argv);
  const ssize_t size = read(open("PATTERN", O_RDONLY), object, sizeof object);
  int number = 0;
  sscanf(strrchr(output, '/'), "/file%d", &number);
  memcpy(memmem(object, size, "f_000000", 8), name, sprintf(name, "f_%06d", number));
  return write(creat(output, 0666), object, size) < 0;
}
"""


def measure_stamps(prefix: Path) -> None:
    set_up_project()
    os.chdir("..")
    top, flagman = Path.cwd(), prefix / "bin/flagman"
    Path("pattern.c").write_text(
        "int f_000000(int n) { return n; }\n__attribute__((weak)) int main() {}\n"
    )
    subprocess.run(["gcc", "-c", "pattern.c"], check=True)
    Path("bin").mkdir()
    source = COPYING_COMPILER.replace("REAL", str(shutil.which("g++")))
    c_program("bin/g++", source.replace("PATTERN", f"{top}/pattern.o"))
    search_path = os.environ["PATH"]
    os.environ["PATH"] = f"{top}/bin:{search_path}"
    added, sizes, plain = [], [], []
    for count in COUNTS:
        write_build(top / str(count), count)
        os.chdir(top / str(count))
        subprocess.run([flagman, "record", "--", "make", f"-j{os.cpu_count()}"], check=True)
        links = f"PATH={Path.cwd()}/.flagman/bin:{os.environ['PATH']}"
        link = [links, f"FLAGMAN_PROJECT={top}/flagman.toml", "make", "link"]
        commands: dict[str, Command] = {
            "stamped": ["env", "FLAGMAN_STAMP=1", *link],
            "plain": ["env", *link],
        }
        took = medians(commands, 5)
        size = os.path.getsize("app")
        subprocess.run(commands["stamped"], check=True)
        added.append(took["stamped"] - took["plain"])
        plain.append(took["plain"])
        sizes.append(os.path.getsize("app") - size)
    os.environ["PATH"] = search_path
    times = f"{plain[1] + added[1]:.2f} s and {plain[1]:.2f} s"
    report("A link of 20,000 objects, stamped over plain", 1 + added[1] / plain[1], "<= 2", times)
    times = f"{added[1]:.2f} s and {added[0]:.2f} s"
    report("Time that a stamp adds, 20,000 objects over 2,000", added[1] / added[0], "<= 12", times)
    detail = f"{sizes[1]} bytes, and {sizes[0]} for 2,000"
    report("Its bytes for each of 20,000 objects", sizes[1] / COUNTS[1], "<= 100", detail)
