#include "workloads/burn/sweep.hpp"

#include "workloads/burn/mismatch.hpp"

namespace kiln::burn {

Segment::Segment(Lane& lane, std::size_t words, std::uint64_t bytes, Credit credit)
    : m_lane(lane),
      m_words(words),
      m_bytes(bytes),
      m_credit(credit),
      m_sums(lane.queue().allocate(blocks() * sizeof(u64), Placement::device)),
      m_sums_on_host(lane.queue().allocate(blocks() * sizeof(u64), Placement::pinned)) {}

void Segment::begin_pass(bool last) {
  end_pass();
  m_last = last;
  launch({blocks() - (m_lane.skips() ? 1 : 0), last, derive(0, ++m_passes)});
  m_lane.queue().download(m_sums_on_host->host(), *m_sums, 0, m_sums->bytes());
  m_in_flight = m_lane.queue().mark();
}

void Segment::end_pass() {
  if (!m_in_flight) return;
  m_in_flight->wait();
  m_in_flight.reset();
  const u64* sums = m_sums_on_host->host<u64>();
  const u64 nonce = derive(0, m_passes);
  bool right = true;
  for (std::size_t block = 0, count = blocks(); block < count; ++block) {
    const u64 sum = sums[block] - nonce;
    if (sum == expected(block)) continue;
    right = false;
    m_lane.fault([&] {
      return find_wrong_word(block).value_or(
          mismatch("a block was misread or left out: its checksum is wrong", expected(block), sum,
                   m_lane.index()));
    });
    if (!m_last && !m_lane.overdue()) repair(block);
    m_lane.beat();
  }
  if (right) m_lane.credit(m_passes == 1 ? m_credit.first : m_credit.later, m_lane.index());
  if (m_passes == 2) m_lane.cover(m_bytes);
  m_lane.beat();
}

std::vector<u64> Segment::read_words(const Buffer& buffer, std::size_t first,
                                     std::size_t count) const {
  std::vector<u64> words(count);
  m_lane.queue().download(words.data(), buffer, first * sizeof(u64), count * sizeof(u64));
  m_lane.queue().finish();
  return words;
}

std::size_t segment_words(const DeviceInfo& device, std::size_t words) {
  // A few milliseconds of work. An accelerator has two or more, so that one is always queued.
  if (device.is_cpu()) return std::size_t{4} << 20;
  const std::uint64_t most = device.runs_on_host ? 128 << 20 : device.memory_bytes / 32;
  const std::size_t limit = std::min(most, device.allocation_bytes) / sizeof(u64);
  return simd::even_piece(words, std::min(limit, words / 2 + block_words()), block_words());
}

void sweep(Lane& lane, const SweepPlan& plan,
           const std::function<std::unique_ptr<Segment>(Range)>& make_segment) {
  std::vector<std::unique_ptr<Segment>> segments;
  const std::size_t wanted = simd::divide_up(plan.words, plan.segment_words);
  do {
    segments.push_back(
        make_segment(Range{0, plan.words}.piece(segments.size(), plan.segment_words)));
    lane.queue().finish();
    lane.beat();
  } while (segments.size() < wanted && lane.remaining() > 0 &&
           !(plan.setup_seconds && lane.elapsed() > *plan.setup_seconds));
  lane.start();

  Segment* in_flight = nullptr;
  std::size_t launches = 0;
  const auto pass_over = [&](Segment& segment, bool last) {
    segment.begin_pass(last);
    if (in_flight != nullptr && in_flight != &segment) in_flight->end_pass();
    in_flight = &segment;
  };
  // Stops in time to check all that it has written.
  const auto time_to_check = [&] {
    const auto written = static_cast<double>(std::min(launches, segments.size()));
    return plan.last_pass_cost * written * lane.elapsed() / static_cast<double>(launches);
  };
  do {
    pass_over(*segments[launches++ % segments.size()], false);
  } while (lane.remaining() > time_to_check());
  for (std::size_t i = 0; i < segments.size() && !lane.overdue(); ++i) {
    Segment& segment = *segments[(launches + i) % segments.size()];
    if (!segment.is_new()) pass_over(segment, true);
  }
  in_flight->end_pass();
  lane.stop();
  for (auto& segment : segments) {
    segment.reset();
    lane.beat();
  }
}

}  // namespace kiln::burn
