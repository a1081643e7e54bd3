// What every backend must do. KILN_TEST_BACKEND names the one to test, on each of its devices.
#include <gmock/gmock.h>

#include <bit>
#include <numeric>

#include "backends/backends.hpp"
#include "kiln/error.hpp"
#include "kiln/prelude.h"
#include "support/rig.hpp"
#include "support/tensor.hpp"
#include "system/clock.hpp"
#include "workloads/blas/device_gemm.hpp"

namespace kiln {
namespace {

using burn::Workload;
using test::Findings;
using test::Trial;

Backend& backend() {
  static const auto made = make_backend(environment("KILN_TEST_BACKEND").value_or("cpu"));
  return *made;
}

void affine_on_host(const GroupRange& range, u64* z, const u32* x, u64 n, u64 offset, float scale) {
  for (u64 i = range.first * range.grid.group_size;
       i < std::min(n, range.last * range.grid.group_size); ++i) {
    z[i] = offset + static_cast<u64>(scale * static_cast<float>(x[i])) * 3;
  }
}

const Program affine{{"affine", R"(
KILN_KERNEL void affine(KILN_GLOBAL u64* z, KILN_GLOBAL const u32* x, u64 n, u64 offset, float scale) {
  const u64 i = KILN_GROUP * KILN_ITEMS + KILN_ITEM;
  if (i < n) z[i] = offset + (u64)(scale * x[i]) * FACTOR;
})",
                      host_kernel<affine_on_host>},
                     {{"FACTOR", "3"}}};

class Conformance : public testing::TestWithParam<DeviceInfo> {
 protected:
  void SetUp() override {
    static std::map<std::string, std::unique_ptr<Device>> open;
    auto& device = open[m_info.uuid + std::to_string(m_info.ordinal)];
    if (!device) device = backend().open(m_info);
    m_device = device.get();
    // A few slots are enough to show that they work.
    m_info.uses_host_memory = true;
  }
  Queue& queue() { return m_device->queue(); }
  template <class T>
  std::unique_ptr<Buffer> holding(const std::vector<T>& values) {
    auto buffer = queue().allocate(values.size() * sizeof(T), Placement::device);
    queue().upload(*buffer, 0, values.data(), buffer->bytes());
    queue().finish();
    return buffer;
  }
  template <class T>
  std::vector<T> contents(const Buffer& buffer) {
    std::vector<T> values(buffer.bytes() / sizeof(T));
    queue().download(values.data(), buffer, 0, buffer.bytes());
    queue().finish();
    return values;
  }
  [[nodiscard]] std::vector<Trial> trials(u64 side, u64 length) const {
    std::vector<Trial> all{{Workload::memory, Type::f64, length * 64},
                           {Workload::link, Type::f64, length * 64}};
    for (const Type type : m_info.types) {
      all.push_back({Workload::gemm, type, side});
      if (type == Type::f64 || type == Type::f32)
        all.push_back({Workload::stream, type, length * 8 - 3});
    }
    return all;
  }
  void expect_passes(const std::vector<Trial>& all) {
    for (const Trial& trial : all) {
      const Findings found = test::run_trial(*m_device, m_info, trial);
      EXPECT_EQ(found.faults, 0U) << name_of(trial.workload) << " " << name_of(trial.type) << " "
                                  << trial.size << ": " << found.mismatches.at(0).message;
      EXPECT_THAT(found.work, testing::Each(testing::Gt(0)));
    }
  }
  // Small integers, so that any order of summing gives the same.
  void expect_product(const std::function<void(const Product&)>& multiply, std::size_t m,
                      std::size_t n, std::size_t k) {
    std::vector<float> a(4 * 64 + (m + 4) * k);
    std::vector<float> b((k + 8) * n);
    std::vector<float> c((m + 4) * n, -1);
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<float>(i * 7 % 11) - 5;
    for (std::size_t i = 0; i < b.size(); ++i) b[i] = static_cast<float>(i * 5 % 13) - 6;
    const auto d_a = holding(a);
    const auto d_b = holding(b);
    const auto d_c = holding(c);
    multiply({Type::f32, m, n, k, {*d_a, 256, m + 4}, {*d_b, 0, k + 8}, {*d_c, 0, m + 4}});
    for (std::size_t j = 0; j < n; ++j) {
      for (std::size_t i = 0; i < m; ++i) {
        float& sum = c[j * (m + 4) + i] = 0;
        for (std::size_t p = 0; p < k; ++p) sum += a[256 + p * (m + 4) + i] * b[j * (k + 8) + p];
      }
    }
    EXPECT_EQ(contents<float>(*d_c), c) << m << " " << n << " " << k;
  }

  DeviceInfo m_info = GetParam();
  Device* m_device = nullptr;
};

INSTANTIATE_TEST_SUITE_P(Devices, Conformance, testing::ValuesIn(backend().list()));

TEST_P(Conformance, CopiesRunInOrderAtAnyOffset) {
  const auto pinned = queue().allocate(1001, Placement::pinned);
  std::iota(pinned->host<u8>(), pinned->host<u8>() + 1001, u8{1});
  const auto first = holding(std::vector<u8>(1001));
  const auto second = holding(std::vector<u8>(1001, 255));
  queue().upload(*first, 3, pinned->host(), 997);
  queue().copy(*second, *first, 1000);
  queue().download(pinned->host(), *second, 2, 999);
  queue().mark()->wait();
  const u8* back = pinned->host<u8>();
  EXPECT_THAT(std::vector({back[0], back[1], back[997], back[998]}),
              testing::ElementsAre(0, 1, 997 % 256, 255));
}

TEST_P(Conformance, KernelsGetTheirBuffersNumbersAndDefines) {
  const auto kernel = queue().compile(affine);
  const auto x = holding(std::vector<u32>{2, 4, 6, 8, 10});
  const auto z = holding(std::vector<u64>(6, 7));
  const u64 big = u64{1} << 40;
  const std::size_t size = std::min<std::size_t>(kernel->max_group_size(), 2);
  (*kernel)({6 / size, size}, {*z, *x, u64{5}, big, 0.5F});
  EXPECT_THAT(contents<u64>(*z),
              testing::ElementsAre(big + 3, big + 6, big + 9, big + 12, big + 15, 7));
}

TEST_P(Conformance, SharedMemoryIsTheSameOnBothSides) {
  std::unique_ptr<Buffer> z;
  try {
    z = queue().allocate(8, Placement::shared);
  } catch (const Untestable& error) {
    GTEST_SKIP() << error.what();
  }
  const auto x = queue().allocate(4, Placement::shared);
  *x->host<u32>() = 5;
  const auto kernel = queue().compile(affine);
  (*kernel)({1, 1}, {*z, *x, u64{1}, u64{1}, 1.0F});
  queue().finish();
  EXPECT_EQ(*z->host<u64>(), 16U);
}

TEST_P(Conformance, LaterWorkWaitsForACopyBesideTheQueue) {
  const auto pinned = queue().allocate(1 << 22, Placement::pinned);
  std::fill_n(pinned->host<u8>(), pinned->bytes(), 7);
  const auto buffer = holding(std::vector<u8>(pinned->bytes()));
  const auto copied = queue().upload_beside(*buffer, pinned->host(), pinned->bytes());
  EXPECT_EQ(contents<u8>(*buffer), std::vector<u8>(pinned->bytes(), 7));
  copied->wait();
}

TEST_P(Conformance, KernelsReadAndWriteMappedMemory) {
  const auto x = queue().allocate(4, Placement::mapped);
  const auto z = queue().allocate(8, Placement::mapped);
  *reinterpret_cast<u32*>(queue().map(*x, true)) = 5;
  queue().unmap(*x);
  (*queue().compile(affine))({1, 1}, {*z, *x, u64{1}, u64{1}, 1.0F});
  queue().finish();
  EXPECT_EQ(*reinterpret_cast<u64*>(queue().map(*z, false)), 16U);
  queue().unmap(*z);
}

TEST_P(Conformance, TheDevicesClockAgreesWithTheHosts) {
  const auto a = holding(std::vector<u8>(1 << 24));
  const auto b = holding(std::vector<u8>(1 << 24));
  const double began = now();
  const auto start = queue().mark();
  for (int i = 0; i < 8; ++i) queue().copy(*b, *a, a->bytes());
  const double seconds = queue().mark()->seconds_since(*start);
  EXPECT_GT(seconds, 1e-5);
  EXPECT_LE(seconds, 1.01 * (now() - began));
}

TEST_P(Conformance, WhatCannotBeDoneIsNoFaultOfTheDevice) {
  EXPECT_THROW(queue().allocate(std::size_t{1} << 60, Placement::device), Untestable);
  EXPECT_THROW(queue().compile({{"broken", "not a kernel"}}), Untestable);
  EXPECT_THROW(queue().compile({{"absent"}}), Untestable);
}

TEST_P(Conformance, SmallProductsOfAnyShapeInBothForms) {
  if (m_info.is_cpu()) return expect_passes(trials(5, 1));
  for (const bool for_cpus : {false, true}) {
    if (for_cpus && m_info.backend == "cuda") continue;
    m_info.runs_on_host = for_cpus;
    m_info.compute_units = 3;
    blas::DeviceGemm gemm(queue(), m_info, Type::f32);
    for (const auto& [m, n, k] : {std::tuple(1, 1, 1), {131, 7, 9}, {5, 130, 3}, {17, 3, 515}})
      expect_product(std::ref(gemm), m, n, k);
  }
}

TEST_P(Conformance, SmallBurnsPass) { expect_passes(trials(19, 1100)); }

TEST_P(Conformance, BurnsPassAtAwkwardSizes) {
  for (const auto& [side, length] : {std::pair(1, 1), {2, 500}, {97, 1024}, {500, 100003}}) {
    auto all = trials(side, length);
    for (Trial& trial : all) trial.seconds = 0.05;
    expect_passes(all);
  }
}

TEST_P(Conformance, BurnsCatchEveryKindOfDamage) {
  for (Trial trial : trials(40, 2500)) {
    for (const Damage damage : {Damage::flip, Damage::stuck, Damage::nan, Damage::skip}) {
      for (trial.seed = 0; trial.seed < (damage == Damage::flip ? test::seeds_to_try(64) : 4);
           ++trial.seed) {
        // The narrow types' exact sums can be zero, whose sign is not checked.
        if (trial.type != Type::f64 && trial.type != Type::f32 && trial.seed % 32 == 31) continue;
        trial.damage = damage;
        const Findings found = test::run_drill(*m_device, m_info, trial);
        ASSERT_GT(found.faults, 0U) << name_of(trial.workload) << " " << name_of(trial.type) << " "
                                    << static_cast<int>(damage) << " seed " << trial.seed;
        // Against a bound, what was expected is known only roughly.
        if (damage != Damage::flip || found.mismatches[0].message.ends_with("bound")) continue;
        EXPECT_EQ(std::popcount(found.mismatches[0].expected ^ found.mismatches[0].got), 1)
            << found.mismatches[0].message;
      }
    }
  }
}

// The same error in every repeat, and none in exact rounds, which are far larger.
TEST_P(Conformance, FullMantissaRoundsAreHeldToTheirBound) {
  Trial trial{Workload::gemm, Type::f32, 1, 0.2};
  trial.sabotage = [&](const Output& output) {
    float value = 0;
    queue().download(&value, output.buffer, 4 * output.first, 4);
    queue().finish();
    if (value < 100) value *= 1.00001F;
    queue().upload(output.buffer, 4 * output.first, &value, 4);
    queue().finish();
  };
  const Findings found = test::run_trial(*m_device, m_info, trial);
  ASSERT_FALSE(found.mismatches.empty());
  EXPECT_THAT(found.mismatches[0].message, testing::HasSubstr("wrong in a full-mantissa round"));
}

// Each case is a program of its own to compile.
TEST_P(Conformance, TensorsOfAnyLayout) {
  test::check_random_layouts(*m_device, m_info, test::seeds_to_try(120) / 4);
}

TEST_P(Conformance, TensorFormulasGiveKnownAndSpecialValues) {
  test::check_known_values(*m_device, m_info, "f32");
}

}  // namespace
}  // namespace kiln
