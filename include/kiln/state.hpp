#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "kiln/array.hpp"
#include "kiln/axis.hpp"
#include "kiln/device_info.hpp"
#include "kiln/error.hpp"
#include "kiln/lane.hpp"
#include "kiln/queue.hpp"

namespace kiln {

/// What one iteration does. The harness derives the rates, and the roof that applies.
struct Work {
  double flops = 0;
  double bytes = 0;  ///< Moved to and from the device's memory.
  double items = 0;
  Type type = Type::f32;  ///< Of the operations.
};

/// Keeps the compiler from dropping the work that made `value`.
template <class T>
inline void keep(const T& value) {
  asm volatile("" : : "r,m"(value) : "memory");
}

/// A launch for a kernel that loops over `count` elements with `KILN_FOR_EACH`.
Grid grid_for(const DeviceInfo& device, const Kernel& kernel, std::size_t count);

/// One case of a benchmark on one device. The benchmark's function sets up, calls one of the `time`
/// functions once, and checks. It is called again for each round that visits the case.
class State {
 public:
  using Step = std::pair<std::string, std::function<void()>>;
  using Lap = std::function<void(std::size_t phase)>;
  virtual ~State() = default;

  /// Zero stands for `auto`.
  std::size_t operator[](const Count& axis) const {
    const auto* number = std::get_if<std::int64_t>(&value(axis));
    return number != nullptr ? static_cast<std::size_t>(*number) : 0;
  }
  const std::string& operator[](const Choice& axis) const {
    return std::get<std::string>(value(axis));
  }
  const std::string& operator[](const Text& axis) const {
    return std::get<std::string>(value(axis));
  }
  [[nodiscard]] virtual const Params& params() const = 0;
  /// Whether the user gave the axis its values, and did not leave it to its defaults.
  [[nodiscard]] virtual bool was_given(const Axis& axis) const = 0;
  /// Whether this visit's arrays are saved, for those that serve nothing else.
  [[nodiscard]] virtual bool saves_arrays() const = 0;
  [[nodiscard]] virtual const DeviceInfo& device() const = 0;
  [[nodiscard]] virtual std::uint64_t seed() const = 0;
  virtual Queue& queue() = 0;

  /// Ends the case as skipped.
  [[noreturn]] static void skip(const std::string& reason) { throw Untestable(reason); }
  /// Skips the case, before it has filled anything, unless this much memory is free.
  virtual void require_bytes(double bytes) = 0;

  /// An array whose element i is `make(i)`. Several threads may call `make` at once.
  template <class T, class Make>
  Array<T> input(const std::string& name, const Shape& shape, Make make) {
    return filled<T>(add_array(name, shape, Element::of<T>(), Role::input), make);
  }
  /// An array that the timed work writes. It holds poison until then.
  template <class T>
  Array<T> output(const std::string& name, const Shape& shape) {
    return Array<T>(add_array(name, shape, Element::of<T>(), Role::output));
  }
  /// An array that each iteration changes further. See `iterations`.
  template <class T, class Make>
  Array<T> running(const std::string& name, const Shape& shape, Make make) {
    return filled<T>(add_array(name, shape, Element::of<T>(), Role::running), make);
  }

  /// Skips the case if the backend has no form of the kernel.
  virtual Kernel& kernel(const KernelSource& source, const Defines& defines = {}) = 0;
  [[nodiscard]] Grid grid(const Kernel& for_kernel, std::size_t count) const {
    return grid_for(device(), for_kernel, count);
  }
  /// Runs `job(thread)` on the first `threads` of the device's `lanes()` pinned threads, and waits.
  virtual void on_threads(std::size_t threads, const std::function<void(std::size_t)>& job) = 0;

  virtual void work(const Work& each_iteration) = 0;
  virtual void count(const std::string& name, double number) = 0;
  virtual void note(const std::string& text) = 0;
  /// A fact that follows from the axes, and gets a column beside them.
  virtual void detail(const std::string& name, const std::string& text) = 0;

  /// Times `body`, by the device's clock. With `repeats`, one call of it is that many iterations.
  /// `then` comes once after the timing, to bring a result that is elsewhere into an output.
  template <class Body>
  void time(Body body, std::size_t repeats = 1, std::function<void()> then = {}) {
    measure({[&](std::size_t calls) { repeat(calls, body); }, {}, repeats, std::move(then)});
  }
  /// Times `body`, which spoils its own input. `reset` comes before each call, and is not timed.
  void time_afresh(std::function<void()> reset, const std::function<void()>& body) {
    measure({.run = [&](std::size_t calls) { repeat(calls, body); }, .reset = std::move(reset)});
  }
  /// Times `body(thread)` on all of the CPU's threads, each repeating it at its own pace.
  template <class Body>
  void time_on_threads(Body body, std::function<void()> then = {}) {
    const auto run = [&](std::size_t calls) {
      on_threads(device().lanes(),
                 [&](std::size_t thread) { repeat(calls, [&] { body(thread); }); });
    };
    measure({run, {}, 1, std::move(then)});
  }
  /// Times steps that follow each other, by the host's clock, waiting for the device after each.
  void time_phases(const std::vector<Step>& steps, std::function<void()> then = {}) {
    std::vector<std::string> names;
    for (const Step& step : steps) names.push_back(step.first);
    const auto body = [&](const Lap& lap) {
      for (std::size_t i = 0; i < steps.size(); ++i) {
        steps[i].second();
        queue().finish();
        lap(i);
      }
    };
    time_laps(std::move(names), body, std::move(then));
  }
  /// Times phases that come in any order: `lap(i)` gives phase i the time since the last lap.
  void time_laps(std::vector<std::string> phases, std::function<void(const Lap&)> body,
                 std::function<void()> then = {}) {
    measure({.run = {},
             .phases = std::move(phases),
             .then = std::move(then),
             .in_laps = std::move(body)});
  }
  /// How many times the timed body has been called, warm-up included.
  [[nodiscard]] virtual std::uint64_t iterations() const = 0;

  /// Passes if each element i is within `bound` of `expected(i)`. Several threads may call it.
  template <class T, class Expected>
  void check(const Array<T>& array, Expected expected, double bound = 0) {
    scan(array.buffer(), sizeof(T), [&](void* data, std::size_t first, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) {
        const T got = static_cast<const T*>(data)[i];
        const auto right = static_cast<T>(expected(first + i));
        if (got != right && !(bound > 0 && distance(got, right) <= bound))
          return reject(first + i, right, got);
      }
    });
    verify(true, "");
  }
  /// For a check of the benchmark's own.
  virtual void verify(bool right, const std::string& otherwise) = 0;
  /// The same, with the values that differ. Several threads may call it.
  virtual void fail(const Mismatch& mismatch) = 0;
  /// Calls `look(elements, index of the first)` on each piece, perhaps from several threads.
  template <class T, class Look>
  void inspect(const Array<T>& array, Look look) {
    scan(array.buffer(), sizeof(T), [&](void* data, std::size_t first, std::size_t count) {
      look(std::span(static_cast<const T*>(data), count), first);
    });
  }
  template <class T>
  std::vector<T> read(const Array<T>& array) {
    std::vector<T> values(array.size());
    queue().download(values.data(), array.buffer(), 0, array.buffer().bytes());
    queue().finish();
    return values;
  }

  struct Timed {
    std::function<void(std::size_t calls)> run;
    std::vector<std::string> phases{};
    std::size_t repeats = 1;
    std::function<void()> then{};
    std::function<void()> reset{};
    std::function<void(const Lap&)> in_laps{};
  };

 protected:
  enum class Role { input, output, running };
  using Visit = std::function<void(void* data, std::size_t first, std::size_t count)>;

  [[nodiscard]] virtual const Value& value(const Axis& axis) const = 0;
  virtual Buffer& add_array(const std::string& name, const Shape& shape, Element element,
                            Role role) = 0;
  /// These two pass over a buffer piece by piece, in the host's memory.
  virtual void fill(Buffer& buffer, std::size_t element_bytes, const Visit& write) = 0;
  virtual void scan(const Buffer& buffer, std::size_t element_bytes, const Visit& read) = 0;
  virtual void measure(const Timed& timed) = 0;

 private:
  template <class Body>
  static void repeat(std::size_t calls, Body&& body) {
    for (; calls > 0; --calls) {
      body();
      asm volatile("" : : : "memory");
    }
  }

  template <class T, class Make>
  Array<T> filled(Buffer& buffer, Make& make) {
    fill(buffer, sizeof(T), [&](void* data, std::size_t first, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i)
        static_cast<T*>(data)[i] = static_cast<T>(make(first + i));
    });
    return Array<T>(buffer);
  }

  template <class T>
  static double distance(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<double>(std::max(a, b) - std::min(a, b));
    } else {
      return std::abs(a - b);
    }
  }

  template <class T>
  void reject(std::size_t index, T right, T got) {
    if constexpr (std::is_arithmetic_v<T>) {
      Mismatch found{"element " + std::to_string(index) + " is " + std::to_string(got) + ", not " +
                         std::to_string(right),
                     0,
                     0,
                     sizeof(T),
                     {}};
      std::memcpy(&found.expected, &right, sizeof(T));
      std::memcpy(&found.got, &got, sizeof(T));
      fail(found);
    } else {
      got.real() != right.real() ? reject(index, right.real(), got.real())
                                 : reject(index, right.imag(), got.imag());
    }
  }
};

}  // namespace kiln
