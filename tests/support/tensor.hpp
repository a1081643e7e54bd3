// Checks of the tensor operations that every backend has to pass.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "api/trial.hpp"
#include "simd/data.hpp"
#include "support/property.hpp"
#include "support/rig.hpp"
#include "workloads/common.hpp"
#include "workloads/tensor/engine.hpp"

namespace kiln::test {

inline Result run_case(Device& device, const DeviceInfo& info, const Benchmark& benchmark,
                       const Params& params) {
  Bench bench{device, info, 5};
  Drill none;
  kiln::Trial trial(bench, benchmark, params, {{}, 1, 0}, none);
  trial.visit();
  return trial.result();
}

inline void check_random_layouts(Device& device, DeviceInfo info, std::uint64_t cases) {
  const Suite suite = tensor_benchmarks();
  for_all(static_cast<int>(seeds_to_try(cases)), [&] {
    const Benchmark& benchmark = suite[pick(0, suite.size() - 1)];
    Params params;
    for (const Axis& axis : benchmark.axes) {
      if (!axis.choices.empty()) params[axis.name] = axis.choices[pick(0, axis.choices.size() - 1)];
    }
    if (benchmark.axes[0].choices.size() > 20) params["op"] = "subtract";
    const std::size_t rank = pick(1, 6);
    std::vector<std::size_t> sides(rank, 1);
    std::size_t room = std::size_t{1} << pick(4, 17);
    for (std::size_t i = 0, first = pick(0, 5); i < rank; ++i) {
      const std::size_t side =
          pick(1, std::min(room, i + 1 == rank ? room : std::size_t{1} << pick(1, 9)));
      room /= sides[(first + i) % rank] = side;
    }
    params["shape"] = fmt::to_string(fmt::join(sides, "x"));
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0, set = pick(1, (1U << rank) - 1); axis < rank; ++axis) {
      if ((set >> axis & 1) != 0) axes.push_back(axis);
    }
    if (benchmark.axes.back().name == "axis") params["axis"] = fmt::to_string(fmt::join(axes, "+"));
    std::array<char, 3> orders{};
    for (char& order : orders) order = "cfl"[pick(0, rank > 1 ? 2 : 1)];
    if (params["inplace"] != Value("no"))
      orders[2] = orders[params["inplace"] == Value("y") ? 1 : 0];
    params["order"] = fmt::to_string(fmt::join(orders, "/"));
    params["step"] = static_cast<std::int64_t>(pick(0, 2) == 0 ? pick(2, 9) : 1);
    // Small caches bring the ways for large tensors within reach.
    info.cache_bytes = info.core_cache_bytes = pick(0, 1) == 0 ? 4096 : 1 << 30;
    const Result result = run_case(device, info, benchmark, params);
    if (!result.verified) RC_FAIL(title_of(result) + ": " + result.reason);
  });
}

struct Known {
  std::vector<double> x;
  std::vector<double> y;  // None, for a reduction or a unary operation.
  std::vector<double> z;
};

// By hand, or from tables of the functions.
inline std::vector<std::tuple<tensor::Family, const char*, Known>> known_values() {
  constexpr double inf = INFINITY;
  constexpr double nan = NAN;
  constexpr auto two = tensor::Family::pairwise;
  constexpr auto one = tensor::Family::transform;
  constexpr auto all = tensor::Family::reduce;
  return {{two, "add", {{1, inf, -0.0, 0, nan}, {2, -inf, -0.0, -0.0, 1}, {3, nan, -0.0, 0, nan}}},
          {two, "divide", {{1, -1, 0, 1, 3}, {0, 0, 0, -inf, 4}, {inf, -inf, nan, -0.0, 0.75}}},
          {two, "min", {{1, nan, 2, -inf}, {2, 1, nan, 0}, {1, nan, nan, -inf}}},
          {two, "amax", {{-3, 2, -2, nan, 1}, {2, -3, 2, 1, nan}, {-3, -3, 2, nan, nan}}},
          {two, "amin", {{-1, 2, 2}, {2, -1, -2}, {-1, -1, -2}}},
          {two,
           "pow",
           {{2, -2, -2, 0, nan, 1, -0.0, 9},
            {10, 3, 0.5, 0, 0, nan, -1, 0.5},
            {1024, -8, nan, 1, 1, 1, -inf, 3}}},
          {two, "pow_derivative", {{2, 4}, {3, 0.5}, {12, 0.25}}},
          {two,
           "atan2",
           {{1, 0, -0.0, 0, inf, -1},
            {1, -1, 1, -0.0, inf, 0},
            {M_PI / 4, M_PI, -0.0, M_PI, M_PI / 4, -M_PI / 2}}},
          {two, "floor_div", {{7, -7, 1}, {2, 2, 0}, {3, -4, inf}}},
          {two, "truncate_div", {{7, -7, -1}, {2, 2, 4}, {3, -3, -0.0}}},
          {two, "mod", {{7.5, -7.5, 7.5, 1}, {2, 2, -2, 0}, {1.5, 0.5, -0.5, nan}}},
          {two, "reverse_mod", {{2}, {-7.5}, {0.5}}},
          {two,
           "floor_mod",
           {{-7.5, 7.5, 4, -4, 1, -1, inf},
            {2, -2, -2, 2, inf, inf, 1},
            {0.5, -0.5, -0.0, 0, 1, inf, nan}}},
          {two, "safe_divide", {{1, nan, 3}, {0, -0.0, 2}, {0, 0, 1.5}}},
          {two, "xdivy", {{0, -0.0, 1}, {0, nan, 0}, {0, 0, inf}}},
          {two, "xlogy", {{0, 2, 1, 1}, {0, 2, 0, -1}, {0, 2 * M_LN2, -inf, nan}}},
          {two, "xlog1py", {{0, 1, 1, 1}, {-1, -1, -0.5, -0.0}, {0, -inf, -M_LN2, -0.0}}},
          {two, "logical_and", {{0, 0.25, nan, -0.0}, {1, -2, 1, 0}, {0, 1, 1, 0}}},
          {two, "logical_or", {{0, 0, nan}, {0, 0.25, 0}, {0, 1, 1}}},
          {two, "logical_xor", {{0, 0, 3, 0.5}, {0, 2, 0, 2}, {0, 1, 1, 0}}},
          {two, "logical_not", {{0, 0, 3}, {0, 2, 0.5}, {1, 1, 0}}},
          {two,
           "igamma",
           {{1, 0.5, 2, 2, -1, 0, inf},
            {1, 1, 0, inf, 1, 1, 1},
            {1 - 1 / M_E, 0.84270079294971487, 0, 1, nan, 1, 0}}},
          {two,
           "igammac",
           {{1, 3, 2, nan}, {8, 4, inf, 1}, {3.3546262790251184e-4, 0.23810330555354434, 0, nan}}},
          {one, "relu", {{-1, 2, nan, -inf}, {}, {0, 2, nan, 0}}},
          {one, "leaky_relu", {{-100, 2, -0.0}, {}, {-1, 2, -0.0}}},
          {one, "sqrt", {{9, -0.0, -1, inf}, {}, {3, -0.0, nan, inf}}},
          {one, "exp", {{1, -inf, 1000, nan, -0.0}, {}, {M_E, 0, inf, nan, 1}}},
          {one, "log", {{10, 1, 0, -1, inf}, {}, {M_LN10, 0, -inf, nan, inf}}},
          {one, "sigmoid", {{0, inf, -inf, 1}, {}, {0.5, 1, 0, 0.7310585786300049}}},
          {one, "tanh", {{1, -0.0, -inf, nan}, {}, {0.7615941559557649, -0.0, -1, nan}}},
          {one, "erf", {{0.5, -0.0, inf, nan}, {}, {0.5204998778130465, -0.0, 1, nan}}},
          {one, "gelu", {{1, -1, inf, 0}, {}, {0.8413447460685429, -0.15865525393145707, inf, 0}}},
          {all, "sum", {{1, inf, -inf}, {}, {nan}}},
          {all, "mean", {{1, 2, 6}, {}, {3}}},
          {all, "max", {{1, nan, 2}, {}, {nan}}},
          {all, "min", {{inf, inf}, {}, {inf}}},
          {all, "argmax", {{1, 3, 3, 2}, {}, {1}}},
          {all, "argmax", {{-inf, -inf}, {}, {0}}},
          {all, "argmax", {{1, inf, nan, nan}, {}, {2}}}};
}

// The values repeat, so that they fill whole vectors and a part of one.
template <class S, class Z = S>
void expect_known(State& state, const tensor::Problem& problem, const Known& known) {
  const auto input = [&](const char* name, const std::vector<double>& values) {
    return state.input<S>(name, problem.shape_of(tensor::of_x), [&](std::size_t i) {
      return static_cast<tensor::Real<S>>(values[i % values.size()]);
    });
  };
  const auto x = input("x", known.x);
  const auto y = known.y.empty() ? x : input("y", known.y);
  const auto z = state.output<Z>("z", problem.shape_of(tensor::of_z));
  const tensor::Call call = prepare(state, problem, {{&x.buffer(), &y.buffer(), &z.buffer()}});
  state.time(call);
  for (std::size_t i = 0; const Z element : state.read(z)) {
    const auto got = static_cast<double>(static_cast<tensor::Real<Z>>(element));
    const double right = known.z[i % known.z.size()];
    const double room = (sizeof(S) == 2 ? 1e-3 : (sizeof(S) == 4 ? 3e-6 : 1e-14)) * std::abs(right);
    const bool is_near = got == right || (std::isfinite(right) && std::abs(got - right) <= room);
    ASSERT_TRUE(std::isnan(right) ? std::isnan(got)
                                  : is_near && std::signbit(got) == std::signbit(right))
        << problem.operation().name << " " << name_of(problem.type) << ": value "
        << i % known.z.size() << " is " << got << ", not " << right;
    ++i;
  }
}

template <class S>
void expect_known_as(State& state, const tensor::Problem& problem, const Known& known) {
  problem.finds_places() ? expect_known<S, std::int64_t>(state, problem, known)
                         : expect_known<S>(state, problem, known);
}

inline void check_known_values(Device& device, const DeviceInfo& info, const std::string& type) {
  for (const auto& [family, op, values] : known_values()) {
    const auto check = [&, family = family, op = op, known = values](const std::string& shape,
                                                                     const char* axis) {
      Params params{{"op", op},  {"type", type},    {"order", "c"},
                    {"step", 1}, {"inplace", "no"}, {"shape", shape}};
      if (family == tensor::Family::reduce) params["axis"] = axis;
      const tensor::Problem problem(family, params);
      const auto run = [&](State& state) {
        (type == "f16" ? expect_known_as<Half>
                       : (type == "f32" ? expect_known_as<float> : expect_known_as<double>))(
            state, problem, known);
      };
      const Result result = run_case(device, info, {"known", run}, params);
      EXPECT_EQ(result.status, Status::ok) << op << ": " << result.reason;
    };
    check(std::to_string(values.x.size() * 37), "all");
    // Many short rows take other loops than one long one.
    if (op == std::string_view("argmax")) check(fmt::format("37x{}", values.x.size()), "1");
  }
}

}  // namespace kiln::test
