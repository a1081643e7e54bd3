#include "workloads/burn/soft_float.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace kiln::burn {
namespace {

// Short mantissas make ties, and a sum that nearly cancels the product makes long shifts.
template <class T>
void agrees_with_fma() {
  for (u64 i = 0; i < 30000; ++i) {
    const auto value = [&](u64 which) {
      const u64 random = derive(i, which);
      const auto digits =
          static_cast<T>(static_cast<i64>(derive(random, 0)) >> (i % 3 == 0 ? random % 64 : 0));
      return std::ldexp(digits, static_cast<int>(random >> 59) - 64);
    };
    const T a = value(0);
    const T b = value(1);
    const T c = i % 4 == 1 ? -(a * b) : value(2);
    const T expected = std::fma(a, b, c);
    const auto usable = [](T x) { return x == 0 || std::abs(x) > T{1e-15F}; };
    if (!usable(a) || !usable(b)) continue;
    ASSERT_EQ(bits_of(soft_fma(a, b, c)), bits_of(expected)) << a << " " << b << " " << c;
  }
}

TEST(SoftFloat, AgreesWithTheHardware) {
  agrees_with_fma<double>();
  agrees_with_fma<float>();
}

TEST(SoftFloat, KnownValues) {
  EXPECT_EQ(soft_fma(0x1p53, 1.0, 1.0), 0x1p53);
  EXPECT_EQ(soft_fma(0x1p53, 1.0, 3.0), 0x1p53 + 4);
  EXPECT_EQ(soft_fma(1 + 0x1p-30, 1 - 0x1p-30, -1.0), -0x1p-60);
  EXPECT_EQ(soft_fma(1.0, 1.0, -0x1p-200), 1.0);
  EXPECT_EQ(bits_of(soft_fma(-2.0F, 0.0F, -0.0F)), 0x80000000U);
  EXPECT_EQ(bits_of(soft_fma(-2.0F, 3.0F, 6.0F)), 0U);
}

}  // namespace
}  // namespace kiln::burn
