# shellcheck shell=bash
# -x cu makes a file with an unknown suffix a CUDA source.

cuda_program '' 'printf("ok");' > main.kernel
"$NVCC_WRAPPER" -arch=sm_80 -x cu -c main.kernel -o main.o
"$NVCC_WRAPPER" -arch=sm_80 main.o -o app
same "$(./app)" ok
