# shellcheck shell=bash
# A .c file is taken as a source and compiled.

echo 'int from_c_file(void) { return 1; }' > util.c
"$NVCC_WRAPPER" -arch=sm_80 -c util.c -o util.o
nm util.o > syms.txt; grep -q from_c_file syms.txt
