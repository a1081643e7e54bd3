// Benchmarks that go wrong in each way that a user's can.
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "kiln/benchmark.hpp"

namespace {

const kiln::Choice how{"how", {"fine", "crash", "throw", "wrong", "lazy", "hang", "huge", "last"}};

void misbehave(kiln::State& state) {
  const std::string& way = state[how];
  std::cout << "a benchmark may print\n";
  const auto z = state.output<int>("z", way == "huge" ? std::size_t{1} << 50 : 4);
  state.work({.items = 4});
  int calls = 0;
  state.time([&] {
    if (way == "crash") std::abort();
    if (way == "throw") throw std::runtime_error("thrown by the benchmark");
    while (way == "hang" && calls >= 3) pause();
    // Only the warm-up gives the answer.
    if (++calls > 1 && way == "lazy") return;
    for (int i = 0; i < 4; ++i) z.host()[i] = way == "wrong" && i == 2 ? 7 : i;
  });
  state.check(z, [](std::size_t i) { return i; });
}

}  // namespace

kiln::Suite kiln_benchmarks() { return {{"=bad|<b>", misbehave, {how}}}; }
