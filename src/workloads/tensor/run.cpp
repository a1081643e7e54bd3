#include "workloads/tensor/run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>

#include "simd/matrix.hpp"
#include "workloads/tensor/data.hpp"
#include "workloads/tensor/engine.hpp"
#include "workloads/tensor/reference.hpp"

namespace kiln::tensor {
namespace {

template <class S, class Right>
Mismatch mismatch_at(std::size_t index, S got, Right right, double bound) {
  Mismatch found{fmt::format("element {} of z is {}, not {}{}", index, static_cast<Real<S>>(got),
                             right, bound > 0 ? fmt::format(" ± {:.2g}", bound) : ""),
                 0,
                 0,
                 sizeof(S),
                 {}};
  const S expected(right);
  std::memcpy(&found.expected, &expected, sizeof(S));
  std::memcpy(&found.got, &got, sizeof(S));
  return found;
}

template <class S, class T = Real<S>>
class Case {
 public:
  Case(State& state, const Problem& problem)
      : m_state(state),
        m_problem(problem),
        m_accuracy(accuracy_of(state.device(), problem.type)),
        m_data{Data<S>(problem.operation().x, derive(state.seed(), 0), problem.inputs()),
               Data<S>(problem.operation().y, derive(state.seed(), 1), 1,
                       volume(problem.dims_of(of_y)) == 1)} {}

  void map() {
    const auto x = input("x", of_x);
    const auto y = m_problem.reads(of_y) ? input("y", of_y) : x;
    const auto in_place = m_problem.in_place;
    const auto z = m_state.output<S>("z", m_problem.shape_of(of_z));
    Operands on{{&x.buffer(), &y.buffer(), &z.buffer()}, threads_for(m_state, m_problem)};
    Call reset = [] {};
    if (in_place)
      reset = copy_to(z.buffer(), *std::exchange(on.at(*in_place), &z.buffer()), on.threads);
    const Call call = prepare(m_state, m_problem, on);
    in_place ? m_state.time_afresh(reset, call) : m_state.time(call);
    check_repeats(z, check_map(z), [&] {
      reset();
      call();
    });
  }

  template <class Z>
  void reduce() {
    const auto x = input("x", of_x);
    const auto z = m_state.output<Z>("z", m_problem.shape_of(of_z));
    const Call call =
        prepare(m_state, m_problem,
                {{&x.buffer(), &x.buffer(), &z.buffer()}, threads_for(m_state, m_problem)});
    m_state.time(call);
    check_repeats(z, check_reduce(z), call);
  }

 private:
  Array<S> input(const char* name, Operand operand) {
    return m_state.input<S>(name, m_problem.shape_of(operand), m_data.at(operand));
  }

  // On the CPU, each thread restores the part that it will work on, into its own cache.
  Call copy_to(Buffer& to, const Buffer& from, std::size_t threads) {
    if (!m_state.device().is_cpu()) return [&] { m_state.queue().copy(to, from, to.bytes()); };
    return [&, threads] {
      m_state.on_threads(threads, [&](std::size_t thread) {
        // The C library stores larger pieces past the cache.
        constexpr std::size_t piece = 1 << 16;
        const std::size_t end = to.bytes() * (thread + 1) / threads;
        for (std::size_t at = to.bytes() * thread / threads; at < end; at += piece)
          std::memcpy(to.host() + at, from.host() + at, std::min(piece, end - at));
      });
    };
  }

  // The checks return whether any bound left room.
  bool check_map(const Array<S>& z) {
    const Reference<T> reference = reference_of<T>(m_problem.which);
    const Dims dims = in_order_of(m_problem.dims, of_z);
    const Tiling elements(dims);
    const std::size_t step = m_problem.in_place == of_x ? m_problem.step : 1;
    const bool reads_y = m_problem.reads(of_y);
    std::atomic<bool> has_room = false;
    m_state.inspect(z, [&](std::span<const S> got, std::size_t first) {
      std::size_t next = simd::round_up(first, step);
      const std::size_t end = volume(dims) * step;
      Tiling::Cursor cursor = elements.at(next / step);
      bool room = false;
      for (std::size_t i = first; i < first + got.size(); ++i) {
        const bool is_gap = i != next || i >= end;
        const Bounded<T> right =
            is_gap ? Bounded<T>(m_data.at(*m_problem.in_place)(i))
                   : reference(m_data[of_x](cursor.offsets[of_x]),
                               reads_y ? m_data[of_y](cursor.offsets[of_y]) : 0, m_accuracy);
        if (!right.allows(got[i - first]))
          return m_state.fail(
              mismatch_at(i, got[i - first], static_cast<T>(right.value), right.error));
        room |= right.error > 0;
        if (is_gap) continue;
        next += step;
        elements.advance(cursor);
      }
      if (room) has_room = true;
    });
    return has_room;
  }

  template <class Z>
  bool check_reduce(const Array<Z>& z) {
    Dims reduced(m_problem.dims.rbegin(), m_problem.dims.rend());
    std::erase_if(reduced, [](const Dim& dim) { return !is_reduced(dim); });
    const Tiling inputs(merged(reduced));
    const Tiling outputs(in_order_of(m_problem.dims_of(of_z), of_z));
    const Combine combine = combine_of(m_problem.which);
    const std::size_t count = m_problem.inputs();
    const bool is_mean = m_problem.operation().name == "mean";
    m_state.inspect(z, [&](std::span<const Z> got, std::size_t first) {
      Tiling::Cursor output = outputs.at(first);
      Tiling::Cursor cursor;
      for (std::size_t i = 0; i < got.size(); ++i, outputs.advance(output)) {
        double value = m_problem.operation().start;
        std::int64_t place = 0;
        for (std::size_t k = 0; k < count; ++k, inputs.advance(cursor)) {
          const double input = m_data[of_x](output.offsets[of_x] + cursor.offsets[of_x]);
          if (std::is_integral_v<Z> && input > value) place = static_cast<std::int64_t>(k);
          value = combine(value, input);
        }
        if constexpr (std::is_integral_v<Z>) {
          if (got[i] != place) return m_state.fail(mismatch_at(first + i, got[i], place, 0));
        } else {
          Bounded<T> right(static_cast<T>(value), 0, &m_accuracy);
          if (is_mean) right = right / Bounded<T>(static_cast<double>(count));
          if (!right.allows(got[i]))
            return m_state.fail(
                mismatch_at(first + i, got[i], static_cast<T>(right.value), right.error));
        }
      }
    });
    return is_mean && m_accuracy.divide > 0;
  }

  template <class Z>
  u64 fingerprint(const Array<Z>& z) {
    std::atomic<u64> total = 0;
    m_state.inspect(z, [&](std::span<const Z> got, std::size_t index) {
      u64 sum = 0;
      for (const Z& element : got) {
        u64 word = 0;
        std::memcpy(&word, &element, sizeof(Z));
        sum += derive(word, index++);
      }
      total += sum;
    });
    return total;
  }

  // A fault in the lowest bits stays within a bound, but does not come again in the same way.
  template <class Z>
  void check_repeats(const Array<Z>& z, bool has_room, const Call& again) {
    if (!has_room) return m_state.verify(true, "");
    const u64 before = fingerprint(z);
    again();
    m_state.verify(fingerprint(z) == before, "the same inputs gave other bits in a second run");
  }

  State& m_state;
  const Problem& m_problem;
  const Accuracy& m_accuracy;
  std::array<Data<S>, 2> m_data;
};

template <class S>
void run_as(State& state, const Problem& problem) {
  Case<S> one(state, problem);
  if (problem.operation().kind != Kind::reduction) return one.map();
  problem.finds_places() ? one.template reduce<std::int64_t>() : one.template reduce<S>();
}

}  // namespace

void run(State& state, const Problem& problem) {
  const std::size_t stored = problem.shape_of(of_x).stored + problem.shape_of(of_z).stored +
                             (problem.reads(of_y) ? problem.shape_of(of_y).stored : 0);
  state.require_bytes(static_cast<double>(stored * size_of(problem.type)));
  state.work({.bytes = problem.bytes(), .items = static_cast<double>(volume(problem.dims))});
  state.detail("strides", fmt::to_string(fmt::join(problem.shape_of(of_x).strides, "x")));
  if (problem.type == Type::f16) return run_as<Half>(state, problem);
  problem.type == Type::f32 ? run_as<float>(state, problem) : run_as<double>(state, problem);
}

}  // namespace kiln::tensor
