"""Two MPIs in one program, with the real Open MPI and MPICH."""

import shutil
from pathlib import Path

import pytest
from harness import need

MPIS = ["openmpi", "mpich"]
SOURCES = {
    "c": "#include <mpi.h>\nint part(void) { int n; return MPI_Comm_size(MPI_COMM_WORLD, &n); }\n",
    "header.c": '#include "own.h"\nint part(void) { return MPI_Finalize(); }\n',
    "f90": "subroutine part\nuse mpi\ncall MPI_Barrier(MPI_COMM_WORLD, i)\nend\n",
    "f08.f90": "subroutine part\nuse mpi_f08\nprint *, MPI_COMM_WORLD%MPI_VAL\nend\n",
    "f": "      subroutine part\n      include 'mpif.h'\n      print *, MPI_COMM_WORLD\n      end\n",
}
MAIN = "#include <mpi.h>\nint part(void);\nint main(void) { MPI_Init(0, 0); return CALL; }\n"


@pytest.fixture(autouse=True)
def project(box):
    need(*(f"{name}.{mpi}" for name in ("mpicc", "mpif90") for mpi in MPIS))
    box.start_recording()
    box.write("main.c", MAIN.replace("CALL", "0"))
    box.write("caller.c", MAIN.replace("CALL", "part()"))
    box.write("part.c", SOURCES["c"])
    box.write("own.h", "#ifndef OWN\n#define OWN\n#include <mpi.h>\n#endif\n")


def includes(box, wrapper):
    return [word for word in box.run(wrapper, "-show").stdout.split() if word.startswith("-I")]


def mixed(box, name=".", **options):
    locations = box.audit(name, **options).get("mixed-mpis", {"locations": []})["locations"]
    return sorted(Path(location["file"]).name for location in locations)


def link(box, *inputs, mpi="mpich", status=None):
    box.flagman(f"mpicc.{mpi}", "-c", "main.c")
    box.flagman(f"mpif90.{mpi}", "main.o", *inputs, "-o", "app", status=status)


@pytest.mark.parametrize("by_wrapper", [True, False])
@pytest.mark.parametrize("mpi", MPIS)
@pytest.mark.parametrize("kind", SOURCES)
def test_objects_and_links_of_two_mpis(box, kind, mpi, by_wrapper):
    source = box.write(f"part.{kind}", SOURCES[kind].encode()).name
    wrapper, plain = (f"mpicc.{mpi}", "gcc") if kind[-1] == "c" else (f"mpif90.{mpi}", "gfortran")
    compiler = [wrapper] if by_wrapper else [plain, *includes(box, wrapper)]
    box.flagman(*compiler, "-c", source, "-o", "part.o")
    for other in MPIS:
        link(box, "part.o", mpi=other)
        assert mixed(box) == ([] if other == mpi else ["app", "main.c", source])


def test_a_link_against_another_mpi(box):
    box.flagman("mpicc.mpich", "-c", "main.c")
    box.flagman("mpicc.openmpi", "main.o", "-o", "app")
    assert mixed(box) == ["app", "main.c"]
    box.flagman("mpicc.openmpi", "main.o", "-Wl,--as-needed", "-lmpich", "-o", "app")
    assert mixed(box) == []


def test_one_command_that_compiles_and_links(box):
    box.flagman("mpicc.openmpi", *includes(box, "mpicc.mpich"), "main.c", "-o", "app")
    assert mixed(box) == ["app", "main.c"]


@pytest.mark.parametrize(
    "text", ["", "#ifdef NEVER\n#include <mpi.h>\n#endif", "/*\n#include <mpi.h>\n*/"]
)
def test_a_source_that_does_not_use_mpi_may_have_any(box, text):
    box.write("part.c", text + "\nint part(void) { return 0; }\n")
    box.flagman("mpicc.openmpi", "-c", "part.c")
    link(box, "part.o", status=0)
    assert mixed(box) == []


def test_only_the_first_header_on_the_path_counts(box):
    other = includes(box, "mpicc.openmpi")
    box.flagman("gcc", *includes(box, "mpicc.mpich"), *other, "-c", "part.c")
    link(box, "part.o", status=0)
    assert mixed(box) == []
    box.flagman("mpicc.mpich", "-isystem", other[0][2:], "-c", "part.c")
    link(box, "part.o", status=0)
    assert mixed(box) == []


def test_a_copy_of_mpif_h_beside_the_source(box):
    shutil.copy(Path(includes(box, "mpicc.mpich")[0][2:], "mpif.h"), box.path)
    box.flagman("mpif90.openmpi", "-c", box.write("part.f", SOURCES["f"].encode()))
    link(box, "part.o", mpi="openmpi")
    assert "part.f" in mixed(box)


@pytest.mark.parametrize(
    "header", ['#define I_MPI_VERSION "2021"\n#define MPICH_VERSION "3.4"', "/* a serial stub */"]
)
def test_a_relative_of_mpich_or_a_stub_is_no_finding(box, header):
    box.write("openmpi-like/mpi.h", header + "\n")
    box.write("part.c", "#include <mpi.h>\nint part;\n")
    box.flagman("mpicc.mpich", f"-I{box.path}/openmpi-like", "-c", "part.c")
    link(box, "part.o", status=0)
    assert mixed(box) == []


@pytest.mark.parametrize("library", ["libpart.a", "libpart.so"])
def test_a_build_may_make_all_for_both(box, library):
    for mpi in MPIS:
        (box.path / mpi).mkdir()
        box.flagman(f"mpicc.{mpi}", "-fPIC", "-c", "../part.c", "../caller.c", cwd=mpi)
        if library.endswith(".a"):
            box.run("ar", "rc", library, "part.o", cwd=mpi)
        else:
            box.flagman(f"mpicc.{mpi}", "-shared", "part.o", "-o", library, cwd=mpi)
    for mpi in MPIS:
        box.flagman(f"mpicc.{mpi}", "caller.o", "-L.", "-lpart", "-o", "app", cwd=mpi)
    assert mixed(box, env={"LD_LIBRARY_PATH": box.path / "mpich"}) == []
    box.flagman("mpicc.openmpi", "caller.o", "-L../mpich", "-lpart", "-o", "app", cwd="openmpi")
    assert ("part.c" if library.endswith(".a") else library) in mixed(box)


def test_an_old_program_is_not_held_against_new_objects(box):
    link(box, mpi="openmpi")
    box.flagman("mpicc.mpich", "-c", "main.c")
    assert mixed(box) == []


@pytest.mark.parametrize("mpi", MPIS)
def test_a_program_that_loads_two(box, mpi):
    box.run(f"mpicc.{mpi}", "-shared", "-fPIC", "part.c", "-o", "libpart.so")
    box.run("mpicc.mpich", "caller.c", "-L.", "-lpart", "-Wl,-rpath,$ORIGIN", "-o", "app")
    assert mixed(box, "app") == ([] if mpi == "mpich" else ["app", "libpart.so"])


def test_libraries_of_one_family_may_be_loaded_together(box):
    box.program("app", "libmpi.so.12", "libmpi_gnu_123.so.12", "libmpich.so.12")
    assert mixed(box, "app") == []


def test_a_log_says_nothing_of_todays_wrapper(box):
    log = "mpicc.mpich -c part.c\n{0} -c main.c\n{0} main.o part.o -o app\n"
    assert mixed(box, box.write("bare.log", log.format("mpicc"))) == []
    assert mixed(box, box.write("named.log", log.format("mpicc.openmpi")))
