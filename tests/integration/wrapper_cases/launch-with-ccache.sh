# shellcheck shell=bash
# With ccache between the launcher and the compiler, the source is compiled as CUDA and the repeat is a cache hit.

export CCACHE_DIR=$PWD/cache; cuda_program '' '' > main.cpp
for _ in 1 2; do
  rm -f main.o; "$KOKKOS_LAUNCH" "$NVCC_WRAPPER" g++ ccache g++ -DKOKKOS_DEPENDENCE -arch=sm_80 -c main.cpp -o main.o
done
test -s main.o; ccache --print-stats > stats.txt
grep -Eq '^(direct|preprocessed)_cache_hit[[:space:]]+[1-9]' stats.txt
