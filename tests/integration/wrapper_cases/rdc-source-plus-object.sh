# shellcheck shell=bash
# Compiling a source and linking a relocatable device object in one command resolves device symbols.

echo '__device__ int twice(int x) { return 2 * x; }' > dev.cu
nvcc -arch=sm_80 -dc dev.cu
cuda_program $'__device__ int twice(int);\n__global__ void use(int* p) { *p = twice(*p); }' 'printf("ok");' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -rdc=true main.cpp dev.o -o app
same "$(./app)" ok
