# shellcheck shell=bash disable=SC2016
# Without -MT the rule names the -o path, so make rebuilds after a header changes.

mkdir obj; echo '#define A 1' > a.h; cuda_program '#include "a.h"' '' > main.cpp
printf 'obj/main.o: main.cpp\n\t"$$NVCC_WRAPPER" -arch=sm_80 -MMD -MF obj/main.d -c $< -o $@\n-include obj/main.d\n' > Makefile
make -s; make -q
touch -d '+1 minute' a.h
rc=0; make -q 2> /dev/null || rc=$?
same $rc 1
