// C = A·B in column-major order, for any sizes. REAL is the element type.

#define GEMM_PARAMETERS                                                                     \
  KILN_GLOBAL const REAL *KILN_RESTRICT a, KILN_GLOBAL const REAL *KILN_RESTRICT b,         \
      KILN_GLOBAL REAL *KILN_RESTRICT c, u64 a_offset, u64 b_offset, u64 c_offset, u64 lda, \
      u64 ldb, u64 ldc, u32 m, u32 n, u32 k

#ifdef SIDE

// For GPUs. A group of SIDE² items stages slices of A and B in local memory, and each item keeps
// EACH² sums in registers.
#define TILE (SIDE * EACH)
#define DEPTH 8

KILN_KERNEL void gemm(GEMM_PARAMETERS) {
  KILN_LOCAL REAL a_slice[DEPTH][TILE];
  KILN_LOCAL REAL b_slice[DEPTH][TILE + 4];  // Padded, since it is written down its columns.
  const u32 tiles_down = (m + TILE - 1) / TILE;
  const u32 row = (u32)(KILN_GROUP % tiles_down) * TILE;
  const u32 column = (u32)(KILN_GROUP / tiles_down) * TILE;
  const u32 x = KILN_ITEM % SIDE;
  const u32 y = KILN_ITEM / SIDE;
  REAL sum[EACH][EACH];
  KILN_UNROLL
  for (u32 e = 0; e < EACH * EACH; ++e) sum[e / EACH][e % EACH] = 0;

  for (u32 first = 0; first < k; first += DEPTH) {
    for (u32 e = KILN_ITEM; e < DEPTH * TILE; e += SIDE * SIDE) {
      const u32 i = row + e % TILE;
      const u32 p = first + e / TILE;
      a_slice[e / TILE][e % TILE] = i < m && p < k ? a[a_offset + p * lda + i] : 0;
      const u32 j = column + e / DEPTH;
      const u32 q = first + e % DEPTH;
      b_slice[e % DEPTH][e / DEPTH] = j < n && q < k ? b[b_offset + j * ldb + q] : 0;
    }
    KILN_BARRIER();
    KILN_UNROLL
    for (u32 p = 0; p < DEPTH; ++p) {
      KILN_UNROLL
      for (u32 j = 0; j < EACH; ++j) {
        KILN_UNROLL
        for (u32 i = 0; i < EACH; ++i)
          sum[j][i] += a_slice[p][i * SIDE + x] * b_slice[p][y * EACH + j];
      }
    }
    KILN_BARRIER();
  }
  KILN_UNROLL
  for (u32 e = 0; e < EACH * EACH; ++e) {
    const u32 i = row + e % EACH * SIDE + x;
    const u32 j = column + y * EACH + e / EACH;
    if (i < m && j < n) c[c_offset + j * ldc + i] = sum[e / EACH][e % EACH];
  }
}

#else

// For CPUs, with one item a group. It packs ROWS × DEPTH of A into its part of `scratch`, and
// keeps VECTORS × WIDTH sums in vector registers of LANES elements each. OpenCL only.
#define JOIN_NOW(x, y) x##y
#define JOIN(x, y) JOIN_NOW(x, y)
typedef JOIN(REAL, LANES) Vector;
typedef Vector __attribute__((aligned(sizeof(REAL)))) LooseVector;
#define HEIGHT (VECTORS * LANES)

KILN_FUNCTION void pack(KILN_GLOBAL REAL* packed, KILN_GLOBAL const REAL* a, u64 lda, u32 rows,
                        u32 depth) {
  for (u64 p = 0; p < depth; ++p) {
    for (u64 i = 0; i < rows; i += HEIGHT) {
      KILN_GLOBAL REAL* to = packed + i * depth + p * HEIGHT;
      KILN_GLOBAL const REAL* from = a + p * lda + i;
      if (i + HEIGHT <= rows) {
        KILN_UNROLL
        for (u32 v = 0; v < VECTORS; ++v)
          ((KILN_GLOBAL Vector*)to)[v] = ((KILN_GLOBAL const LooseVector*)from)[v];
      } else {
        for (u32 e = 0; e < HEIGHT; ++e) to[e] = i + e < rows ? from[e] : 0;
      }
    }
  }
}

KILN_FUNCTION void multiply_tile(KILN_GLOBAL const Vector* a, KILN_GLOBAL const REAL* b, u64 ldb,
                                 KILN_GLOBAL REAL* c, u64 ldc, u32 rows, u32 columns, u32 depth,
                                 bool accumulate) {
  Vector sum[WIDTH][VECTORS];
  KILN_GLOBAL const REAL* column[WIDTH];
  KILN_UNROLL
  for (u32 j = 0; j < WIDTH; ++j) {
    column[j] = b + min(j, columns - 1) * ldb;
    KILN_UNROLL
    for (u32 v = 0; v < VECTORS; ++v) sum[j][v] = 0;
  }
  for (u64 p = 0; p < depth; ++p) {
    KILN_UNROLL
    for (u32 j = 0; j < WIDTH; ++j) {
      KILN_UNROLL
      for (u32 v = 0; v < VECTORS; ++v) sum[j][v] += a[p * VECTORS + v] * column[j][p];
    }
  }
  KILN_UNROLL
  for (u32 j = 0; j < WIDTH; ++j) {
    KILN_UNROLL
    for (u32 v = 0; v < VECTORS; ++v) {
      KILN_GLOBAL REAL* out = c + j * ldc + v * LANES;
      if (j < columns && (v + 1) * LANES <= rows) {
        *(KILN_GLOBAL LooseVector*)out =
            accumulate ? *(KILN_GLOBAL LooseVector*)out + sum[j][v] : sum[j][v];
      } else if (j < columns && v * LANES < rows) {
        const Vector part = sum[j][v];
        for (u32 e = 0; v * LANES + e < rows; ++e)
          out[e] = (accumulate ? out[e] : 0) + ((const REAL*)&part)[e];
      }
    }
  }
}

KILN_KERNEL void gemm(GEMM_PARAMETERS, KILN_GLOBAL REAL* KILN_RESTRICT scratch, u32 block_rows,
                      u32 block_columns) {
  KILN_GLOBAL REAL* packed = scratch + KILN_GROUP * (ROWS * DEPTH);
  const u64 down = (m + block_rows - 1) / block_rows;
  const u64 across = (n + block_columns - 1) / block_columns;
  for (u64 block = KILN_GROUP; block < down * across; block += KILN_GROUPS) {
    const u32 row = (u32)(block % down) * block_rows;
    const u32 rows = min(block_rows, m - row);
    const u32 column = (u32)(block / down) * block_columns;
    const u32 end = min(column + block_columns, n);
    for (u32 p = 0; p < k; p += DEPTH) {
      const u32 depth = min((u32)DEPTH, k - p);
      pack(packed, a + a_offset + p * lda + row, lda, rows, depth);
      for (u32 j = column; j < end; j += WIDTH) {
        for (u32 i = 0; i < rows; i += HEIGHT) {
          multiply_tile((KILN_GLOBAL const Vector*)(packed + i * depth), b + b_offset + j * ldb + p,
                        ldb, c + c_offset + j * ldc + row + i, ldc, rows - i, end - j, depth,
                        p > 0);
        }
      }
    }
  }
}

#endif
