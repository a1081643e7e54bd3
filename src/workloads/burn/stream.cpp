// A triad that rotates its three arrays: x[n+1] = x[n] - x[n-1]. From two random values of one
// exponent this stays exact and repeats every six passes, so six checksums cover a block for
// good. Each pass also moves every block one place on, so that a cell's whole content changes.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

#include "simd/sweeps.hpp"
#include "workloads/burn/mismatch.hpp"
#include "workloads/burn/programs.hpp"
#include "workloads/burn/sweep.hpp"

namespace kiln::burn {
namespace {

constexpr std::size_t period = 6;

// The contents that blocks take in turn. Their number is prime, so that an address line at fault
// does not lead to a block with the same contents.
class Pool {
 public:
  Pool(Type type, u64 key, std::size_t blocks) : m_blocks(std::min<std::size_t>(blocks, 13)) {
    for (auto& phase : m_phases) phase.resize(m_blocks * block_words());
    if (type == Type::f64) {
      fill<double>(key);
    } else {
      fill<float>(key);
    }
  }

  [[nodiscard]] std::size_t blocks() const { return m_blocks; }
  [[nodiscard]] const u64* words(std::size_t pass, std::size_t block) const {
    return m_phases[pass % period].data() + block % m_blocks * block_words();
  }
  /// Of what the pass that makes `pass + 1` reads.
  [[nodiscard]] u64 read_checksum(std::size_t pass, std::size_t block, u32 count) const {
    return checksum({words(pass, block), count}) +
           checksum({words(pass + period - 1, block), count});
  }

 private:
  template <class T>
  void fill(u64 key) {
    constexpr int fraction = std::numeric_limits<T>::digits - 1;
    constexpr std::size_t per_word = sizeof(u64) / sizeof(T);
    constexpr u64 sign = u64{1} << (sizeof(T) * 8 - 1);
    for (std::size_t i = 0; i < m_phases[0].size() * per_word; ++i) {
      const u64 first = derive(key, 2 * i) >> (64 - fraction);
      u64 second = derive(key, 2 * i + 1) >> (64 - fraction);
      // A zero would keep its sign.
      if (second == first) second ^= 1;
      const T difference =
          static_cast<T>(static_cast<i64>(second - first)) * std::numeric_limits<T>::epsilon();
      const std::array<u64, 3> values{bits_of(T{1}) | first, bits_of(T{1}) | second,
                                      bits_of(difference)};
      for (std::size_t phase = 0; phase < period; ++phase) {
        const u64 bits = values[phase % 3] ^ (phase < 3 ? 0 : sign);
        m_phases[phase][i / per_word] |= bits << (i % per_word * 32);
      }
    }
  }

  std::size_t m_blocks;
  std::array<std::vector<u64>, period> m_phases;
};

template <Type type>
void triad_on_host(const GroupRange& range, u64* z, const u64* x, const u64* y, u64* sums,
                   u64 nonce, u32 blocks, u32 last_words, u32 shift, u32 stores, float scalar) {
  for (std::size_t block = range.first; block < range.last; ++block) {
    const auto place = [&](std::size_t by) { return (block + by) % blocks * block_words(); };
    sums[block] = nonce + simd::checked_triad({z + place(shift + 1), x + place(shift),
                                               y + place(shift + blocks - 1),
                                               block + 1 == blocks ? last_words : block_words(),
                                               type, scalar, static_cast<simd::Stores>(stores)});
  }
  simd::finish_stores();
}

struct Triads {
  Type type;
  simd::Stores stores;
  Pool pool;
  // For whole blocks, by phase and then by block of the pool.
  std::array<std::vector<u64>, period> checksums{};
};

class TriadSegment final : public Segment {
 public:
  TriadSegment(Lane& lane, BlockKernel& kernel, const Triads& triads, Range words,
               double counted_bytes)
      : Segment(lane, words.size(), 3 * words.size() * sizeof(u64), {0, counted_bytes}),
        m_kernel(kernel),
        m_triads(triads),
        m_first_word(words.first) {
    const std::size_t stored = blocks() == 1 ? words.size() : blocks() * block_words();
    for (std::size_t pass = 0; pass < 3; ++pass) {
      m_arrays[pass] = lane.queue().allocate(stored * sizeof(u64), Placement::device);
      // The third gets contents that are wrong for it.
      fill(pass, pass < 2 ? pass : 5);
      lane.beat();
    }
    const std::size_t last = blocks() - 1;
    for (std::size_t phase = 0; phase < period; ++phase) {
      m_last_checksums[phase] = triads.pool.read_checksum(phase, last, words_in(last));
    }
    // Some drivers compile at the first launch, which the clock must not see.
    run_kernel(1, blocks(), simd::Stores::none, 0);
  }

 private:
  [[nodiscard]] Buffer& array(std::size_t pass) const { return *m_arrays[pass % 3]; }
  [[nodiscard]] std::size_t place(std::size_t pass, std::size_t block) const {
    return (block + pass) % blocks() * block_words();
  }
  void write(std::size_t pass, std::size_t phase, std::size_t block, std::size_t count) {
    const std::size_t words = (count - 1) * block_words() + words_in(block + count - 1);
    lane().queue().upload(array(pass), place(pass, block) * sizeof(u64),
                          m_triads.pool.words(phase, block), words * sizeof(u64));
  }
  // In runs that are contiguous both in the pool and in the array.
  void fill(std::size_t pass, std::size_t phase) {
    const std::size_t pooled = m_triads.pool.blocks();
    for (std::size_t block = 0, count = 0; block < blocks(); block += count) {
      count = std::min(
          {pooled - block % pooled, blocks() - (block + pass) % blocks(), blocks() - block});
      write(pass, phase, block, count);
    }
  }

  void run_kernel(std::size_t n, std::size_t count, simd::Stores stores, u64 nonce) {
    m_kernel(count, {array(n + 1), array(n), array(n - 1), sums(), nonce,
                     static_cast<u32>(blocks()), words_in(blocks() - 1),
                     static_cast<u32>(n % blocks()), static_cast<u32>(stores), -1.0F});
  }

  void launch(const Pass& pass) override {
    const std::size_t n = ++m_read;
    run_kernel(n, pass.blocks, pass.last ? simd::Stores::none : m_triads.stores, pass.nonce);
    if (pass.last) return;
    const std::size_t block = pass.nonce % blocks();
    const std::size_t per_word = sizeof(u64) / size_of(m_triads.type);
    lane().produced(
        {array(n + 1), place(n + 1, block) * per_word, words_in(block) * per_word, m_triads.type});
  }

  [[nodiscard]] u64 expected(std::size_t block) const override {
    if (block + 1 == blocks()) return m_last_checksums[m_read % period];
    return m_triads.checksums[m_read % period][block % m_triads.pool.blocks()];
  }

  std::optional<Mismatch> find_wrong_word(std::size_t block) override {
    for (const std::size_t pass : {m_read, m_read - 1}) {
      const auto held = read_words(array(pass), place(pass, block), words_in(block));
      const u64* right = m_triads.pool.words(pass, block);
      if (const auto i = first_difference<u64>({right, held.size()}, held.data())) {
        return mismatch(fmt::format("word {} of array {} is wrong after pass {}",
                                    m_first_word + place(pass, block) + *i, pass % 3, m_read - 1),
                        right[*i], held[*i], lane().index());
      }
    }
    return std::nullopt;
  }

  void repair(std::size_t block) override {
    for (const std::size_t pass : {m_read, m_read + 1}) write(pass, pass, block, 1);
  }

  BlockKernel& m_kernel;
  const Triads& m_triads;
  std::size_t m_first_word;
  std::array<std::unique_ptr<Buffer>, 3> m_arrays;
  std::array<u64, period> m_last_checksums{};
  std::size_t m_read = 0;  // The latest pass read the arrays numbered this and one less.
};

class Stream final : public Burn {
 public:
  explicit Stream(const Setting& setting)
      : m_setting(setting),
        m_triads{setting.step.type,
                 setting.step.bytes > setting.device.cache_bytes ? simd::Stores::non_temporal
                                                                 : simd::Stores::cached,
                 Pool(setting.step.type, setting.key,
                      setting.step.bytes / (3 * sizeof(u64) * block_words()) + 1)} {
    for (std::size_t phase = 0; phase < period; ++phase) {
      for (std::size_t block = 0; block < m_triads.pool.blocks(); ++block) {
        m_triads.checksums[phase].push_back(
            m_triads.pool.read_checksum(phase, block, block_words()));
      }
    }
  }

  void run(Lane& lane) override {
    const Type type = m_triads.type;
    const Range share = Range{0, m_setting.step.size}.share(lane.index(), m_setting.device.lanes());
    const std::size_t bytes = std::max<std::size_t>(share.size(), 1) * size_of(type);
    // Padding to a cache line is worked on and checked, and not counted.
    const std::size_t words = simd::round_up(bytes, 64) / sizeof(u64);
    Program program = triad_program(type);
    program.source.host = type == Type::f64 ? host_kernel<triad_on_host<Type::f64>>
                                            : host_kernel<triad_on_host<Type::f32>>;
    BlockKernel kernel(lane.queue(), program, m_setting.device);
    sweep(lane, {words, segment_words(m_setting.device, words), 0.65}, [&](Range part) {
      const std::size_t counted =
          std::min(part.last * sizeof(u64), bytes) - part.first * sizeof(u64);
      return std::make_unique<TriadSegment>(lane, kernel, m_triads, part,
                                            3.0 * static_cast<double>(counted));
    });
  }

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    if (m_setting.step.bytes / 3 < 4 * m_setting.device.cache_bytes) {
      notes.emplace_back("cached: an array is under four times the last-level cache");
    }
    if (m_setting.device.is_cpu() && m_triads.stores == simd::Stores::non_temporal) {
      notes.emplace_back("non-temporal stores");
    }
    return notes;
  }

 private:
  Setting m_setting;
  Triads m_triads;
};

}  // namespace

std::unique_ptr<Burn> make_stream(const Setting& setting) {
  return std::make_unique<Stream>(setting);
}

}  // namespace kiln::burn
