// Workloads that pass over memory again and again. Each pass writes new contents and returns a
// checksum of each block that it read, so it checks what the pass before it stored.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "simd/data.hpp"
#include "simd/matrix.hpp"
#include "workloads/burn/burn.hpp"

namespace kiln::burn {

/// The memory that one launch passes over.
class Segment {
 public:
  /// What the check of one pass vouches for, in bytes moved.
  struct Credit {
    double first = 0;  ///< The first pass reads what the set-up wrote.
    double later = 0;
  };

  /// `words` is a multiple of 8. `bytes` counts all of its arrays.
  Segment(Lane& lane, std::size_t words, std::uint64_t bytes, Credit credit);
  virtual ~Segment() = default;

  /// Queues a pass. The `last` one need not write.
  void begin_pass(bool last);
  /// Waits for the pass in flight, if there is one, and checks it.
  void end_pass();
  [[nodiscard]] bool is_new() const { return m_passes == 0; }

 protected:
  struct Pass {
    std::size_t blocks;  ///< How many to do.
    bool last;
    /// `sums` gets each block's checksum plus this, which tells it from a stale one.
    u64 nonce;
  };
  virtual void launch(const Pass& pass) = 0;
  /// These three speak of the latest pass.
  [[nodiscard]] virtual u64 expected(std::size_t block) const = 0;
  virtual std::optional<Mismatch> find_wrong_word(std::size_t block) = 0;
  /// Puts the right contents back, so that one fault is counted once.
  virtual void repair(std::size_t block) = 0;

  [[nodiscard]] Lane& lane() const { return m_lane; }
  [[nodiscard]] Buffer& sums() const { return *m_sums; }
  [[nodiscard]] std::size_t words() const { return m_words; }
  [[nodiscard]] std::size_t blocks() const { return simd::divide_up(m_words, block_words()); }
  [[nodiscard]] u32 words_in(std::size_t block) const {
    return static_cast<u32>(Range{0, m_words}.piece(block, block_words()).size());
  }
  [[nodiscard]] std::vector<u64> read_words(const Buffer& buffer, std::size_t first,
                                            std::size_t count) const;

 private:
  Lane& m_lane;
  std::size_t m_words;
  std::uint64_t m_bytes;
  Credit m_credit;
  std::unique_ptr<Buffer> m_sums;
  std::unique_ptr<Buffer> m_sums_on_host;
  std::unique_ptr<Event> m_in_flight;
  u64 m_passes = 0;
  bool m_last = false;
};

struct SweepPlan {
  std::size_t words = 0;  ///< This lane's, per array.
  std::size_t segment_words = 0;
  double last_pass_cost = 1;  ///< Against the time of another pass.
  std::optional<double> setup_seconds{};
};

/// How many words of each array a segment should hold on this device.
std::size_t segment_words(const DeviceInfo& device, std::size_t words);

/// Makes the segments, starts, passes over them in turn until the time is up, and stops.
void sweep(Lane& lane, const SweepPlan& plan,
           const std::function<std::unique_ptr<Segment>(Range words)>& make_segment);

}  // namespace kiln::burn
