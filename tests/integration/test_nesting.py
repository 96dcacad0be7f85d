"""However the ways in nest, rules apply once, one record is written, and nothing loops."""

import pytest
from harness import need

MPI_PROGRAM = """
    #define OMPI_SKIP_MPICXX
    #define MPICH_SKIP_MPICXX
    #include <mpi.h>
    #include <stdio.h>
    int main(int argc, char** argv) {
      int rank = 0, sum = 0, cuda = 0;
      MPI_Init(&argc, &argv);
      MPI_Comm_rank(MPI_COMM_WORLD, &rank);
      int mine = rank + FROM_RULE;
      MPI_Reduce(&mine, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    #ifdef __NVCC__
      cuda = 1;
    #endif
      if (rank == 0) printf("sum %d cuda %d\\n", sum, cuda);
      return MPI_Finalize();
    }
"""
# Making this edit twice would be seen, since the second replacement would then apply.
RULES = """
    [[rule]]
    id = "second"
    why = "Shows rules that apply twice."
    when = { flag = "-DFROM_RULE=20" }
    deny = "the rules applied twice"

    [[rule]]
    id = "first"
    why = "Shows that the rules applied."
    when = { step = "compile" }
    define = ["FROM_RULE=20"]
"""
OPEN_MPI = (
    "mpirun.openmpi",
    "--oversubscribe",
    "--mca",
    "btl",
    "self,vader",
    "--mca",
    "pml",
    "ob1",
)
MPICH = ("mpiexec.mpich", "-launcher", "fork")


@pytest.fixture
def project(box):
    box.start_recording()
    box.rules(RULES)
    return box


def expand(box, word):
    return word.format(wrapper=box.nvcc_wrapper, launcher=box.kokkos_launcher)


def assert_one_record_each(box, *steps):
    records = box.records()
    assert [record["step"] for record in records] == list(steps)
    assert [rule["id"] for rule in records[0]["rules"]] == ["first"]
    assert sum(word.count("FROM_RULE") for word in records[0]["run"][0]["arguments"]) == 1


@pytest.mark.parametrize(
    ("command", "variables", "runner", "cuda"),
    [
        ("mpicxx.openmpi", {"OMPI_CXX": "flagman-c++"}, OPEN_MPI, 0),
        ("mpicxx.openmpi", {"OMPI_CXX": "{wrapper}"}, OPEN_MPI, 1),
        ("mpicxx.mpich", {"MPICH_CXX": "flagman-c++"}, MPICH, 0),
        ("mpicxx.mpich", {"MPICH_CXX": "{wrapper}"}, MPICH, 1),
        ("flagman mpicxx.openmpi", {}, OPEN_MPI, 0),
        ("flagman mpicxx.openmpi", {"OMPI_CXX": "flagman-c++"}, OPEN_MPI, 0),
        ("flagman mpicxx.openmpi", {"OMPI_CXX": "{wrapper}"}, OPEN_MPI, 1),
        ("flagman mpicxx.mpich", {"MPICH_CXX": "{wrapper}"}, MPICH, 1),
        ("flagman-c++", {"FLAGMAN_CXX": "mpicxx.openmpi", "OMPI_CXX": "flagman-c++"}, OPEN_MPI, 0),
        ("{wrapper}", {"NVCC_WRAPPER_DEFAULT_COMPILER": "mpicxx.openmpi"}, OPEN_MPI, 1),
        ("{launcher} {wrapper} mpicxx.mpich mpicxx.mpich -DKOKKOS_DEPENDENCE", {}, MPICH, 1),
    ],
)
def test_mpi_programs_build_and_run(project, command, variables, runner, cuda):
    need(runner[0], "mpicxx.openmpi", "mpicxx.mpich", "nvcc")
    words = [expand(project, word) for word in command.split()]
    env = {name: expand(project, value) for name, value in variables.items()}
    project.write("main.cpp", MPI_PROGRAM)
    project.run(*words, "-c", "main.cpp", "-o", "main.o", env=env)
    project.run(*words, "main.o", "-o", "app", env=env)
    assert project.run(*runner, "-n", "2", "./app").stdout == f"sum 41 cuda {cuda}\n"
    assert_one_record_each(project, "compile", "link")


@pytest.mark.parametrize(
    ("command", "variables"),
    [
        ("flagman flagman g++", {}),
        ("flagman flagman-c++", {}),
        ("flagman-c++", {"FLAGMAN_CXX": "flagman g++"}),
        ("flagman-c++", {"FLAGMAN_CXX": "{wrapper}"}),
        ("flagman {wrapper}", {}),
        ("flagman nvcc -x cu -ccbin flagman-c++", {}),
        ("{wrapper}", {"NVCC_WRAPPER_DEFAULT_COMPILER": "flagman-c++"}),
        ("{launcher} {wrapper} g++ flagman g++ -DKOKKOS_DEPENDENCE", {}),
        ("{launcher} {wrapper} flagman-c++ flagman-c++ -DKOKKOS_DEPENDENCE", {}),
        ("flagman {launcher} {wrapper} g++ g++ -DKOKKOS_DEPENDENCE", {}),
        ("flagman record -- flagman g++", {}),
        ("flagman record -- flagman-c++", {}),
        ("flagman record -- {wrapper}", {}),
        ("flagman record -- nvcc -x cu", {}),
    ],
)
def test_nested_ways_in(project, command, variables):
    need("g++", "nvcc")
    project.write("a.cpp", "static_assert(FROM_RULE == 20);\n")
    env = {name: expand(project, value) for name, value in variables.items()}
    project.run(*(expand(project, word) for word in command.split()), "-c", "a.cpp", env=env)
    assert project.exists("a.o")
    assert_one_record_each(project, "compile")


def test_a_bare_nvcc_with_flagman_as_its_host_compiler_gives_one_record(project):
    project.write("a.cu", "static_assert(FROM_RULE == 20);\n__global__ void kernel() {}\n")
    project.run(need("nvcc"), "-ccbin", "flagman-c++", "-c", "a.cu")
    assert_one_record_each(project, "compile")


def test_the_outer_record_holds_the_command_that_the_inner_flagman_ran(project):
    need("mpicxx.openmpi", "nvcc")
    project.write("a.cpp")
    project.flagman("mpicxx.openmpi", "-c", "a.cpp", env={"OMPI_CXX": project.nvcc_wrapper})
    [record] = project.records()
    assert record["asked"][0] == "mpicxx.openmpi"
    assert record["run"][0]["arguments"][0].endswith("nvcc")


def test_a_compiler_that_leads_back_to_flagman_stops_with_a_message(project):
    project.write("a.cpp")
    result = project.run("flagman-c++", "-c", "a.cpp", env={"FLAGMAN_CXX": "flagman-c++"}, status=2)
    assert result.stderr.count("leads back to flagman") == 1


def test_c_and_fortran_roles_under_open_mpi(project):
    need("mpicc.openmpi", "mpifort.openmpi", "gfortran")
    env = {"OMPI_CC": "flagman-cc", "OMPI_FC": "flagman-fc"}
    project.write("main.c", MPI_PROGRAM)
    project.run("mpicc.openmpi", "main.c", "-o", "c_app", env=env)
    assert project.run(*OPEN_MPI, "-n", "2", "./c_app").stdout == "sum 41 cuda 0\n"
    project.write("main.F90", "use mpi\nprint '(i0)', FROM_RULE\nend\n")
    project.run("mpifort.openmpi", "main.F90", "-o", "fortran_app", env=env)
    assert project.run("./fortran_app").stdout == "20\n"
    assert [record["language"] for record in project.records()] == ["c", "fortran"]


def test_a_hip_source_compiles_through_hipcc(project):
    project.write(
        "a.hip",
        """
        #include <hip/hip_runtime.h>
        __global__ void kernel(int* out) { *out = FROM_RULE; }
        """,
    )
    project.flagman(need("hipcc"), "--offload-arch=gfx90a", "-c", "a.hip", "-o", "a.o")
    assert "amdgcn-amd-amdhsa--gfx90a" in project.read("a.o")
    assert_one_record_each(project, "compile")
    assert project.records()[0]["language"] == "hip"
