// The tensor benchmarks' axes, and the cases of the suites, which follow libnd4j's sizes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "workloads/common.hpp"
#include "workloads/tensor/run.hpp"

namespace kiln {
namespace tensor {
namespace {

using Values = std::vector<Value>;

struct Suites {
  std::vector<Sweep> full;
  std::vector<Sweep> light;
};

Values lengths(int first, int last) {
  Values shapes;
  for (const std::int64_t length : powers_of_two(first, last, 4))
    shapes.emplace_back(std::to_string(length));
  return shapes;
}

// 2^power elements, in 2^first to 2^last rows.
Values matrices(int power, int first, int last, int step) {
  Values shapes;
  for (const std::int64_t rows : powers_of_two(first, last, step))
    shapes.emplace_back(fmt::format("{}x{}", rows, (std::int64_t{1} << power) / rows));
  return shapes;
}

Values every_set_of_axes(unsigned rank) {
  Values sets;
  for (unsigned set = 1; set + 1 < 1U << rank; ++set) {
    std::vector<int> axes;
    for (unsigned left = set; left != 0; left &= left - 1) axes.push_back(std::countr_zero(left));
    sets.emplace_back(fmt::to_string(fmt::join(axes, "+")));
  }
  return sets;
}

// Every operation at one size, and a few at every size.
Suites element_wise(const Values& few) {
  return {{{{"shape", {"262144"}}},
           {{"shape", lengths(10, 26)},
            {"op", few},
            {"type", {"f16", "f32", "f64"}},
            {"inplace", {"no", "yes"}}}},
          {{{"shape", lengths(8, 20)}, {"op", {few[0]}}}}};
}

Suites broadcasts() {
  const Sweep matrices{{"shape", {"65536x4", "65536x64", "65536x1024"}}, {"op", {"add"}}};
  const Sweep bias{{"shape", {"8x3x224x224", "32x64x56x56"}},
                   {"op", {"add"}},
                   {"axis", {"1"}},
                   {"order", {"c", "l"}}};
  Suites suites{{matrices, bias, {{"shape", {"4096x64"}}}}, {matrices}};
  suites.full[0]["shape"] = {"65536x4", "65536x16", "65536x64", "65536x256", "65536x1024"};
  suites.full[0]["inplace"] = {"no", "yes"};
  for (unsigned rank = 3; const char* shape : {"32x128x256", "16x32x32x64", "8x16x16x16x32"})
    suites.full.push_back(
        {{"shape", {shape}}, {"op", {"add"}}, {"axis", every_set_of_axes(rank++)}});
  return suites;
}

Suites reductions() {
  const auto along = [](const Values& shapes) {
    return Sweep{{"shape", shapes}, {"op", {"sum"}}, {"axis", {"0", "1"}}};
  };
  Values steps;
  for (const std::int64_t step : powers_of_two(0, 10)) {
    const bool has_neighbours = step == 32 || step == 128 || step == 1024;
    for (std::int64_t near = has_neighbours ? -1 : 0; near <= (has_neighbours ? 1 : 0); ++near)
      steps.emplace_back(step + near);
  }
  return {{{{"shape", lengths(10, 26)}},
           along(matrices(20, 0, 10, 2)),
           along(matrices(26, 0, 10, 2)),
           {{"shape", {"65536"}}, {"op", {"sum"}}, {"step", steps}}},
          {{{"shape", lengths(8, 20)}, {"op", {"sum"}}}, along(matrices(20, 0, 10, 5))}};
}

Suites copies() {
  const Sweep images{{"shape", {"8x3x64x64"}}, {"order", {"c/l", "l/c"}}};
  return {{{{"shape", matrices(26, 2, 26, 4)}, {"order", {"c/f"}}},
           images,
           {{"shape", {"1048576"}}, {"step", {1, 2, 4, 16}}}},
          {{{"shape", {"2048x2048"}}, {"order", {"c/f"}}}, images}};
}

Benchmark benchmark(const char* name, Family family, const char* description,
                    const Suites& suites) {
  std::vector<std::string> names;
  for (const Operation& one : operations) {
    const bool is_copy = one.kind == Kind::unary && one.name == "copy";
    if (one.kind == kind_of(family) && is_copy == (family == Family::copy))
      names.emplace_back(one.name);
  }
  std::vector<std::string> places{"no"};
  if (family != Family::reduce && family != Family::copy) places.emplace_back("yes");
  if (family == Family::pairwise) places.emplace_back("y");
  std::vector<Axis> axes{Choice{"op", names},
                         Choice{"type", {"f16", "f32", "f64"}, {"f32"}},
                         Choice{"inplace", places, {"no"}},
                         Text{"shape", {"65536x64"}},
                         Text{"order", {"c"}},
                         Count{"step", {1}}};
  if (family == Family::broadcast) axes.push_back(Text{"axis", {"0", "1"}});
  if (family == Family::reduce) axes.push_back(Text{"axis", {"all"}});
  const auto refusal = [family](const Params& params) -> std::string {
    try {
      (void)Problem(family, params);
      return "";
    } catch (const Refusal& cause) {
      return cause.what();
    }
  };
  return {.name = name,
          .run = [family](State& state) { run(state, Problem(family, state.params())); },
          .axes = axes,
          .description = description,
          .refusal = refusal,
          .sweeps = suites.full,
          .light_sweeps = suites.light};
}

}  // namespace
}  // namespace tensor

Suite tensor_benchmarks() {
  using namespace tensor;
  return {
      benchmark("tensor.scalar", Family::scalar, "z = op(x, one number)", element_wise({"add"})),
      benchmark("tensor.transform", Family::transform, "z = op(x)", element_wise({"tanh", "relu"})),
      benchmark("tensor.pairwise", Family::pairwise, "z = op(x, y)", element_wise({"add"})),
      benchmark("tensor.broadcast", Family::broadcast, "z = op(x, y), where y runs along some axes",
                broadcasts()),
      benchmark("tensor.reduce", Family::reduce, "x reduced along some axes", reductions()),
      benchmark("tensor.copy", Family::copy, "z = x, in another order or from a stepped view",
                copies())};
}

}  // namespace kiln
