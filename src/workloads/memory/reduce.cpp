// memory.reduce: M work-items add up L words each, of an input whose word i is i mod 20.
#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "system/text.hpp"
#include "workloads/memory/benchmarks.hpp"
#include "workloads/memory/host_forms.hpp"
#include "workloads/memory/job.hpp"

namespace kiln::memory {
namespace {

constexpr std::size_t period = 20;

const Count size = Count{"bytes", {}}.within(4, INT64_MAX).or_auto();
const Count length = Count{"length", {128}}.within(1, 1 << 30);
const Count repeats = Count{"repeats", {1}}.within(1, 1 << 20);
const Choice access{"access", {"auto", "interleaved", "contiguous"}, {"auto"}};

void write_words(std::span<u32> words, std::size_t first) {
  // Whole periods and whole cache lines.
  constexpr std::size_t chunk = 80;
  std::array<u32, chunk> pattern{};
  for (std::size_t i = 0; i < chunk; ++i) pattern[i] = static_cast<u32>((first + i) % period);
  std::size_t done = 0;
  for (; done + chunk <= words.size(); done += chunk)
    std::memcpy(&words[done], pattern.data(), sizeof pattern);
  std::copy_n(pattern.begin(), words.size() - done, words.subspan(done).begin());
}

struct Sums {
  Sums(State& state, std::size_t items)
      : count(items),
        each(state[length]),
        times(static_cast<u32>(state[repeats])),
        interleaved(state[access] == "auto" ? !state.device().runs_on_host
                                            : state[access] == "interleaved"),
        results(items) {}

  // A part's words lie as those of a whole input with its work-items alone would.
  Part part(State& state, Kernel& kernel, std::size_t first, std::size_t items) {
    const auto fill = [=, this](std::span<u32> words, std::size_t at, std::span<const u64>) {
      if (!interleaved || items == count) return write_words(words, first * each + at);
      for (std::size_t done = 0, run = 0; done < words.size(); done += run) {
        const std::size_t item = (at + done) % items;
        run = std::min(items - item, words.size() - done);
        write_words(words.subspan(done, run), (at + done) / items * count + first + item);
      }
    };
    const Grid grid =
        state.grid(kernel, state.device().runs_on_host ? items * each * times : items);
    return {{{.results = std::span(results).subspan(first, items)}, {items * each, fill}},
            [=, this, &kernel](Buffers on, u32 salt, u32 follows) {
              kernel(grid, {*on[0], *on[1], u64{items}, u64{each}, times, u32{0}, salt, follows});
            }};
  }

  Job job(State& state, Kernel& kernel) {
    Job made;
    const std::size_t parts =
        std::min(count, parts_for(state, 4.0 * static_cast<double>(count * each)));
    for (std::size_t i = 0; i < parts; ++i)
      made.parts.push_back(
          part(state, kernel, count * i / parts, count * (i + 1) / parts - count * i / parts));
    made.use = [this](u32 salt) {
      u64 sum = 0;
      for (u32& result : results) sum += result -= salt;
      total = sum;
    };
    return made;
  }

  // An item's words repeat after 20 of them, and the items' sums after 20 items.
  [[nodiscard]] u32 expected(std::size_t item) const {
    u64 sum = 0;
    for (std::size_t i = 0; i < std::min(each, period); ++i)
      sum += (interleaved ? item + i * count : item * each + i) % period *
             ((each - i + period - 1) / period);
    return static_cast<u32>(sum * times);
  }

  std::size_t count;
  std::size_t each;
  u32 times;
  bool interleaved;
  std::vector<u32> results;
  u64 total = 0;
};

std::size_t usual_bytes(const DeviceInfo& device) {
  return std::bit_floor(std::min(
      {device.memory_bytes / 32, device.free_bytes / 4, device.allocation_bytes, u64{4} << 30}));
}

void run_sums(State& state) {
  const std::size_t bytes = state[size] > 0 ? state[size] : usual_bytes(state.device());
  const std::size_t items = std::max<std::size_t>(bytes / 4 / state[length], 1);
  const auto words = static_cast<double>(items * state[length]);
  const double moved = 4 * (words + static_cast<double>(items));
  require(state, moved + 8 * static_cast<double>(items), 0, false);
  Sums sums(state, items);
  const std::string pattern = sums.interleaved ? "interleaved" : "contiguous";
  if (state[size] == 0) state.detail("size", with_prefix(4 * words, "B"));
  if (state[access] == "auto") state.detail("pattern", pattern);
  state.work({.bytes = moved, .items = words * sums.times});
  state.count("working_set_bytes", moved);

  Kernel& kernel = state.kernel(kernel_named("sum_" + pattern));
  Sums few(state, 1);
  rehearse(state, few.job(state, kernel));
  if (state.saves_arrays())
    state.input<u32>("x", items * sums.each, [](std::size_t i) { return i % period; });
  const auto z = state.output<u32>("z", items);
  time_job(state, sums.job(state, kernel),
           [&] { state.queue().upload(z.buffer(), 0, sums.results.data(), 4 * items); });

  std::array<u32, period> right{};
  u64 total = 0;
  for (std::size_t item = 0; item < period; ++item) {
    right[item] = sums.expected(item);
    total += u64{right[item]} * ((items + period - 1 - item) / period);
  }
  state.check(z, [&](std::size_t item) { return right[item % period]; });
  state.verify(sums.total == total, fmt::format("the sum is {}, not {}", sums.total, total));
  state.count("sum", static_cast<double>(sums.total));
}

std::string too_small(const Params& params) {
  const auto* bytes = std::get_if<std::int64_t>(&params.at("bytes"));
  const std::int64_t words = std::get<std::int64_t>(params.at("length"));
  if (bytes == nullptr || *bytes >= 4 * words) return "";
  return fmt::format("bytes={} is less than one work-item's length={} words", *bytes, words);
}

}  // namespace

Benchmark reduce_benchmark() {
  const std::vector<Value> most{"direct", "memcpy", "runtime", "pinned", "pipelined"};
  auto full = with_feeds({{"bytes", {"auto"}}}, {{"device", {"runtime", "pinned", "pipelined"}},
                                                 {"shared", feed.defaults},
                                                 {"host", most},
                                                 {"buffer", most},
                                                 {"plain", {"direct", "memcpy", "pipelined"}}});
  const Sweep kernel_alone{{"device", {"runtime"}}, {"plain", {"direct"}}};
  for (Sweep varied : std::vector<Sweep>{{{"length", {1, 8, 128, 2048, 32768}}},
                                         {{"repeats", {4, 16}}},
                                         {{"access", {"interleaved", "contiguous"}}}}) {
    varied.insert({{"bytes", {"auto"}}, {"reuse", {"yes"}}});
    for (const Sweep& sweep : with_feeds(varied, kernel_alone)) full.push_back(sweep);
  }
  return {
      .name = "memory.reduce",
      .run = run_sums,
      .axes = {size, length, repeats, access, reuse, strategy, feed},
      .description = "A whole job of adding up words, by where its memory is and how it gets there",
      .refusal = too_small,
      .sweeps = full,
      .light_sweeps = with_feeds({{"bytes", {1 << 25}}}, {{"device", {"runtime", "pipelined"}},
                                                          {"shared", {"direct"}},
                                                          {"host", {"direct"}},
                                                          {"buffer", {"runtime"}},
                                                          {"plain", {"direct", "pipelined"}}})};
}

}  // namespace kiln::memory
