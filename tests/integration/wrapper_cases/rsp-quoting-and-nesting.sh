# shellcheck shell=bash
# An @file of any name follows GCC's rules: both kinds of quote, backslashes, and further @files.

mkdir 'a dir' 'b dir'; echo '#define A 1' > 'a dir/a.h'; echo '#define B 2' > 'b dir/b.h'
cuda_program $'#include "a.h"\n#include "b.h"' 'printf("%d %s", A + B, NAME);' > main.cpp
cat > outer.args <<'END'
"-Ia dir" '-DNAME="p q"'
@inner.args
END
echo '-Ib\ dir' > inner.args
"$NVCC_WRAPPER" -arch=sm_80 @outer.args main.cpp -o app
same "$(./app)" '3 p q'
