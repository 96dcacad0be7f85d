# shellcheck shell=bash
# An IDE's probe (-xc++ -E -dM -v on standard input) lists macros and include directories.

"$NVCC_WRAPPER" -arch=sm_80 -xc++ -E -dM -v - < /dev/null > out.txt 2> err.txt || { cat err.txt; exit 1; }
grep -q 'define __cplusplus' out.txt; grep -q 'search starts here' err.txt
