// The pattern test of `memory`. `link` is the same test on memory that waits on the host between
// passes, so each word crosses the bus both ways before it is checked.
#include <fmt/format.h>

#include <array>

#include "simd/sweeps.hpp"
#include "workloads/burn/mismatch.hpp"
#include "workloads/burn/programs.hpp"
#include "workloads/burn/sweep.hpp"

namespace kiln::burn {
namespace {

#include "workloads/burn/patterns.kernel.h"

// Replaces the pattern of `pass - 1` by that of `pass`. The first pass only writes.
void patterns_on_host(const GroupRange& range, u64* words, const u64* bases, u64* sums, u64 nonce,
                      u32 blocks, u32 last_words, u64 first_block, u64 key, u64 pass) {
  for (std::size_t block = range.first; block < range.last; ++block) {
    const auto pattern = [&](u64 n) {
      return simd::Pattern{bases + pattern_base(n), pattern_salt(key, n, first_block + block)};
    };
    u64* start = words + block * block_words();
    const u32 count = block + 1 == blocks ? last_words : block_words();
    if (pass == 0) {
      simd::write_pattern(start, count, pattern(0));
    } else {
      sums[block] = nonce + simd::replace_pattern(start, count, pattern(pass - 1), pattern(pass));
    }
  }
}

// What one lane's segments share.
struct Tester {
  u64 key;
  const std::vector<u64>& bases;
  std::unique_ptr<Buffer> bases_on_device;
  BlockKernel kernel;
  // For `link`. As all segments take turns in it, a copy that is left out cannot go unnoticed.
  std::unique_ptr<Buffer> transit;
};

class PatternSegment final : public Segment {
 public:
  PatternSegment(Lane& lane, Tester& tester, std::size_t words, u64 first_block)
      : Segment(lane, words, words * sizeof(u64),
                {8.0 * static_cast<double>(words), 16.0 * static_cast<double>(words)}),
        m_tester(tester),
        m_first_block(first_block),
        m_home(lane.queue().allocate(words * sizeof(u64),
                                     tester.transit ? Placement::pinned : Placement::device)) {
    for (const u64 pass : {0U, 2U}) {
      const u64* base = &tester.bases[pattern_base(pass)];
      m_checksums[pass / 2] = {checksum({base, words_in(0)}),
                               checksum({base, words_in(blocks() - 1)})};
    }
    run_kernel({blocks(), false, 0});
    park();
  }

 private:
  [[nodiscard]] Buffer& on_device() const { return m_tester.transit ? *m_tester.transit : *m_home; }
  void park() {
    if (m_tester.transit) lane().queue().download(m_home->host(), on_device(), 0, m_home->bytes());
  }
  void run_kernel(const Pass& pass) {
    m_tester.kernel(pass.blocks, {on_device(), *m_tester.bases_on_device, sums(), pass.nonce,
                                  static_cast<u32>(blocks()), words_in(blocks() - 1), m_first_block,
                                  m_tester.key, m_pass});
  }
  [[nodiscard]] std::vector<u64> pattern(u64 pass, std::size_t block) const {
    std::vector<u64> words(words_in(block));
    simd::write_pattern(words.data(), words_in(block),
                        {&m_tester.bases[pattern_base(pass)],
                         pattern_salt(m_tester.key, pass, m_first_block + block)});
    return words;
  }

  void launch(const Pass& pass) override {
    ++m_pass;
    if (m_tester.transit) lane().queue().upload(on_device(), 0, m_home->host(), m_home->bytes());
    run_kernel(pass);
    if (!pass.last) lane().produced({on_device(), 0, words(), Type::f64});
    park();
  }

  [[nodiscard]] u64 expected(std::size_t block) const override {
    return m_checksums[(m_pass - 1) / 2 % 2][block + 1 == blocks() ? 1 : 0];
  }

  std::optional<Mismatch> find_wrong_word(std::size_t block) override {
    constexpr std::array names{"address", "inverse address", "random", "inverse random"};
    const std::size_t first = block * block_words();
    const auto held = m_tester.transit ? std::vector(m_home->host<u64>() + first,
                                                     m_home->host<u64>() + first + words_in(block))
                                       : read_words(*m_home, first, words_in(block));
    // The pass rewrote the words that were right, and left the others.
    const auto i = first_difference<u64>(pattern(m_pass, block), held.data());
    const auto before = pattern(m_pass - 1, block);
    if (!i || held[*i] == before[*i]) return std::nullopt;
    return mismatch(fmt::format("the word at offset {:#x} lost the {} pattern",
                                (m_first_block * block_words() + first + *i) * sizeof(u64),
                                names[(m_pass - 1) % 4]),
                    before[*i], held[*i], lane().index());
  }

  void repair(std::size_t block) override {
    const auto right = pattern(m_pass, block);
    const std::size_t first = block * block_words();
    if (m_tester.transit) {
      std::copy(right.begin(), right.end(), m_home->host<u64>() + first);
      return;
    }
    lane().queue().upload(*m_home, first * sizeof(u64), right.data(), right.size() * sizeof(u64));
    lane().queue().finish();
  }

  Tester& m_tester;
  u64 m_first_block;
  std::unique_ptr<Buffer> m_home;
  std::array<std::array<u64, 2>, 2> m_checksums{};  // By base, of a whole block and of the last.
  u64 m_pass = 0;
};

class Patterns final : public Burn {
 public:
  explicit Patterns(const Setting& setting) : m_setting(setting) {
    for (u64 i = 0; i < block_words(); ++i) m_bases.push_back(i * sizeof(u64));
    for (u64 i = 0; i < block_words(); ++i) m_bases.push_back(derive(~setting.key, i));
  }

  void run(Lane& lane) override {
    const Step& step = m_setting.step;
    Queue& queue = lane.queue();
    const std::size_t words =
        std::max<std::size_t>(step.bytes / 64 / m_setting.device.lanes(), 1) * 8;
    const std::size_t per_segment = segment_words(m_setting.device, words);
    Program program = patterns_program();
    program.source.host = host_kernel<patterns_on_host>;
    Tester tester{m_setting.key, m_bases,
                  queue.allocate(m_bases.size() * sizeof(u64), Placement::device),
                  BlockKernel(queue, program, m_setting.device),
                  step.workload == Workload::link
                      ? queue.allocate(per_segment * sizeof(u64), Placement::device)
                      : nullptr};
    queue.upload(*tester.bases_on_device, 0, m_bases.data(), m_bases.size() * sizeof(u64));
    const u64 first_block = lane.index() * simd::divide_up(words, block_words());
    sweep(lane, {words, per_segment, 1, step.setup_seconds}, [&](Range part) {
      return std::make_unique<PatternSegment>(lane, tester, part.size(),
                                              first_block + part.first / block_words());
    });
  }

 private:
  Setting m_setting;
  std::vector<u64> m_bases;
};

}  // namespace

std::unique_ptr<Burn> make_patterns(const Setting& setting) {
  return std::make_unique<Patterns>(setting);
}

}  // namespace kiln::burn
