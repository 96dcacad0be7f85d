# shellcheck shell=bash
# A marked C++ command is compiled as CUDA; an unmarked one and a C command are left alone.

cuda_program '' '' > cuda.cpp
printf '#ifdef __NVCC__\n#error went to nvcc\n#endif\n' | tee plain.cpp > plain.c
"$KOKKOS_LAUNCH" "$NVCC_WRAPPER" g++ "$(command -v g++)" -DKOKKOS_DEPENDENCE -arch=sm_80 -c cuda.cpp -o a.o
"$KOKKOS_LAUNCH" "$NVCC_WRAPPER" g++ g++ -c plain.cpp -o b.o
"$KOKKOS_LAUNCH" "$NVCC_WRAPPER" g++ gcc -DKOKKOS_DEPENDENCE -c plain.c -o c.o
test -s a.o; test -s b.o; test -s c.o
