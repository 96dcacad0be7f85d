// Adds up squares on a GPU, or says that there is none.
#include <cstdio>

__device__ int total;

__global__ void add_squares() {
  atomicAdd(&total, threadIdx.x * threadIdx.x);
}

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::printf("Built with CUDA %d.%d. There is no GPU here to run on.\n", __CUDACC_VER_MAJOR__,
                __CUDACC_VER_MINOR__);
    return 0;
  }
  add_squares<<<1, 11>>>();
  int sum = 0;
  cudaError_t status = cudaGetLastError();
  if (status == cudaSuccess) {
    status = cudaMemcpyFromSymbol(&sum, total, sizeof sum);
  }
  if (status != cudaSuccess) {
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
    return 1;
  }
  std::printf("On the GPU, the squares up to 10 add up to %d.\n", sum);
}
