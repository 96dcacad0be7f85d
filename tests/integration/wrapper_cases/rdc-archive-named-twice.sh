# shellcheck shell=bash
# An archive of relocatable device code may appear twice on a link line.

echo '__device__ int twice(int x) { return 2 * x; }' > dev.cu
cuda_program $'__device__ int twice(int);\n__global__ void use(int* p) { *p = twice(*p); }' 'printf("ok");' > main.cu
nvcc -arch=sm_80 -dc dev.cu main.cu; ar rc libdev.a dev.o
"$NVCC_WRAPPER" -arch=sm_80 -rdc=true main.o libdev.a libdev.a -o app
same "$(./app)" ok
