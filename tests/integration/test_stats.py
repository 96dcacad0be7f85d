"""stats says where a build's time went, and what each switch would save."""

import json
import os

import pytest
from harness import need


def test_targets_and_savings_of_a_build_that_sends_plain_files_through_nvcc(box):
    need("nvcc")
    box.start_recording()
    box.write("include/kernels.hpp", "__global__ void kernel() {}\n")
    sources = {"gpu": '#include "kernels.hpp"\n', "plain": "int plain;\n"}
    for name, text in sources.items():
        box.write(f"{name}.cpp", text)
        (box.path / f"CMakeFiles/{name}.dir").mkdir(parents=True)
        output = f"CMakeFiles/{name}.dir/a.o"
        box.run(box.nvcc_wrapper, "-Iinclude", "-c", f"{name}.cpp", "-o", output)
    gpu, plain = box.records()

    stats = box.json("stats", env={"FLAGMAN_CORES": 4, "FLAGMAN_MEMORY": "1M"})
    assert abs(stats["elapsed_seconds"] - gpu["wall_seconds"] - plain["wall_seconds"]) < 0.001
    assert stats["most_at_a_time"] == 1 and stats["tail"] == []
    times = {target["name"]: target["cpu_seconds"] for target in stats["targets"]}
    assert times == {"gpu": gpu["cpu_seconds"], "plain": plain["cpu_seconds"]}
    savings = stats["savings"]
    assert savings["overlap"]["files"] == 2
    assert 0 < savings["overlap"]["elapsed_seconds"] < stats["elapsed_seconds"] / 2
    assert savings["overlap"]["elapsed_seconds"] < savings["overlap"]["most_elapsed_seconds"]
    assert savings["overlap"]["most_elapsed_seconds"] < stats["elapsed_seconds"]
    assert savings["host_only"]["files"] == 1
    assert 0 < savings["host_only"]["cpu_seconds"] < plain["cpu_seconds"]
    assert savings["memory"]["jobs_without_budget"] == 1
    shown = box.flagman("stats").stdout
    assert "gpu (1 command)" in shown and "over 1 file with no sign of device code" in shown
    assert "kokkos" not in stats and "Kokkos" not in shown


def store(box, *changes):
    """A record of nvcc's compile of a.cpp for each change, all started at one time."""
    box.write("a.cpp", "int plain;\n")
    usual = {
        "format": 1,
        "start": 1e9,
        "directory": str(box.path),
        "step": "compile",
        "output": "a.o",
        "sources": ["a.cpp"],
        "asked": ["nvcc", "-x", "cu", "-c", "a.cpp"],
        "language": "cuda",
        "release": "1.1.0",
        "toolchain": {"compiler": "nvcc"},
        "wall_seconds": 10,
        "cpu_seconds": 10,
    }
    lines = [json.dumps(usual | change, separators=(",", ":")) + "\n" for change in changes]
    box.write(".flagman/testhost.jsonl", "".join(lines))


@pytest.mark.parametrize(
    ("change", "could_overlap", "could_leave_nvcc"),
    [
        ({}, 1, 1),
        ({"notes": ["overlap: nvcc's host and device steps ran", "host-only:", "kept:"]}, 1, 1),
        ({"overlap": "taken"}, 0, 1),
        ({"overlap": "refused", "host_only": "refused", "cpu_seconds": 15}, 1, 0),
        ({"host_only": "taken"}, 0, 0),
        # Release 1.1.0 had neither field.
        ({"cpu_seconds": 15}, 0, 1),
        ({"run": [{"arguments": ["g++", "-c", "a.cpp"], "source": "a.cpp"}]}, 0, 0),
    ],
)
def test_savings_go_by_the_fields_of_a_record(box, change, could_overlap, could_leave_nvcc):
    store(box, change)
    savings = box.json("stats")["savings"]
    assert savings["overlap"]["files"] == could_overlap
    assert savings["host_only"]["files"] == could_leave_nvcc


def test_an_object_that_release_1_1_kept_took_no_time(box):
    store(box, {}, {"output": "kept.o", "wall_seconds": 60})
    os.utime(box.write("a.o"), (1e9 + 10,) * 2)
    os.utime(box.write("kept.o"), (1e9,) * 2)
    stats = box.json("stats")
    assert (stats["elapsed_seconds"], stats["most_at_a_time"]) == (10, 1)


def set_times(box, build, seconds):
    """Gives each record the time that `seconds` has for its file's name, or else 1."""
    records = box.records(build)
    for record in records:
        name = os.path.basename((record.get("sources") or [record["output"]])[0])
        time = 0 if record["step"] == "preprocess" else seconds.get(name.split("-pp")[0], 1)
        record["wall_seconds"] = record["cpu_seconds"] = time
    [journal] = (box.path / build / ".flagman").glob("*.jsonl")
    journal.write_text("".join(json.dumps(r, separators=(",", ":")) + "\n" for r in records))


def longest_path(stats):
    return [os.path.basename(command["file"]) for command in stats["longest_path"]["commands"]]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_longest_path_leads_through_modules_an_archive_and_a_shared_library(box, generator):
    need("gfortran")
    box.write("kinds.f90", "module kinds\nend module\n")
    box.write("grid.f90", "module grid\nuse kinds\nend module\n")
    box.write("solver.c", "int solver;\n")
    box.write("main.c", "int main(void) { return 0; }\n")
    box.write(
        "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.16)
        project(p C Fortran)
        add_library(base STATIC kinds.f90 grid.f90)
        add_library(solver SHARED solver.c)
        set_target_properties(solver PROPERTIES VERSION 1.2)
        target_link_libraries(solver PRIVATE base)
        add_executable(app main.c)
        target_link_libraries(app solver)
        """,
    )
    box.cmake(generator=generator)
    box.build()
    set_times(box, "build", {"kinds.f90": 4, "grid.f90": 5, "main.c": 8})

    stats = box.json("stats", "build", env={"FLAGMAN_CORES": 1})
    assert longest_path(stats) == ["kinds.f90", "grid.f90", "libsolver.so.1.2", "app"]
    assert stats["longest_path"]["elapsed_seconds"] == 11
    assert stats["longest_path"]["decides_from_cores"] == 2
    computed = {row["cores"]: row["elapsed_seconds"] for row in stats["computed"]}
    assert list(computed) == [1, 2, 4] and (computed[1], computed[4]) == (20, 11)
    shown = box.flagman("stats", "build", env={"FLAGMAN_CORES": 16}).stdout
    assert "below 11.0 s" in shown and "From 2 cores on" in shown and "s on 64 cores" in shown
    assert "grid.f90\n  and 3 more commands." in box.flagman("stats", "build", "--top=1").stdout


def test_the_longest_path_of_plain_commands(box):
    need("gcc")
    box.start_recording()
    box.write("all.h", "int f(void);\n")
    box.write("f.c", "int f(void) { return 0; }\n")
    box.write("main.c", "int main(void) { return 0; }\n")
    box.flagman("gcc", "-x", "c-header", "-c", "all.h", "-o", "all.h.gch")
    box.flagman("gcc", "-include", "all.h", "-c", "f.c")
    box.flagman("gcc", "-shared", "f.o", "-o", "libf.so")
    box.flagman("gcc", "main.c", "-L.", "-lf", "-o", "app")
    set_times(box, ".", {})
    assert longest_path(box.json("stats")) == ["all.h", "f.c", "libf.so", "main.c"]


def write_kokkos_project(box):
    """As the real header does, this one puts a kernel into each object."""
    box.write(
        "kokkos/Kokkos_Core.hpp",
        """#pragma once
        namespace Kokkos {
        template <class F> __global__ void launch(F f) { f(); }
        struct Fill { __device__ void operator()() const {} };
        inline void fill() { launch<<<1, 1>>>(Fill{}); }
        }
        """,
    )
    box.write("kokkos/Kokkos_DualView.hpp", "#include <Kokkos_Core.hpp>\n")
    box.write("types.h", "#pragma once\n#ifndef PLAIN\n#include <Kokkos_DualView.hpp>\n#endif\n")
    box.write("unused.h", "#include <Kokkos_Core.hpp>\n")
    box.write("base.h", '#if 0\n#include "unused.h"\n#endif\n#include "types.h"\n')
    box.write("b.h", '#include "base.h"\n')
    box.write("a.cu", '#include "base.h"\n')
    box.write("b.cu", '#include "b.h"\n')
    box.write("plain.cu", '#define PLAIN\n#include "base.h"\n')
    box.write(
        "kernel.cu",
        """#include "base.h"
        struct Own { __device__ void operator()() const {} };
        void run() { Kokkos::launch<<<1, 1>>>(Own{}); }
        """,
    )


def compile_with_kokkos(box, names, options):
    for name in names:
        output = box.write(f"CMakeFiles/app.dir/{name}.o")
        box.flagman("nvcc", *options, "-c", f"{name}.cu", "-o", output)


@pytest.mark.parametrize("listing", ["ninja", "-MD -Ikokkos -rdc=true", "-MMD -isystem kokkos -O3"])
def test_files_that_parse_kokkos_for_nothing(box, listing):
    need("nvcc", "ninja")
    box.start_recording()
    write_kokkos_project(box)
    names = ["a", "b", "plain", "kernel"]
    if listing == "ninja":
        command = f"{box.executable} nvcc -Ikokkos -MD -MF $out.d -c $in -o $out"
        rule = f"rule cu\n  command = {command}\n  depfile = $out.d\n  deps = gcc\n"
        builds = [f"build CMakeFiles/app.dir/{name}.o: cu {name}.cu\n" for name in names]
        box.write("build.ninja", rule + "".join(builds))
        box.run("ninja", "-j2")
    else:
        compile_with_kokkos(box, names, listing.split())
    set_times(box, ".", {"a.cu": 10, "b.cu": 15, "kernel.cu": 24})

    kokkos = box.json("stats")["kokkos"]
    assert (kokkos["files"], kokkos["files_without_kernel"], kokkos["cpu_seconds"]) == (3, 2, 25)
    assert kokkos["unity"] == {"files": 2, "batches": 1, "parse_seconds": 10, "cpu_seconds": 10}
    assert kokkos["ways"][0]["through"][-1] == {"file": str(box.path / "types.h"), "line": 3}
    shown = box.flagman("stats").stdout
    assert "2 of the 3 that parse it took 25.0 s of CPU time, which is 50%" in shown
    assert "In 2 files, base.h:4 -> types.h:3 includes Kokkos_DualView.hpp" in shown
    assert "would save about 10.0 s" in shown


def test_nothing_is_said_of_objects_that_do_not_show_their_kernels(box):
    need("nvcc", "strip")
    box.start_recording()
    write_kokkos_project(box)
    compile_with_kokkos(box, ["a", "kernel"], ["-Ikokkos", "-O3"])
    assert box.json("stats")["kokkos"]["files_without_kernel"] == 1

    box.run("strip", "--strip-unneeded", "CMakeFiles/app.dir/kernel.o")
    os.remove(box.path / "CMakeFiles/app.dir/a.o")
    assert "kokkos" not in box.json("stats")
    assert "Kokkos" not in box.flagman("stats").stdout


def test_a_command_with_several_sources_is_not_charged_to_the_first(box):
    box.start_recording()
    box.write("a.c", "int main(void) { return 0; }\n")
    box.write("b.c")
    box.flagman("gcc", "a.c", "b.c", "-o", "solver")
    box.flagman("gcc", "-c", "a.c", "b.c")
    printed = box.flagman("stats").stdout
    assert "solver (2 sources)" in printed and "a.c and 1 more source" in printed
    assert [cost["sources"] for cost in box.json("stats")["slowest"]] == [2, 2]
