# shellcheck shell=bash
# The project's compiler stays nvcc's host compiler when the wrapper is installed apart from the launcher.

mkdir other; ln -s "$NVCC_WRAPPER" other/nvcc_wrapper
cuda_program $'#ifndef __clang__\n#error host compiler was swapped\n#endif' '' > main.cpp
"$KOKKOS_LAUNCH" "$PWD/other/nvcc_wrapper" clang++ clang++ -DKOKKOS_DEPENDENCE -arch=sm_80 -c main.cpp -o main.o
test -s main.o
