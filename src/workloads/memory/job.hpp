// A job from start to end, under any strategy and feed. It does not know what it computes.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kiln/prelude.h"
#include "kiln/state.hpp"

namespace kiln::memory {

inline const Choice strategy{"strategy", {"device", "shared", "host", "buffer", "plain"}};
inline const Choice feed{"feed",
                         {"direct", "memcpy", "runtime", "pinned", "prefetch", "pipelined"}};
inline const Choice reuse{"reuse", {"no", "yes"}, {"no"}};

/// One allocation: words that the host gives, and then words that it takes.
struct Piece {
  std::size_t inputs = 0;
  /// Makes the inputs from `first` on. `addresses` are those of the part's pieces, in a graph.
  std::function<void(std::span<u32> words, std::size_t first, std::span<const u64> addresses)>
      fill{};
  std::span<u32> results{};
};

using Buffers = std::span<const std::unique_ptr<Buffer>>;

/// What one launch works on. A pipelined job has several, and any other one.
struct Part {
  std::vector<Piece> pieces;
  /// See turn.kernel.h.
  std::function<void(Buffers, u32 salt, u32 follows)> launch;
};

struct Job {
  std::vector<Part> parts;
  bool has_pointers = false;
  /// The host's use of the results, which takes the salt off those that have it.
  std::function<void(u32 salt)> use;
};

/// Skips the case unless the device has its strategy and feed, and room for so many bytes.
void require(State& state, double bytes, double pieces, bool has_pointers);

/// How many parts a job of this size is cut into.
std::size_t parts_for(State& state, double input_bytes);

/// Runs a job once, so that no compiler works inside the timing.
void rehearse(State& state, const Job& job);

/// `then` follows the last sample, whose results it finds in place.
void time_job(State& state, const Job& job, const std::function<void()>& then);

}  // namespace kiln::memory
