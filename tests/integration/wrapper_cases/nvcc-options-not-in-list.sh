# shellcheck shell=bash
# nvcc's own options (--threads, --diag-suppress, -Xfatbin and so on) go to nvcc and take effect.

echo '__global__ void k() { int never_read; }' > k.cpp
"$NVCC_WRAPPER" -arch=sm_80 --threads 2 --diag-suppress 177 -Xfatbin -compress-all --extra-device-vectorization -c k.cpp -o k.o 2> err.txt || { cat err.txt; exit 1; }
test -s k.o; refuse grep -q never_read err.txt
