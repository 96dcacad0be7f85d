# shellcheck shell=bash
# --whole-archive applies to the archive it brackets, and only to that one.

for n in kept dropped; do
  printf '#include <cstdio>\nstatic int reg = printf("%s ");\n' $n > $n.cpp
  g++ -c $n.cpp; ar rc lib$n.a $n.o
done
host_main_object '' 'printf("main");'
"$NVCC_WRAPPER" -arch=sm_80 main.o -Wl,--whole-archive libkept.a -Wl,--no-whole-archive libdropped.a -o app
same "$(./app)" 'kept main'
