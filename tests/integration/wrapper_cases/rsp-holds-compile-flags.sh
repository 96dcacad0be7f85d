# shellcheck shell=bash
# Compile flags inside an @file, nvcc's own included, take effect.

mkdir inc; echo '#define A 3' > inc/a.h
cuda_program '#include "a.h"' 'printf("%d %d %ld", A * B, __CUDA_ARCH_LIST__, __cplusplus);' > main.cpp
echo '-Iinc -DB=4 -std=c++20 -arch=sm_90' > main.o.rsp
"$NVCC_WRAPPER" @main.o.rsp -c main.cpp -o main.o
"$NVCC_WRAPPER" -arch=sm_90 main.o -o app
same "$(./app)" '12 900 202002'
