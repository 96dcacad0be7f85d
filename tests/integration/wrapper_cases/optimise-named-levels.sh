# shellcheck shell=bash
# -Os (CMake's MinSizeRel), -Og and -Ofast reach the host compiler.

for pair in -Os:__OPTIMIZE_SIZE__ -Og:__OPTIMIZE__ -Ofast:__FAST_MATH__; do
  cuda_program "#ifndef ${pair#*:}"$'\n#error level was lost\n#endif' '' > main.cpp
  rm -f main.o; "$NVCC_WRAPPER" -arch=sm_80 -O0 "${pair%:*}" -c main.cpp -o main.o; test -s main.o
done
