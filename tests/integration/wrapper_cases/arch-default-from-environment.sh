# shellcheck shell=bash
# NVCC_WRAPPER_DEFAULT_ARCH sets the default, and -arch still overrides it.

cuda_program 'static_assert(__CUDA_ARCH_LIST__ == WANT, "wrong architecture");' '' > main.cpp
export NVCC_WRAPPER_DEFAULT_ARCH=sm_90
"$NVCC_WRAPPER" -DWANT=900 -c main.cpp -o a.o
"$NVCC_WRAPPER" -DWANT=800 -arch=sm_80 -c main.cpp -o b.o
test -s a.o; test -s b.o
