# shellcheck shell=bash
# Two CUDA objects built with CMake's -flto flags link into a working program.

echo '__global__ void other() {} int part() { return 3; }' > part.cpp
cuda_program 'int part();' 'printf("%d", part());' > main.cpp
flags=(-arch=sm_80 -O2 -flto -fno-fat-lto-objects)
"$NVCC_WRAPPER" "${flags[@]}" -c part.cpp -o part.o
"$NVCC_WRAPPER" "${flags[@]}" -c main.cpp -o main.o
"$NVCC_WRAPPER" "${flags[@]}" main.o part.o -o app
same "$(./app)" 3
