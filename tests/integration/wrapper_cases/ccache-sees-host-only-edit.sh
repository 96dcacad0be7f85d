# shellcheck shell=bash
# Under ccache, an edit to code that only the host pass sees is not served from the cache.

export CCACHE_DIR=$PWD/cache
for v in 1 2; do
  cuda_program $'#ifndef __CUDA_ARCH__\nint value() { return '$v$'; }\n#else\nint value();\n#endif' 'printf("%d", value());' > main.cpp
  ccache "$NVCC_WRAPPER" -arch=sm_80 -c main.cpp -o main.o
done
"$NVCC_WRAPPER" -arch=sm_80 main.o -o app
same "$(./app)" 2
