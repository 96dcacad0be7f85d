# shellcheck shell=bash
# Source, include, object and depfile paths may contain spaces.

mkdir 'my src' 'my inc' 'my sys' 'my out'
echo '#define A 4' > 'my inc/a.h'; echo '#define B 5' > 'my sys/b.h'
cuda_program $'#include "a.h"\n#include <b.h>' 'printf("%d", A * B);' > 'my src/main file.cpp'
"$NVCC_WRAPPER" -arch=sm_80 '-Imy inc' -isystem 'my sys' -MD -MF 'my out/m.d' -c 'my src/main file.cpp' -o 'my out/m.o'
grep -qF 'my\ inc/a.h' 'my out/m.d'
"$NVCC_WRAPPER" -arch=sm_80 'my out/m.o' -o 'my out/the app'
same "$('my out/the app')" 20
