#pragma once

#include <gtest/gtest.h>

#include "simd/isa.hpp"

namespace kiln::test {

/// A fixture for tests that run once per instruction set that this processor has.
class EachIsa : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    simd::use_instruction_set(GetParam());
    ASSERT_EQ(simd::instruction_set(), GetParam());
  }
  void TearDown() override { simd::use_instruction_set(simd::instruction_sets().front()); }
};

#define KILN_ON_EACH_ISA(suite)                                                             \
  typedef ::kiln::test::EachIsa suite;                                                      \
  INSTANTIATE_TEST_SUITE_P(Isa, suite, testing::ValuesIn(::kiln::simd::instruction_sets()), \
                           [](const auto& each) { return each.param; })

}  // namespace kiln::test
