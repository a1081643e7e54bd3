#include <array>

#include "simd/data.hpp"
#include "simd/fma.hpp"
#include "simd/rows.hpp"
#include "simd/sweeps.hpp"
#include "support/each_isa.hpp"

namespace kiln::simd {
namespace {

KILN_ON_EACH_ISA(Checksums);

struct alignas(64) Block : std::array<u64, 40> {};

Block random_block(u64 key) {
  Block block{};
  for (u32 i = 0; i < block.size(); ++i) block[i] = full_f64_bits(random_word(key, i));
  return block;
}

TEST_P(Checksums, TriadComputesAndSumsWhatItRead) {
  const Block x = random_block(1);
  const Block y = random_block(2);
  for (const Stores stores : {Stores::cached, Stores::non_temporal, Stores::none}) {
    Block z{};
    EXPECT_EQ(checked_triad({z.data(), x.data(), y.data(), 32, Type::f64, -2, stores}),
              checksum({x.data(), 32}) + checksum({y.data(), 32}));
    finish_stores();
    for (std::size_t i = 0; i < z.size(); ++i) {
      const double sum = std::bit_cast<double>(x[i]) - 2 * std::bit_cast<double>(y[i]);
      EXPECT_EQ(z[i], i < 32 && stores != Stores::none ? bits_of(sum) : 0);
    }
  }
}

TEST_P(Checksums, ReplacingAPatternLeavesWrongWordsAsEvidence) {
  const Block base = random_block(3);
  Block block{};
  write_pattern(block.data(), 40, {base.data(), 5});
  EXPECT_EQ(replace_pattern(block.data(), 40, {base.data(), 5}, {base.data(), 9}), checksum(base));
  block[17] ^= 1 << 20;
  EXPECT_NE(replace_pattern(block.data(), 40, {base.data(), 9}, {base.data(), 0}), checksum(base));
  for (std::size_t i = 0; i < block.size(); ++i)
    EXPECT_EQ(block[i] ^ base[i], i == 17 ? 9 ^ 1 << 20 : 0);
}

TEST(Checksum, SeesSwapsAndPairsOfFlipsThatAPlainSumMisses) {
  const Block right = random_block(4);
  for (std::size_t other = 1; other < right.size(); ++other) {
    Block block = right;
    std::swap(block[0], block[other]);
    EXPECT_NE(checksum(block), checksum(right));
    for (int bit = 0; bit < 64; ++bit) {
      block = right;
      block[0] ^= u64{1} << bit;
      block[other] ^= u64{1} << bit;
      EXPECT_NE(checksum(block), checksum(right));
    }
  }
}

TEST_P(Checksums, ColumnSumsSeeTwoFlippedSigns) {
  std::vector<double> c(7 * 19);
  fill_row({5}, std::span(c));
  const auto sums = [&] {
    std::vector<u64> both(2 * 19);
    sum_columns(Matrix<const double>{c.data(), 7, 19, 19},
                {std::span(both).first(19), std::span(both).last(19)});
    return both;
  };
  const auto before = sums();
  for (std::size_t row = 1; row < 7; ++row) {
    for (int turn = 0; turn < 2; ++turn) {
      c[18] = -c[18];
      c[row * 19 + 18] = -c[row * 19 + 18];
      EXPECT_EQ(sums() == before, turn == 1);
    }
  }
}

TEST_P(Checksums, RowsAreTheScalarFormulaFromAnyColumn) {
  std::vector<double> full(77);
  std::vector<float> integers(77);
  fill_row({9, 1000}, std::span(full));
  fill_row({9, 1000, 5}, std::span(integers));
  for (u32 i = 0; i < 77; ++i) {
    EXPECT_EQ(bits_of(full[i]), full_f64_bits(random_word(9, 1000 + i)));
    EXPECT_EQ(integers[i], static_cast<float>(small_integer(random_word(9, 1000 + i), 5)));
    EXPECT_LE(std::abs(integers[i]), 32);
  }
}

TEST_P(Checksums, FmaChainsEndWhereTheyShould) {
  const FmaRun wide = saturate_fma(Type::f64, 1001);
  const FmaRun narrow = saturate_fma(Type::f32, 1001);
  EXPECT_TRUE(wide.right && narrow.right);
  EXPECT_EQ(narrow.operations, 2 * wide.operations);
}

}  // namespace
}  // namespace kiln::simd
