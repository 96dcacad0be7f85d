# shellcheck shell=bash
# Several -gencode options build for every architecture named.

cuda_program '' 'int a[] = {__CUDA_ARCH_LIST__}; for (int x : a) printf("%d;", x);' > main.cpp
"$NVCC_WRAPPER" -gencode arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90 main.cpp -o app
same "$(./app)" '800;900;'
