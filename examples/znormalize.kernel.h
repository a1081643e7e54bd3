// Gives each of `count` series a mean of 0 and a deviation of 1.
KILN_KERNEL void znormalize(KILN_GLOBAL float* z, KILN_GLOBAL const float* x, u32 length,
                            u64 count) {
  KILN_FOR_EACH(series, count) {
    KILN_GLOBAL const float* values = x + series * length;
    float mean = 0;
    for (u32 i = 0; i < length; ++i) mean += values[i];
    mean /= (float)length;
    float squares = 0;
    for (u32 i = 0; i < length; ++i) squares += (values[i] - mean) * (values[i] - mean);
    const float scale = squares > 0 ? sqrt((float)length / squares) : 0;
    for (u32 i = 0; i < length; ++i) z[series * length + i] = (values[i] - mean) * scale;
  }
}
