// Makes one text valid as C++, CUDA C++, OpenCL C and SYCL. Backends put it before each kernel.
#ifndef KILN_PRELUDE_H
#define KILN_PRELUDE_H

#if defined(__OPENCL_VERSION__)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef int i32;
typedef long i64;
#define KILN_KERNEL __kernel
#define KILN_FUNCTION static inline
#define KILN_GLOBAL __global
#define KILN_LOCAL __local
#define KILN_LOCAL_POINTER __local
#define KILN_RESTRICT restrict
#define KILN_UNROLL _Pragma("unroll")
#define KILN_GROUP ((u64)get_group_id(0))
#define KILN_GROUPS ((u64)get_num_groups(0))
#define KILN_ITEM ((u32)get_local_id(0))
#define KILN_ITEMS ((u32)get_local_size(0))
#define KILN_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define KILN_F32_BITS(value) as_uint(value)
#define KILN_F32_FROM(bits) as_float(bits)
#define KILN_F64_BITS(value) as_ulong(value)
#define KILN_F64_FROM(bits) as_double(bits)

#elif defined(__CUDACC__)

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef int i32;
typedef long long i64;
#define KILN_KERNEL extern "C" __global__
#define KILN_FUNCTION static __device__ __forceinline__
#define KILN_GLOBAL
#define KILN_LOCAL __shared__
#define KILN_LOCAL_POINTER
#define KILN_RESTRICT __restrict__
#define KILN_UNROLL _Pragma("unroll")
#define KILN_GROUP ((u64)blockIdx.x)
#define KILN_GROUPS ((u64)gridDim.x)
#define KILN_ITEM threadIdx.x
#define KILN_ITEMS blockDim.x
#define KILN_BARRIER() __syncthreads()
#define KILN_F32_BITS(value) __float_as_uint(value)
#define KILN_F32_FROM(bits) __uint_as_float(bits)
#define KILN_F64_BITS(value) ((u64)__double_as_longlong(value))
#define KILN_F64_FROM(bits) __longlong_as_double((i64)(bits))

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
#define KILN_UNROLL _Pragma("GCC unroll 32")
#define KILN_F32_BITS(value) __builtin_bit_cast(::kiln::u32, value)
#define KILN_F32_FROM(bits) __builtin_bit_cast(float, bits)
#define KILN_F64_BITS(value) __builtin_bit_cast(::kiln::u64, value)
#define KILN_F64_FROM(bits) __builtin_bit_cast(double, bits)

#ifdef SYCL_LANGUAGE_VERSION
#define KILN_KERNEL inline
#define KILN_GLOBAL
#define KILN_LOCAL_POINTER
#define KILN_RESTRICT __restrict__
#define KILN_HERE ::sycl::ext::oneapi::this_work_item::get_work_group<1>()
#define KILN_GROUP (::kiln::u64{KILN_HERE.get_group_id(0)})
#define KILN_GROUPS (::kiln::u64{KILN_HERE.get_group_range(0)})
#define KILN_ITEM (static_cast<::kiln::u32>(KILN_HERE.get_local_id(0)))
#define KILN_ITEMS (static_cast<::kiln::u32>(KILN_HERE.get_local_range(0)))
#define KILN_BARRIER() ::sycl::group_barrier(KILN_HERE)
#define KILN_LOCAL_ARRAY(type, name, count) \
  auto& name = *::sycl::ext::oneapi::group_local_memory_for_overwrite<type[count]>(KILN_HERE)
#endif

#endif

#ifndef KILN_LOCAL_ARRAY
#define KILN_LOCAL_ARRAY(type, name, count) KILN_LOCAL type name[count]
#endif

// Loops over 0 to n - 1, shared among all items. A GPU's items take elements in turn, and a CPU's
// take a run each, which the compiler vectorizes.
#define KILN_GLOBAL_ITEM (KILN_GROUP * KILN_ITEMS + KILN_ITEM)
#define KILN_ALL_ITEMS (KILN_GROUPS * KILN_ITEMS)
#if defined(KILN_ON_HOST) || \
    !(defined(__OPENCL_VERSION__) || defined(__CUDACC__) || defined(SYCL_LANGUAGE_VERSION))
#define KILN_RUN(n) (((n) + 16 * KILN_ALL_ITEMS - 1) / (16 * KILN_ALL_ITEMS) * 16)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KILN_FOR_EACH(i, n)                                         \
  for (u64 i = KILN_GLOBAL_ITEM * KILN_RUN(n),                      \
           i##_end = i + KILN_RUN(n) < (n) ? i + KILN_RUN(n) : (n); \
       i < i##_end; ++i)
// NOLINTEND(bugprone-macro-parentheses)
#else
#define KILN_FOR_EACH(i, n) for (u64 i = KILN_GLOBAL_ITEM; i < (n); i += KILN_ALL_ITEMS)
#endif

#endif
