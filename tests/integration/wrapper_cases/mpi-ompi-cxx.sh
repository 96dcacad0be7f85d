# shellcheck shell=bash
# mpicxx with OMPI_CXX set to the wrapper builds a CUDA source that calls MPI.

cuda_program '#include <mpi.h>' 'int a = 0, b = 0; MPI_Get_version(&a, &b); printf("%d", a == MPI_VERSION);' > main.cpp
OMPI_CXX=$NVCC_WRAPPER mpicxx -arch=sm_80 -DOMPI_SKIP_MPICXX main.cpp -o app
same "$(./app)" 1
