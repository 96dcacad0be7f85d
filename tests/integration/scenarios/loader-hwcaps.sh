#!/usr/bin/env bash
# The loader prefers a library in glibc-hwcaps/LEVEL below a search directory, so flagman env follows that copy too.
set -eu
echo 'int gtl(void) { return 0; }' > gtl.c
echo 'int gtl(void); int work(void) { return gtl(); }' > gpu.c
echo 'int work(void); int main(void) { return work(); }' > main.c
gcc -shared -fPIC gtl.c -Wl,-soname,libmpi_gtl_cuda.so.0 -o libmpi_gtl_cuda.so.0
gcc -shared -fPIC gpu.c ./libmpi_gtl_cuda.so.0 -Wl,-rpath,"$PWD" -Wl,-soname,libwork.so -o libwork.so
echo 'int work(void) { return 0; }' > cpu.c
mkdir -p lib/glibc-hwcaps/x86-64-v2
cp libwork.so lib/glibc-hwcaps/x86-64-v2/
gcc -shared -fPIC cpu.c -Wl,-soname,libwork.so -o lib/libwork.so
gcc main.c -Llib -lwork -Wl,-rpath,"$PWD/lib" -o app
ldd ./app | grep -q libmpi_gtl_cuda || { echo 'needs a loader with the level x86-64-v2'; exit 77; }
FLAGMAN_MACHINE=perlmutter flagman env ./app | tee settings
grep -q 'MPICH_GPU_SUPPORT_ENABLED=1' settings
