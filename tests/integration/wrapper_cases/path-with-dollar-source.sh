# shellcheck shell=bash disable=SC2016
# A source file whose name holds a dollar sign compiles and finds the header beside it.

mkdir gen; echo '#define V 11' > gen/v.h
cuda_program '#include "v.h"' 'printf("%d", V);' > 'gen/Outer$Inner.cpp'
"$NVCC_WRAPPER" -arch=sm_80 'gen/Outer$Inner.cpp' -o app
same "$(./app)" 11
