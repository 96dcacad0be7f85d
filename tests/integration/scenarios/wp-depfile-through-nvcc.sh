#!/usr/bin/env bash
# -Wp,-MMD,FILE through nvcc_wrapper lists the source and its header.
set -eu
command -v nvcc > /dev/null || { echo "needs nvcc on PATH"; exit 77; }
echo 'int f();' > own.h; printf '#include "own.h"\n__global__ void k() {}\n' > a.cpp
"$PREFIX/libexec/flagman/nvcc_wrapper" -arch=sm_80 -Wp,-MMD,a.d -c a.cpp -o a.o
grep own.h a.d
grep a.cpp a.d
if grep tmpxft a.d; then exit 1; fi
