# shellcheck shell=bash
# -fopenmp applies to both the compile and the link.

cuda_program '#include <omp.h>' $'int n = 0;\n#pragma omp parallel num_threads(2) reduction(+ : n)\nn += 1;\nprintf("%d %d", n, omp_get_max_threads() > 0);' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -fopenmp -c main.cpp -o main.o
"$NVCC_WRAPPER" -arch=sm_80 -fopenmp main.o -o app
same "$(OMP_DYNAMIC=false OMP_THREAD_LIMIT=2 ./app)" '2 1'
