KILN_KERNEL void saxpy(KILN_GLOBAL float* z, KILN_GLOBAL const float* x, KILN_GLOBAL const float* y,
                       float a, u64 n) {
  KILN_FOR_EACH(i, n) z[i] = a * x[i] + y[i];
}
