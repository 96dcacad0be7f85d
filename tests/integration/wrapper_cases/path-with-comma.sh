# shellcheck shell=bash
# Include directories may contain commas, as CI matrix workspaces often do.

mkdir 'cc=gcc,gpu=on' 'os=el9,mpi=off'
echo '#define A 2' > 'cc=gcc,gpu=on/a.h'; echo '#define B 3' > 'os=el9,mpi=off/b.h'
cuda_program $'#include "a.h"\n#include <b.h>' 'printf("%d", A * B);' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -Icc=gcc,gpu=on -isystem os=el9,mpi=off main.cpp -o app
same "$(./app)" 6
