# shellcheck shell=bash
# With no architecture flag, as in CMake's compiler check, the installed nvcc still builds a program.

cuda_program '' 'printf("ok");' > main.cpp
"$NVCC_WRAPPER" main.cpp -o app
same "$(./app)" ok
