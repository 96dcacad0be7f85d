# shellcheck shell=bash
# -MD without -MF writes the .d file beside the object and prints nothing.

mkdir obj; echo '#define A 1' > a.h; cuda_program '#include "a.h"' '' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -MD -c main.cpp -o obj/main.o > out.txt
grep -q 'a\.h' obj/main.d; test ! -s out.txt
