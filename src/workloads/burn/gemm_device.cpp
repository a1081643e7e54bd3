// gemm on an accelerator. Products go round slots that fill most of its memory. The device sums
// each one's columns, and the host compares those sums while later products run.
#include <fmt/format.h>

#include <bit>
#include <deque>
#include <limits>

#include "kiln/error.hpp"
#include "workloads/blas/device_gemm.hpp"
#include "workloads/burn/device_operands.hpp"
#include "workloads/burn/gemm_blame.hpp"

namespace kiln::burn {
namespace {

constexpr std::size_t most_in_flight = 8;
constexpr std::size_t no_set = std::numeric_limits<std::size_t>::max();

// T is the type of C.
template <class T>
class DeviceMultiplier {
 public:
  DeviceMultiplier(const Setting& setting, Lane& lane)
      : m_setting(setting),
        m_lane(lane),
        m_queue(lane.queue()),
        m_type(setting.step.type),
        m_side(setting.step.size),
        m_stride(simd::round_up(m_side, 16)),
        m_vendor(setting.device.burns_with_vendor_blas),
        m_writer(lane, setting, m_stride, m_vendor),
        m_sum(m_queue, product_program("sum_columns", m_type), setting.device),
        m_poison(m_queue, product_program("poison", m_type), setting.device),
        m_sums(m_queue.allocate(2 * m_side * sizeof(u64), Placement::device)),
        m_sums_on_host(m_queue.allocate(most_in_flight * m_sums->bytes(), Placement::pinned)) {
    if (!m_vendor) m_own.emplace(m_queue, setting.device, m_type);
  }

  void run() {
    for (std::size_t i = 0; i < (m_side > 20000 ? 2 : 4); ++i) {
      m_sets.emplace_back(m_type, derive(m_setting.key, i), m_side, i % 2 == 0);
    }
    add_slot();
    choose_width();
    work_out_sums();
    add_more_slots();
    m_lane.start();
    for (std::size_t number = 0; number == 0 || m_lane.remaining() > 0; ++number) multiply(number);
    while (!m_in_flight.empty()) check_oldest();
    for (Slot& slot : m_slots) audit(slot);
    m_lane.stop();
    m_lane.cover(m_slots.size() * m_setting.step.bytes);
    for (; !m_slots.empty(); m_lane.beat()) m_slots.pop_back();
  }

 private:
  struct Slot {
    std::unique_ptr<Buffer> a;
    std::unique_ptr<Buffer> b;
    std::unique_ptr<Buffer> c;
    std::size_t set = 0;
    std::vector<std::size_t> sets_in_c{};  // By piece.
  };
  struct Known {
    std::optional<Sums> sums;
    bool confirmed = false;
    bool launched = false;
  };
  struct Launch {
    std::size_t set;
    std::size_t piece;
    const Buffer* c;
    u64 number;
    std::unique_ptr<Event> done;
  };

  [[nodiscard]] std::size_t pieces() const { return simd::divide_up(m_side, m_width); }
  [[nodiscard]] Range columns_of(std::size_t piece) const {
    return Range{0, m_side}.piece(piece, m_width);
  }
  [[nodiscard]] u64* sums_on_host(u64 number) const {
    return m_sums_on_host->host<u64>() + number % most_in_flight * 2 * m_side;
  }

  void add_slot() {
    const auto matrix = [&](std::size_t element) {
      return m_queue.allocate(m_stride * m_stride * element, Placement::device);
    };
    Slot slot{matrix(size_of(m_type)), matrix(size_of(m_type)), matrix(sizeof(T))};
    fill(slot, m_slots.size() % m_sets.size());
    poison(*slot.c, {0, m_stride});
    m_queue.finish();
    m_slots.push_back(std::move(slot));
  }

  void add_more_slots() {
    // The host's memory is for the CPU's own workloads to cover.
    const std::size_t most = m_setting.device.uses_host_memory ? m_sets.size() : 1024;
    const double began = m_lane.elapsed();
    const std::size_t room = m_setting.device.free_bytes / 100 * 85 /
                             (m_stride * m_stride * (2 * size_of(m_type) + sizeof(T)));
    while (m_slots.size() < std::min(most, room) && m_lane.remaining() > 0 &&
           m_lane.elapsed() - began < m_setting.step.setup_seconds.value_or(2)) {
      try {
        add_slot();
      } catch (const Untestable&) {
        break;  // OpenCL does not say how much of a card others have taken.
      }
    }
    for (Slot& slot : m_slots) slot.sets_in_c.assign(pieces(), no_set);
  }

  void fill(Slot& slot, std::size_t set) {
    slot.set = set;
    m_writer.write(m_sets[set], true, *slot.a);
    m_writer.write(m_sets[set], false, *slot.b);
  }
  void audit(Slot& slot) {
    m_writer.audit(m_sets[slot.set], true, *slot.a);
    m_writer.audit(m_sets[slot.set], false, *slot.b);
  }
  void poison(const Buffer& c, Range columns) {
    m_poison(columns.size(), {c, static_cast<u32>(m_stride), static_cast<u32>(columns.first)});
  }
  void sum(const Buffer& c, Range columns, u64 nonce, bool add_anchor) {
    m_sum(columns.size(), {c, *m_sums, nonce, static_cast<u32>(m_side), static_cast<u32>(m_stride),
                           static_cast<u32>(columns.first), u32{add_anchor}});
  }
  // Vendor libraries get the padded size, which fp8 needs and the other types run faster at.
  void gemm(const Slot& operands, const Buffer& c, Range columns, bool halved = false) {
    const std::size_t side = m_vendor ? m_stride : m_side;
    const std::size_t n = simd::round_up(columns.size(), m_vendor ? 16 : 1);
    const std::size_t m = halved ? m_side / 32 * 16 : side;
    const std::size_t offset = columns.first * m_stride;
    const Product product{m_type,
                          m,
                          n,
                          side,
                          {*operands.a, 0, m_stride},
                          {*operands.b, offset, m_stride},
                          {c, offset, m_stride},
                          m_vendor};
    if (m == 0) return;
    m_own ? (*m_own)(product) : m_queue.vendor_blas().gemm(product);
  }

  // A product goes in pieces of columns that take at most 0.2 s, so that the deadline holds. These
  // launches also get each kernel compiled and loaded before the clock starts.
  void choose_width() {
    const Slot& slot = m_slots[0];
    const auto seconds_for = [&](Range columns) {
      const double began = m_lane.elapsed();
      gemm(slot, *slot.c, columns);
      m_queue.finish();
      m_lane.beat();
      return m_lane.elapsed() - began;
    };
    m_width = std::min(simd::round_up(1 + 500'000'000 / (m_side * m_side), 16), m_stride);
    while (m_width < m_side) {
      // The first run of a shape may load a kernel.
      seconds_for(columns_of(0));
      const double seconds = seconds_for(columns_of(0));
      if (seconds >= 0.1) break;
      m_width *= std::bit_floor(static_cast<std::size_t>(std::min(0.2 / seconds, 64.0)));
    }
    m_width = simd::even_piece(m_side, m_width, 16);
    seconds_for(columns_of(0));
    if (pieces() > 1) seconds_for(columns_of(pieces() - 1));
    sum(*slot.c, columns_of(0), 0, false);
    poison(*slot.c, {0, m_stride});
  }

  void work_out_sums() {
    m_known.resize(m_sets.size() * pieces());
    for (std::size_t set = 0; set < m_sets.size(); set += 2) {
      Sums all = m_sets[set].expected_sums(m_lane);
      for (std::size_t piece = 0; piece < pieces(); ++piece) {
        const auto part = all.view(columns_of(piece));
        Known& known = m_known[set * pieces() + piece];
        known = {Sums(), true, true};
        known.sums->plain.assign(part.plain.begin(), part.plain.end());
        known.sums->weighted.assign(part.weighted.begin(), part.weighted.end());
      }
    }
  }

  void multiply(std::size_t number) {
    const std::size_t slots = m_slots.size();
    const std::size_t lap = number / slots;
    Slot& operands = m_slots[number % slots];
    // Now and then a slot gets other operands. With few slots that is how the kinds take turns.
    if (lap > 0 && (slots < m_sets.size() || lap % 256 == 0)) {
      audit(operands);
      fill(operands, (operands.set + 1) % m_sets.size());
    }
    for (std::size_t piece = 0; piece < pieces() && (piece == 0 || m_lane.remaining() > 0);
         ++piece) {
      // A piece whose sums nobody knows yet is made twice, the second time in other memory.
      const bool twice = !std::exchange(m_known[operands.set * pieces() + piece].launched, true);
      launch(operands, m_slots[(number + lap) % slots], piece);
      if (twice) launch(operands, m_slots[(number + lap + 1) % slots], piece);
    }
  }

  void launch(const Slot& operands, Slot& output, std::size_t piece) {
    // What is in flight keeps its C for a fault's diagnosis, and is not more than the deadline
    // allows.
    const auto in_the_way = [&](const Launch& one) {
      return one.c == output.c.get() && one.piece == piece;
    };
    while (m_in_flight.size() >= m_depth ||
           std::any_of(m_in_flight.begin(), m_in_flight.end(), in_the_way))
      check_oldest();
    const Range columns = columns_of(piece);
    if (std::exchange(output.sets_in_c[piece], operands.set) == operands.set)
      poison(*output.c, columns);
    gemm(operands, *output.c, columns, m_lane.skips());
    const u64 number = ++m_launches;
    m_lane.produced({*output.c, (columns.first + derive(0, number) % columns.size()) * m_stride,
                     m_side, type_of<T>});
    const Operands& data = m_sets[operands.set].operands();
    sum(*output.c, columns, derive(0, number), data.is_exact() && !data.anchored);
    m_queue.download(sums_on_host(number), *m_sums, 0, 2 * columns.size() * sizeof(u64));
    m_in_flight.push_back({operands.set, piece, output.c.get(), number, m_queue.mark()});
  }

  void check_oldest() {
    const Launch launch = std::move(m_in_flight.front());
    m_in_flight.pop_front();
    launch.done->wait();
    m_depth = m_lane.elapsed() < 0.02 * static_cast<double>(launch.number) ? most_in_flight : 2;
    const Range columns = columns_of(launch.piece);
    const u64 nonce = derive(0, launch.number);
    const u64* both = sums_on_host(launch.number);
    Sums sums(columns.size());
    for (std::size_t j = 0; j < columns.size(); ++j) {
      sums.plain[j] = both[2 * j] - nonce;
      sums.weighted[j] = both[2 * j + 1] - nonce;
    }
    Known& known = m_known[launch.set * pieces() + launch.piece];
    if (!known.sums) {
      if (is_within_bound(launch)) known.sums = sums;
    } else if (sums != *known.sums) {
      m_lane.fault([&] { return explain(launch, sums, known); });
      if (!known.confirmed) known.sums.reset();
    } else {
      const auto operations = static_cast<double>(2 * m_side * m_side * columns.size());
      m_lane.credit(std::exchange(known.confirmed, true) ? operations : 2 * operations, 0);
    }
    m_lane.beat();
  }

  [[nodiscard]] std::vector<T> read(const Buffer& c, std::size_t column, Range rows) const {
    std::vector<T> values(rows.size());
    m_queue.download(values.data(), c, (column * m_stride + rows.first) * sizeof(T),
                     values.size() * sizeof(T));
    m_queue.finish();
    return values;
  }

  // Repeats agree when the device makes the same mistake each time. The host does not make it.
  bool is_within_bound(const Launch& launch) {
    const Range columns = columns_of(launch.piece);
    const u64 pick = derive(m_setting.key, launch.number);
    const std::size_t column = columns.first + pick % columns.size();
    const Range rows = Range{0, m_side}.piece((pick >> 32) % simd::divide_up(m_side, 32), 32);
    const auto wrong = m_sets[launch.set].template check<T>(read(*launch.c, column, rows),
                                                            rows.first, column, m_lane);
    if (wrong) m_lane.fault([&] { return *wrong; });
    return !wrong;
  }

  Mismatch explain(const Launch& launch, const Sums& sums, const Known& known) {
    const std::size_t j = sums.first_difference(*known.sums);
    const std::size_t column = columns_of(launch.piece).first + j;
    const std::vector<T> values = read(*launch.c, column, {0, m_side});
    const OperandSet& set = m_sets[launch.set];
    // Every column of this view is the one that was read.
    Mismatch found = locate<T>({0, 0, {0, m_side}, columns_of(launch.piece)},
                               {values.data(), m_side, j + 1, 1, 0}, sums, *known.sums);
    if (set.operands().is_exact() || !found.message.starts_with("C[")) {
      if (auto wrong = set.template check<T>(values, 0, column, m_lane)) return *wrong;
    }
    std::swap(found.expected, found.got);
    found.message += known.confirmed ? fmt::format(" is wrong in {}", set.operands().round_name())
                                     : " differs between two runs of one product";
    return found;
  }

  const Setting& m_setting;
  Lane& m_lane;
  Queue& m_queue;
  Type m_type;
  std::size_t m_side;
  std::size_t m_stride;
  bool m_vendor;
  OperandWriter m_writer;
  BlockKernel m_sum;
  BlockKernel m_poison;
  std::unique_ptr<Buffer> m_sums;
  std::unique_ptr<Buffer> m_sums_on_host;
  std::optional<blas::DeviceGemm> m_own;

  std::vector<OperandSet> m_sets;  // Exact and full-mantissa ones in turn.
  std::vector<Slot> m_slots;
  std::size_t m_width = 0;
  std::vector<Known> m_known;  // By set and then by piece.
  std::deque<Launch> m_in_flight;
  std::size_t m_depth = 2;
  u64 m_launches = 0;
};

class GemmOnDevice final : public Burn {
 public:
  explicit GemmOnDevice(Setting setting) : m_setting(std::move(setting)) {}

  void run(Lane& lane) override {
    if (m_setting.device.burns_with_vendor_blas)
      m_notes.push_back(lane.queue().vendor_blas().name());
    if (m_setting.step.type == Type::f64) {
      DeviceMultiplier<double>(m_setting, lane).run();
    } else {
      DeviceMultiplier<float>(m_setting, lane).run();
    }
  }
  [[nodiscard]] std::vector<std::string> notes() const override { return m_notes; }

 private:
  Setting m_setting;
  std::vector<std::string> m_notes;
};

}  // namespace

std::unique_ptr<Burn> make_gemm_on_device(const Setting& setting) {
  return std::make_unique<GemmOnDevice>(setting);
}

}  // namespace kiln::burn
