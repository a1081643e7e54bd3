__kernel void reverse(__global int* z, __global const int* x) {
  __local int tile[GROUP];
  tile[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  z[get_global_id(0)] = tile[GROUP - 1 - get_local_id(0)];
}
