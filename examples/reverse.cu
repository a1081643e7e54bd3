extern "C" __global__ void reverse(int* z, const int* x) {
  __shared__ int tile[GROUP];
  const size_t i = (size_t)blockIdx.x * GROUP + threadIdx.x;
  tile[threadIdx.x] = x[i];
  __syncthreads();
  z[i] = tile[GROUP - 1 - threadIdx.x];
}
