# shellcheck shell=bash
# -Wa, options with several commas reach the assembler.

cuda_program '' '' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -Wa,--defsym,stamp=42 -c main.cpp -o main.o
nm main.o > syms.txt; grep -q '2a a stamp' syms.txt
