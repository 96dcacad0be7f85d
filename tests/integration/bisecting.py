"""Small projects with faults that real optimisers expose, for the tests of `flagman bisect`."""

import os
import subprocess
import tomllib

from harness import need

# Each defines NAME(), which returns 0 unless the optimiser has had its way.
PUNNING = """
    __attribute__((noinline)) int NAME_store(int *i, float *f) { *i = 1; *f = 0; return *i; }
    int NAME(void) { int x; int *volatile p = &x; return NAME_store(p, (float *)p); }
    """
OVERFLOW = """
    int NAME(void) { volatile int most = 2147483647; int x = most; return x + 1 > x; }
    """
SUM = """
    int NAME(void) {
      volatile float small = 1e-8f;
      float sum = 1, error = 0;
      for (int i = 0; i < 1000; ++i) {
        float corrected = small - error, next = sum + corrected;
        error = (next - sum) - corrected;
        sum = next;
      }
      return sum == 1;
    }
    """
HEALTHY = "int NAME(void) { volatile int x = 3; int y = x; return y * y - 9; }\n"

MAKEFILE = """
    CFLAGS = -O2 -g -MMD
    PARTS = $(patsubst %.c,%.o,$(wildcard f*.c))
    bin/app: app
    \tmkdir -p bin && cp app bin/app
    app: main.o libparts.a
    \t$(CC) main.o -L. -lparts -o $@
    libparts.a: $(PARTS)
    \tar rcs $@ $?
    -include $(wildcard *.d)
    """
FORTRAN_SUM = """
    module sums
    contains
      real function total(x)
        real, intent(in) :: x(:)
        real :: error, corrected, next
        integer :: i
        total = 1
        error = 0
        do i = 1, size(x)
          corrected = x(i) - error
          next = total + corrected
          error = next - total
          error = error - corrected
          total = next
        end do
      end function
    end module
    """


def write_sources(box, count, faults, verdict=" + "):
    """f00.c and so on, and a main.c that fails if their results, joined by `verdict`, are not 0."""
    names = [f"f{number:02}" for number in range(count)]
    for number, name in enumerate(names):
        box.write(f"{name}.c", faults.get(number, HEALTHY).replace("NAME", name))
    faulty = verdict.join(f"{names[number]}()" for number in faults) or "0"
    healthy = "".join(f" + {name}()" for number, name in enumerate(names) if number not in faults)
    declarations = "".join(f"int {name}(void);\n" for name in names)
    box.write("main.c", f"{declarations}int main(void) {{ return ({faulty}){healthy} != 0; }}\n")


def make_project(box, faults, count=4, verdict=" + ", makefile=MAKEFILE):
    need("make", "gcc")
    write_sources(box, count, faults, verdict)
    box.write("Makefile", makefile)
    box.flagman("record", "--", "make", "-j2")


def cmake_project(box, lines, languages="C", **options):
    box.write("CMakeLists.txt", f"cmake_minimum_required(VERSION 3.20)\nproject(p {languages})\n")
    with open(box.path / "CMakeLists.txt", "a", encoding="utf-8") as file:
        file.write(lines)
    box.cmake(**options)
    box.build()


def write_fortran(box):
    need("gfortran")
    box.write("sums.F90", FORTRAN_SUM)
    box.write("grid.f90", "module grid\nuse sums\nreal :: cells(1000) = 1e-8\nend module\n")
    box.write("main.f90", "program main\nuse grid\nif (total(cells) == 1) stop 1\nend program\n")


def contents(box, dates=True):
    """Every file, but for the search's own logs and what CMake's makefiles keep for themselves."""
    return {
        str(path.relative_to(box.path)): (
            hash(path.read_bytes()),
            dates and path.stat().st_mtime_ns,
        )
        for path in box.path.rglob("*")
        if path.is_file() and not path.is_symlink()
        if "trials" not in path.parts and not path.name.startswith("compiler_depend")
    }


def bisect(box, *options, build=".", test="bin/app", status=0):
    return box.json("bisect", build, "--test", test, *options, status=status)


def cures(report):
    """The options by the name of the file."""
    rules = tomllib.loads(report["rule"])["rule"]
    found = {}
    for rule in rules:
        sources = rule["when"]["source"]
        found |= dict.fromkeys([sources] if isinstance(sources, str) else sources, rule["add"])
    assert sorted(os.path.basename(path) for path in report["files"]) == sorted(found)
    return found


def start(box, build, test, *options):
    words = [box.executable, "bisect", build, "--format=json", "--test", test, *options]
    return box.start(
        *words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
    )
