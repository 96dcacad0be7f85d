# shellcheck shell=bash
# -Werror makes a host warning fatal even when it is the last word of the command.

cuda_program 'int loose(int ignored) { return 1; }' '' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -Wunused-parameter -c main.cpp -o a.o
refuse "$NVCC_WRAPPER" -arch=sm_80 -Wunused-parameter -c main.cpp -o b.o -Werror
