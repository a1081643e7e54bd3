// Makes one text valid as C++, CUDA C++ and OpenCL C. Backends put it before each kernel.
#ifndef KILN_PRELUDE_H
#define KILN_PRELUDE_H

#if defined(__OPENCL_VERSION__)

typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef int i32;
typedef long i64;
#define KILN_FUNCTION static inline

#elif defined(__CUDACC__)

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef int i32;
typedef long long i64;
#define KILN_FUNCTION static __device__ __forceinline__

#else

#include <cstdint>

namespace kiln {
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
}  // namespace kiln
#define KILN_FUNCTION [[gnu::always_inline]] inline

#endif

#define KILN_UNROLL _Pragma("GCC unroll 32")

#endif
