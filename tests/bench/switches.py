"""What overlap, host-only and the memory budget gain, with the real nvcc."""

import json
import os
import shlex
import subprocess
import time
from pathlib import Path

from device_code import kernels_in, many_kernels
from timing import Command, c_program, cpu_medians, medians, report

THRUST = """
#include <thrust/device_vector.h>
#include <thrust/sort.h>
void order(thrust::device_vector<float>& values) { thrust::sort(values.begin(), values.end()); }
"""
KOKKOS = """
#include <Kokkos_Core.hpp>
double total(Kokkos::View<double*> values) {
  double sum = 0;
  Kokkos::parallel_reduce(values.size(), KOKKOS_LAMBDA(int i, double& s) { s += values(i); }, sum);
  return sum;
}
"""
PLAIN = """
#include <map>
#include <string>
#include <vector>
std::map<std::string, int> count(const std::vector<std::string>& words) {
  std::map<std::string, int> counts;
  for (const std::string& word : words) ++counts[word];
  return counts;
}
"""
# It holds as many mebibytes as its source's name says.
HUNGRY_COMPILER = r"""
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char** argv) {
  size_t size = argc > 2 ? (size_t)atoi(argv[2]) << 20 : 0;
  volatile char* held = malloc(size);
  for (size_t i = 0; i < size; i += 4096) held[i] = 1;
  usleep(size ? 500000 : 0);
}
"""
BUDGET_MEBIBYTES = 1200


def source(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def switched(switch: str, command: Command) -> Command:
    return ["env", f"FLAGMAN_SPEED={switch}", *command]


def kokkos_options(kokkos: Path) -> list[str]:
    """The architecture is the one that the install was configured for."""
    header = (kokkos / "include/KokkosCore_config.h").read_text().splitlines()
    names = [line.split()[1] for line in header if line.startswith("#define KOKKOS_ARCH_")]
    number = max("".join(filter(str.isdigit, name)) for name in names if name[-1].isdigit())
    options = ["-std=c++20", "--extended-lambda", f"-arch=sm_{number}", "-O2"]
    return [*options, "-isystem", str(kokkos / "include")]


def compare(work: str, goal: str, seconds: dict[str, float], over: str, under: str) -> None:
    detail = f"{seconds[over]:.2f} s and {seconds[under]:.2f} s"
    report(work, seconds[over] / seconds[under], goal, detail)


def measure_large_kernels(flagman: Path, rounds: int) -> None:
    two_cores = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]
    words = ["-O2", "-arch=sm_90", "-c", source("large.cu", many_kernels(24, 400)), "--keep"]
    ways: dict[str, Command] = {
        "nvcc": ["nvcc"],
        "split": ["nvcc", "--split-compile=0", "--threads=0"],
        "overlap": switched("overlap", [flagman, "nvcc"]),
    }
    for name in ways:
        Path(name).mkdir()
    took = medians(
        {name: [*two_cores, *way, *words, "--keep-dir", name] for name, way in ways.items()}, rounds
    )
    compare("nvcc over overlap, many large kernels on 2 cores", ">= 1.5", took, "nvcc", "overlap")
    compare("nvcc --split-compile=0 --threads=0 over overlap", ">= 1", took, "split", "overlap")
    own = kernels_in(Path("nvcc"))
    names = [name for name in own if " .text" in name]
    for way, goal in (("overlap", "<= 0"), ("split", "<= 1")):
        made = kernels_in(Path(way))
        changed = sum(made.get(name) != own[name] for name in names)
        detail = f"{changed} of {len(names)}"
        report(f"Share of kernels whose code differs, {way}", changed / len(names), goal, detail)


def measure_longest(prefix: Path, database: Path, name: str, rounds: int) -> None:
    [entry] = [entry for entry in json.loads(database.read_text()) if entry["file"].endswith(name)]
    words = entry.get("arguments") or shlex.split(entry["command"])
    words[words.index("-o") + 1] = os.path.abspath("longest.o")
    command = ["env", "-C", entry["directory"], prefix / "bin/flagman", *words]
    took = medians({"off": switched("off", command), "on": switched("overlap", command)}, rounds)
    cores = len(os.sched_getaffinity(0))
    goal = ">= 2.2" if cores >= 16 else ">= 1.5"
    compare(f"nvcc over overlap, {name} on {cores} cores", goal, took, "off", "on")


def measure_step(prefix: Path) -> None:
    """Each object has a new name, since a compile that is known to be quick stays on the host."""
    line = f"{prefix}/bin/flagman gcc -MD -c {source('step.c', 'int n;')} -o $$.o"
    took = medians(
        {
            "srun": ["srun", "-N1", "-n1", "-c1", "--mem=400M", "true"],
            "local": ["sh", "-c", line],
            "step": ["sh", "-c", f"FLAGMAN_CHAIN=srun {line}"],
        },
        50,
    )
    added = took["step"] - took["local"]
    detail = f"{1000 * added:.0f} ms and {1000 * took['srun']:.0f} ms"
    report(
        "Time that a step adds, over that of a bare srun", added / took["srun"], "<= 1.5", detail
    )
    # The node watches each look for a header, so a long include path costs it most.
    places = [f"include{i}" for i in range(30)]
    for place in places:
        os.makedirs(place, exist_ok=True)
    headers = source("headers.cpp", "#include <bits/stdc++.h>\n")
    line = f"{prefix}/bin/flagman g++ -std=c++20 -I{' -I'.join(places)} -c {headers} -o $$.o"
    commands: dict[str, Command] = {
        "local": ["sh", "-c", line],
        "step": ["sh", "-c", f"FLAGMAN_CHAIN=srun {line}"],
    }
    work = "A step over a local compile, all C++ headers behind 30 directories"
    compare(work, "<= 1.5", medians(commands, 10), "step", "local")


def measure_overlap(prefix: Path, kokkos: Path | None, rounds: int) -> None:
    flagman = prefix / "bin/flagman"
    measure_large_kernels(flagman, rounds)
    thrust = ["-O2", "-c", source("thrust.cu", THRUST)]
    two = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (80, 90)]
    rows: list[tuple[str, str, list[str], list[str]]] = [
        ("nvcc over overlap, a Thrust file", ">= 1.3", ["-arch=sm_90", *thrust], []),
        (
            "nvcc --threads over overlap, two architectures",
            ">= 1",
            [*two, *thrust],
            ["--threads=0"],
        ),
    ]
    if kokkos:
        words = [*kokkos_options(kokkos), "-c", source("kokkos.cu", KOKKOS)]
        rows.append(("nvcc over overlap, a Kokkos file", ">= 1.4", words, []))
    for work, goal, words, for_nvcc in rows:
        commands: dict[str, Command] = {
            "nvcc": ["nvcc", *words, *for_nvcc],
            "overlap": switched("overlap", [flagman, "nvcc", *words]),
        }
        compare(work, goal, medians(commands, rounds), "nvcc", "overlap")

    cores = len(os.sched_getaffinity(0))
    names = " ".join(f"{i}.o" for i in range(4 * cores))
    recipe = f"{flagman} nvcc -O2 -c {source('plain.cu', PLAIN)} -o $@"
    Path("saturated.mk").write_text(f"all: {names}\n{names}:\n\t{recipe}\n")
    make: Command = ["make", "-s", "-B", f"-j{cores}", "-f", "saturated.mk"]
    # It takes more rounds to tell 2% from noise.
    took = medians({"off": switched("off", make), "on": switched("overlap", make)}, 4 * rounds)
    compare("A saturated build with overlap, over one without", "<= 1.02", took, "on", "off")


def measure_host_only(prefix: Path, kokkos: Path | None, rounds: int) -> None:
    def cpu_seconds(*words: str) -> dict[str, float]:
        command: Command = [prefix / "libexec/flagman/nvcc_wrapper", "-MD", "-c", *words]
        commands = {"off": switched("off", command), "on": switched("host-only", command)}
        return cpu_medians(commands, rounds)

    took = cpu_seconds("-O2", "-arch=sm_90", source("plain.cpp", PLAIN))
    compare("CPU time of nvcc over host-only, a small plain file", ">= 2.5", took, "off", "on")
    took = cpu_seconds("-O2", "-arch=sm_90", source("named.cpp", PLAIN + "float4 corner;\n"))
    compare("CPU time with host-only, a small file that stays", "<= 1.05", took, "on", "off")
    if kokkos:
        took = cpu_seconds(*kokkos_options(kokkos), source("kokkos.cpp", KOKKOS))
        compare("CPU time with host-only, a Kokkos file that stays", "<= 1.05", took, "on", "off")


def resident_mebibytes(program: Path) -> float:
    """Of all the processes that run `program`."""
    pages = 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "exe").readlink() == program:
                pages += int((process / "statm").read_text().split()[1])
        except OSError:
            continue
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def measure_budget(prefix: Path) -> None:
    compiler = c_program("hungry", HUNGRY_COMPILER)
    names = " ".join(f"{size}_{i}" for i, size in enumerate([300, 20, 20] * 12))
    for directory in (Path("one"), Path("two")):
        directory.mkdir()
        recipe = f"{prefix}/bin/flagman {compiler} -c $@.c -o $@.o"
        (directory / "Makefile").write_text(f"all: {names}\n{names}:\n\t{recipe}\n")
    budget = {
        "FLAGMAN_MEMORY": f"{BUDGET_MEBIBYTES}M",
        "FLAGMAN_MEMORY_LEDGER": os.path.abspath("ledger"),
    }
    for work, directories in (
        ("a first build", ["one"]),
        ("a second build", ["one"]),
        ("two builds at once", ["one", "two"]),
    ):
        builds = [
            subprocess.Popen(["make", "-s", "-j24", "-C", name], env=os.environ | budget)
            for name in directories
        ]
        peak = 0.0
        while any(build.poll() is None for build in builds):
            peak = max(peak, resident_mebibytes(compiler))
            time.sleep(0.02)
        if any(build.wait() for build in builds):
            raise SystemExit("a build under the budget failed")
        for goal in ("<= 1", ">= 0.5"):
            report(
                f"Peak memory over the budget, {work}",
                peak / BUDGET_MEBIBYTES,
                goal,
                f"{peak:.0f} MiB",
            )
