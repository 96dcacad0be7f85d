# shellcheck shell=bash
# -std=c++23 either gives a standard newer than C++20 or prints a message naming it.

cuda_program '' 'printf("%ld", __cplusplus);' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -std=c++17 -c main.cpp -o control.o; test -s control.o
if "$NVCC_WRAPPER" -arch=sm_80 -std=c++17 -std=c++23 main.cpp -o app > log.txt 2>&1 && [ "$(./app)" -gt 202002 ]; then exit 0; fi
cat log.txt; grep -qF 'c++23' log.txt
