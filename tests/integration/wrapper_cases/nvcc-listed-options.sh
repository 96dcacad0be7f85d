# shellcheck shell=bash
# Options that Kokkos's script knows (-Xptxas -v, --fmad, -extended-lambda, -include) keep working.

echo '#define FORCED 1' > forced.h
cat > k.cpp <<'END'
template <class F> __global__ void apply(F f) { f(FORCED); }
void go() { apply<<<1, 1>>>([] __device__(int) {}); }
END
"$NVCC_WRAPPER" -arch=sm_80 -Xptxas -v --fmad=false -extended-lambda -include forced.h -c k.cpp -o k.o > log.txt 2>&1 || { cat log.txt; exit 1; }
grep -q registers log.txt
