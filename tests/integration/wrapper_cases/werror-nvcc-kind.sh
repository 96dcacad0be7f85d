# shellcheck shell=bash
# -Werror=cross-execution-space-call goes to nvcc and makes that call an error.

cat > k.cpp <<'END'
int on_host();
__global__ void k() {}
#ifdef BAD
__host__ __device__ int direct() { return on_host(); }
#endif
END
"$NVCC_WRAPPER" -arch=sm_80 -Werror=cross-execution-space-call -c k.cpp -o a.o
"$NVCC_WRAPPER" -arch=sm_80 -DBAD -c k.cpp -o b.o
refuse "$NVCC_WRAPPER" -arch=sm_80 -DBAD -Werror=cross-execution-space-call -c k.cpp -o c.o
