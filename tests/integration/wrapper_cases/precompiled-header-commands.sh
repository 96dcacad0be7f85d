# shellcheck shell=bash
# The two commands CMake issues for target_precompile_headers give a working program.

printf '#pragma once\n#include <cstdio>\nstruct Shared { int v = 13; };\n' > pch.hxx; : > pch.hxx.cxx
cuda_program '' 'printf("%d", Shared().v);' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -Winvalid-pch -x c++-header -include "$PWD/pch.hxx" -o pch.hxx.gch -c pch.hxx.cxx
test -e pch.hxx.gch
"$NVCC_WRAPPER" -arch=sm_80 -Winvalid-pch -include "$PWD/pch.hxx" -o main.o -c main.cpp
"$NVCC_WRAPPER" -arch=sm_80 main.o -o app
same "$(./app)" 13
