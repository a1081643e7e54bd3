#include "support/tensor.hpp"
#include "backends/cpu/backend.hpp"
#include "simd/tensor/map.hpp"
#include "support/each_isa.hpp"
#include "support/property.hpp"
#include "workloads/tensor/reference.hpp"

namespace kiln::tensor {
namespace {

KILN_ON_EACH_ISA(Tensor);

TEST_P(Tensor, AnyShapeOrderAndStepIsVerified) {
  const auto backend = cpu::make_backend();
  const DeviceInfo info = backend->list().at(0);
  test::check_random_layouts(*backend->open(info), info, 400);
}

// For the ways that few random layouts take. A small cache brings those for large tensors in reach.
void expect_verified(const char* name, Params params, std::initializer_list<const char*> shapes) {
  const auto backend = cpu::make_backend();
  DeviceInfo info = backend->list().at(0);
  info.cache_bytes = info.core_cache_bytes = 4096;
  const auto device = backend->open(info);
  const Suite suite = tensor_benchmarks();
  const auto benchmark = std::ranges::find(suite, name, &Benchmark::name);
  params["step"] = 1;
  params["inplace"] = "no";
  for (const char* type : {"f16", "f32", "f64"}) {
    for (const char* shape : shapes) {
      params["type"] = type;
      params["shape"] = shape;
      const Result result = test::run_case(*device, info, *benchmark, params);
      EXPECT_TRUE(result.verified) << type << ' ' << shape << ": " << result.reason;
    }
  }
}

TEST_P(Tensor, TransposesPastTheCacheFillEveryPartOfALine) {
  expect_verified("tensor.copy", {{"op", "copy"}, {"order", "c/f"}},
                  {"9001x19", "64x1501", "20011x7", "67x45x83"});
  expect_verified("tensor.pairwise", {{"op", "subtract"}, {"order", "c/c/f"}},
                  {"9001x19", "20011x7"});
}

TEST_P(Tensor, AGroupOfColumnsLeavesItsNeighbourAlone) {
  expect_verified("tensor.reduce", {{"op", "sum"}, {"order", "c"}, {"axis", "0+2"}},
                  {"3x500x8x5", "2x301x3x19"});
}

TEST_P(Tensor, FormulasGiveKnownAndSpecialValues) {
  const auto backend = cpu::make_backend();
  const DeviceInfo info = backend->list().at(0);
  const auto device = backend->open(info);
  for (const char* type : {"f16", "f32", "f64"}) test::check_known_values(*device, info, type);
}

// Far wider than the benchmarks' own data: every bit pattern, and magnitudes around one.
template <class T>
void expect_within_bounds(std::size_t which) {
  const std::size_t count = 64 * test::seeds_to_try(600);
  std::vector<T> x(count);
  std::vector<T> y(count);
  const auto draw = [&](u64 key, std::size_t i) {
    const u64 word = derive(key, i);
    if (i < count / 8) return std::bit_cast<T>(static_cast<Bits<T>>(word));
    const int reach = 1 + static_cast<int>(12 * i / count);
    const int power = static_cast<int>(word >> 2 & 255) % (2 * reach) - reach;
    const T size = std::ldexp(1 + static_cast<T>(word >> 12) * T(0x1p-52), power);
    return (word & 1) != 0 && i / 64 % 2 == 0 ? -size : size;
  };
  for (std::size_t i = 0; i < count; ++i) {
    x[i] = draw(1, i);
    y[i] = draw(2, i);
  }
  std::vector<T> z(count);
  map_loop(which, type_of<T>)({z.data(), x.data(), y.data(), count, false, false});
  DeviceInfo cpu;
  cpu.backend = "cpu";
  for (std::size_t i = 0; i < count; ++i) {
    const auto right = reference_of<T>(which)(x[i], y[i], accuracy_of(cpu, type_of<T>));
    ASSERT_TRUE(right.allows(z[i])) << operations[which].name << std::hexfloat << '(' << x[i]
                                    << ", " << y[i] << ") is " << z[i] << ", not " << right.value;
  }
}

TEST_P(Tensor, EveryOperationKeepsItsBoundOnAnyArguments) {
  for (std::size_t which = 0; operations[which].kind != Kind::reduction; ++which) {
    // Its loops run long on huge arguments. SciPy checks it in the tests of the program.
    if (operations[which].name.starts_with("igamma")) continue;
    expect_within_bounds<float>(which);
    expect_within_bounds<double>(which);
  }
}

TEST(Bounds, AreExactForArithmeticAndFourUlpForFunctions) {
  DeviceInfo cpu;
  cpu.backend = "cpu";
  const auto allowed = [&](Kind kind, const char* name, float x, float y) {
    const auto right =
        reference_of<float>(operation_index(kind, name))(x, y, accuracy_of(cpu, Type::f32));
    const u32 middle = bits_of(static_cast<float>(right.value));
    int count = 0;
    for (u32 bits = middle - 100; bits <= middle + 100; ++bits)
      count += right.allows(std::bit_cast<float>(bits)) ? 1 : 0;
    return count;
  };
  for (const char* name : {"add", "divide", "mod", "floor_mod", "squared_subtract"})
    EXPECT_EQ(allowed(Kind::binary, name, 7.3F, 1.9F), 1) << name;
  EXPECT_EQ(allowed(Kind::binary, "add", 1, 0x1p-24F), 1);
  EXPECT_EQ(allowed(Kind::unary, "sqrt", 7.3F, 0), 1);
  for (const char* name : {"exp", "log", "tanh", "erf"})
    EXPECT_EQ(allowed(Kind::unary, name, 1.3F, 0), 8) << name;
}

TEST(Half, RoundsToTheNearestAndComesBack) {
  for (u32 bits = 0; bits < 0x7C00; ++bits) {
    const auto value = static_cast<float>(std::bit_cast<Half>(static_cast<u16>(bits)));
    const float gap = std::ldexp(1.0F, std::max<int>(static_cast<int>(bits >> 10), 1) - 25);
    ASSERT_EQ(value, gap * static_cast<float>((bits & 1023) + (bits >= 1024 ? 1024 : 0)));
    ASSERT_EQ(Half(-value).bits, bits | 0x8000);
    ASSERT_EQ(Half(value + 0.49F * gap).bits, bits);
    ASSERT_EQ(Half(value + 0.5F * gap).bits, bits + bits % 2);
  }
}

}  // namespace
}  // namespace kiln::tensor
