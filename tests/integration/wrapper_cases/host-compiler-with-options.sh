# shellcheck shell=bash
# NVCC_WRAPPER_DEFAULT_COMPILER may carry options after the program name.

cuda_program '' 'printf("%d", (int)(char)200);' > main.cpp
NVCC_WRAPPER_DEFAULT_COMPILER='g++ -funsigned-char' "$NVCC_WRAPPER" -arch=sm_80 main.cpp -o app
same "$(./app)" 200
