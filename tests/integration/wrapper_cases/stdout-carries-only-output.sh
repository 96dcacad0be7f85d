# shellcheck shell=bash
# With -std=gnu++17 and two -O levels, -M prints a rule make can read and no chatter.

echo '#define A 1' > a.h; cuda_program '#include "a.h"' '' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -std=gnu++17 -O2 -O3 -M main.cpp > deps.mk
grep -q 'a\.h' deps.mk
printf 'main.o:\n\ttouch $@\ninclude deps.mk\n' > Makefile
make -s main.o
