# shellcheck shell=bash
# Headers found through -isystem raise no warnings under -Werror; the same header through -I does.

mkdir tpl; echo 'inline int loose(int ignored) { return 1; }' > tpl/t.h
cuda_program '#include <t.h>' 'return loose(0) - 1;' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -Werror -Wunused-parameter -isystem tpl -c main.cpp -o a.o
refuse "$NVCC_WRAPPER" -arch=sm_80 -Werror -Wunused-parameter -Itpl -c main.cpp -o b.o
