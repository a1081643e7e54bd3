#include <cstring>

#include "workloads/stream/limits.hpp"

namespace kiln::limits {
namespace {

const Count size{"bytes", powers_of_two(10, 28, 3), {1 << 12, 1 << 26}};
const Choice direction{"direction", {"h2d", "d2h", "d2d"}};
const Choice host_memory{"host", {"pageable", "pinned"}};

void copies(State& state) {
  const std::size_t bytes = state[size];
  const std::string& way = state[direction];
  if (state.device().is_cpu() && way != "d2d") State::skip("the CPU has no bus to copy across");
  state.require_bytes((way == "d2d" ? 2 : 3) * static_cast<double>(bytes));
  Queue& queue = state.queue();
  // Never the poison's value.
  const auto byte_at = [key = state.seed()](std::size_t i) {
    return static_cast<u8>(random_word(key, static_cast<u32>(i)) >> 25);
  };
  const auto x = state.input<u8>("x", bytes, byte_at);
  const auto z = state.output<u8>("z", bytes);
  state.work({.bytes = (way == "d2d" ? 2 : 1) * static_cast<double>(bytes)});
  if (way == "d2d") {
    state.time([&] { queue.copy(z.buffer(), x.buffer(), bytes); });
    return state.check(z, byte_at);
  }

  const bool pinned = state[host_memory] == "pinned";
  const auto locked = pinned ? queue.allocate(bytes, Placement::pinned) : nullptr;
  std::vector<u8> pageable(pinned ? 0 : bytes);
  u8* host = pinned ? locked->host<u8>() : pageable.data();
  if (way == "h2d") {
    queue.download(host, x.buffer(), 0, bytes);
    state.time([&] { queue.upload(z.buffer(), 0, host, bytes); });
    return state.check(z, byte_at);
  }
  std::memset(host, 0xFF, bytes);
  state.time([&] { queue.download(host, x.buffer(), 0, bytes); }, 1,
             [&] { queue.upload(z.buffer(), 0, host, bytes); });
  state.check(z, byte_at);
}

}  // namespace

Benchmark transfer() {
  return {
      "transfer", copies, {direction, host_memory, size}, "Copies to, from and within the device"};
}

}  // namespace kiln::limits
