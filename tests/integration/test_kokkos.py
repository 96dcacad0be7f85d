"""Against a real install of Kokkos with its CUDA backend, which --kokkos names.

Its nvcc has to be first on PATH. Programs are only built, unless there is a GPU to run them on.
"""

import shutil

import pytest
from harness import ROOT
from test_editors import assert_clang_reads

EXAMPLE = ROOT / "share/flagman/examples/hello"
REDUCTION = """
    #include <Kokkos_Core.hpp>
    __attribute__((visibility("default"))) int largest() {
      Kokkos::MinMaxScalar<int> range;
      Kokkos::parallel_reduce(
          1000, KOKKOS_LAMBDA(int i, Kokkos::MinMaxScalar<int>& r) {
            r.min_val = i < r.min_val ? i : r.min_val;
            r.max_val = i > r.max_val ? i : r.max_val;
          }, Kokkos::MinMax<int>(range));
      return range.max_val;
    }
"""
MAIN = """
    #include <Kokkos_Core.hpp>
    int largest();
    int main() {
      Kokkos::ScopeGuard kokkos;
      std::printf("%d\\n", largest());
    }
"""
PROJECT = """
    cmake_minimum_required(VERSION 3.20)
    project(client CXX CUDA)
    set(CMAKE_CXX_STANDARD 17)
    set(CMAKE_CUDA_STANDARD 17)
    set(CMAKE_CXX_EXTENSIONS OFF)
    find_package(Kokkos REQUIRED)
    add_library(client SHARED reduction.cpp)
    target_link_libraries(client Kokkos::kokkos)
    if(AS_CUDA)
      set_source_files_properties(reduction.cpp PROPERTIES LANGUAGE CUDA)
      set_target_properties(client PROPERTIES CUDA_VISIBILITY_PRESET hidden LINKER_LANGUAGE CXX)
    endif()
    add_executable(app main.cpp)
    target_link_libraries(app client Kokkos::kokkos)
"""


def check_on_a_gpu(box, program, expected):
    assert box.exists(program)
    if not shutil.which("nvidia-smi"):
        pytest.skip("it is built, but running it needs a GPU")
    assert expected in box.run(program).stdout


def test_a_launcher_is_all_that_a_client_needs(box, cuda_kokkos):
    options = [
        f"-DKokkos_ROOT={cuda_kokkos}",
        "-DCMAKE_CXX_COMPILER_LAUNCHER=flagman",
        "-DHELLO_CUDA=OFF",
    ]
    box.cmake(*options, source=EXAMPLE, module=False)
    box.build()

    assert_clang_reads(box, "build", EXAMPLE / "gaps.cpp")
    check_on_a_gpu(box, "build/gaps", "Kokkos on Cuda found 10 of 10 gaps")


def test_a_cuda_source_with_hidden_visibility(box, cuda_kokkos):
    if not list(cuda_kokkos.glob("lib*/libkokkoscore.so")):
        pytest.skip("needs a shared Kokkos")
    for name, text in (
        ("reduction.cpp", REDUCTION),
        ("main.cpp", MAIN),
        ("CMakeLists.txt", PROJECT),
    ):
        box.write(name, text)
    box.cmake(f"-DKokkos_ROOT={cuda_kokkos}", "-DAS_CUDA=ON")
    box.build()
    assert box.audit("build", "build/app") == {}
    check_on_a_gpu(box, "build/app", "999\n")
