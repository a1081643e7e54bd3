// gemm on the CPU. Rounds alternate between exact and full-mantissa data. Within a round each
// core makes and checks tiles at its own pace, so a slow core holds up no other.
#include <algorithm>
#include <limits>

#include "workloads/burn/burn.hpp"
#include "workloads/burn/gemm_blame.hpp"
#include "workloads/burn/gemm_ledger.hpp"
#include "workloads/burn/gemm_store.hpp"

namespace kiln::burn {
namespace {

struct Round {
  std::size_t number = 0;
  Operands operands;
  Window window;
};

// What the lanes share. It changes only while they meet.
template <class T>
struct Shared {
  explicit Shared(const Setting& setting)
      : setting(setting), layout(setting.step.size, type_of<T>, setting.device) {}

  void allocate(Queue& queue) {
    const std::size_t lanes = setting.device.lanes();
    store.emplace(layout, queue);
    c = queue.allocate(lanes * layout.slots_per_lane() * layout.tile_elements() * sizeof(T),
                       Placement::device);
    scratch =
        queue.allocate(lanes * layout.blocking().scratch_elements() * sizeof(T), Placement::device);
  }

  void next_round(const Lane& lane) {
    previous = round;
    round.reset();
    if (lane.remaining() == 0 && (previous || lane.overdue())) return;
    const std::size_t number = previous ? previous->number + 1 : 0;
    const u64 key = derive(setting.key, number);
    round = {
        number,
        number % 2 == 0 ? Operands::exact<T>(key, layout.side()) : Operands{key, layout.side()},
        layout.window(number / 2)};
    ledger.emplace(layout, round->window, setting.device.cores);
    if (round->operands.is_exact())
      sums_of_a.assign(round->window.blocks.size(), Sums(layout.side()));
    began = lane.elapsed();
  }

  // Data changes as often as it can while that costs half a percent, and at least every 5 s.
  void set_end(const Lane& lane) {
    const double making = lane.elapsed() - began;
    double length = std::clamp(200 * making, 0.002, 5.0);
    if (round->number == 0) length = std::min(length, lane.remaining() / 2);
    const bool last = lane.remaining() - length < std::max(0.3 * length, 2 * making) &&
                      (round->number > 0 || length < making);
    end = last ? std::numeric_limits<double>::infinity() : lane.elapsed() + length;
  }

  Setting setting;
  GemmLayout layout;
  std::optional<OperandStore<T>> store;
  std::unique_ptr<Buffer> c;
  std::unique_ptr<Buffer> scratch;

  std::optional<Round> previous;
  std::optional<Round> round;
  std::optional<Ledger> ledger;
  std::vector<Sums> sums_of_a;
  double began = 0;
  double end = 0;
};

template <class T>
class Multiplier {
 public:
  Multiplier(Shared<T>& shared, Lane& lane)
      : m_shared(shared), m_layout(shared.layout), m_lane(lane), m_spare(m_layout.side()) {}

  void run() {
    m_lane.meet([&] { m_shared.allocate(m_lane.queue()); });
    touch_memory();
    m_lane.start();
    while (true) {
      m_lane.meet([&] { m_shared.next_round(m_lane); });
      renew_operands();
      if (!m_shared.round) break;
      m_lane.meet([&] { m_shared.set_end(m_lane); });
      work(*m_shared.round);
    }
    for (std::size_t slot = 0; slot < m_slots.size() && !m_lane.overdue(); ++slot) audit_slot(slot);
    m_lane.stop();
  }

 private:
  using Store = OperandStore<T>;

  // A finished tile stays in C, and is audited when its place is needed.
  struct Slot {
    Tile tile;
    std::size_t round = 0;
    std::optional<Sums> sums;
  };

  [[nodiscard]] typename Store::Share share_of(Window window) const {
    return {*m_shared.store, window, m_lane.index(), m_shared.setting.device.lanes()};
  }
  [[nodiscard]] std::size_t start_of(std::size_t slot) const {
    return (m_lane.index() * m_layout.slots_per_lane() + slot) * m_layout.tile_elements();
  }
  [[nodiscard]] simd::Matrix<T> matrix_in(std::size_t slot, const Tile& tile) const {
    return {m_shared.c->template host<T>() + start_of(slot), tile.rows.size(), tile.columns.size(),
            tile.columns.size()};
  }

  // Page faults are not the work to be measured, but a large size must not delay the start.
  void touch_memory() {
    constexpr double most_seconds = 2.5;
    const auto touch = [&](std::span<T> elements) {
      std::fill(elements.begin(), elements.end(), T{0});
      m_lane.beat();
      return m_lane.elapsed() < most_seconds && m_lane.remaining() > 0;
    };
    for (std::size_t index = 0; index < m_layout.windows(); ++index) {
      const auto share = share_of(m_layout.window(index));
      for (std::size_t i = 0; i < share.size(); ++i) {
        if (!touch(share[i].elements)) return;
      }
      const Range slots = Range{0, m_layout.slots_per_lane()}.share(index, m_layout.windows());
      for (std::size_t slot = slots.first; slot < slots.last; ++slot) {
        if (!touch({m_shared.c->template host<T>() + start_of(slot), m_layout.tile_elements()}))
          return;
      }
    }
  }

  // Audits the last round's operands and writes the next one's in one pass over memory.
  void renew_operands() {
    const auto& old = m_shared.previous;
    const auto& next = m_shared.round;
    const auto old_share = share_of(old ? old->window : Window{});
    const auto next_share = share_of(next ? next->window : Window{});
    for (std::size_t i = 0; i < std::max(old_share.size(), next_share.size()); ++i) {
      if (old && i < old_share.size()) {
        if (const auto changed = Store::audit(old->operands, old_share[i], m_spare)) {
          m_lane.fault([&] { return *changed; });
        }
      }
      if (in_step() && next && i < next_share.size())
        Store::generate(next->operands, next_share[i]);
      if (i % 64 == 0) m_lane.beat();
    }
    if (!next) return;
    if (!in_step()) {
      m_lane.meet();
      for (std::size_t i = 0; i < next_share.size(); ++i) {
        Store::generate(next->operands, next_share[i]);
        if (i % 64 == 0) m_lane.beat();
      }
    }
    if (next->operands.is_exact()) sum_a(*next);
  }

  // Whether each piece that is about to be written is the one just audited, or a new one.
  [[nodiscard]] bool in_step() const {
    const auto& old = m_shared.previous;
    const auto& next = m_shared.round;
    return !old || !next ||
           (old->window.blocks.first == next->window.blocks.first &&
            old->window.strips.first == next->window.strips.first);
  }

  void sum_a(const Round& round) {
    const Range part =
        Range{0, m_layout.side()}.share(m_lane.index(), m_shared.setting.device.lanes());
    for (std::size_t i = 0; i < round.window.blocks.size(); ++i) {
      const std::size_t block = round.window.blocks.first + i;
      round.operands.sum_a(m_layout.rows({block, block + 1}), part, m_shared.sums_of_a[i]);
      m_lane.beat();
    }
  }

  void work(const Round& round) {
    m_until_sample = 0;
    // Every lane makes a tile of each kind of data, however short the run.
    for (bool first = round.number < 2; !m_lane.overdue(); first = false) {
      const bool fresh = first || (m_lane.elapsed() < m_shared.end && m_lane.remaining() > 0);
      const auto tile = m_shared.ledger->take(m_lane.index(), fresh);
      if (!tile) return;
      const std::size_t slot = claim_slot(round, *tile);
      if (multiply(*tile, slot)) check(round, slot);
    }
  }

  std::size_t claim_slot(const Round& round, const Tile& tile) {
    const std::size_t index = m_tiles_begun++ % m_layout.slots_per_lane();
    if (index == m_slots.size()) m_slots.emplace_back();
    audit_slot(index);
    Slot& slot = m_slots[index];
    // The right answer must not be lying there already: from the last tile, or where that one,
    // being smaller, left an earlier one in place.
    if (slot.round == round.number) {
      const auto size = [](const Tile& one) { return one.rows.size() * one.columns.size(); };
      const bool same = slot.tile.block == tile.block && slot.tile.strip == tile.strip;
      T* c = matrix_in(index, tile).data;
      const std::size_t first = same ? 0 : std::min(size(slot.tile), size(tile));
      std::fill(c + first, c + size(tile), std::numeric_limits<T>::quiet_NaN());
    }
    slot = {tile, round.number, std::nullopt};
    return index;
  }

  void audit_slot(std::size_t index) {
    const Slot& slot = m_slots[index];
    if (!slot.sums) return;
    const simd::Matrix<const T> c = matrix_in(index, slot.tile);
    Sums now(c.columns);
    simd::sum_columns(c, now.view());
    if (now != *slot.sums)
      m_lane.fault([&] { return explain_change(slot.tile, c, now, *slot.sums); });
    m_lane.beat();
  }

  bool multiply(const Tile& tile, std::size_t slot) {
    const auto& blocking = m_layout.blocking();
    simd::Gemm<T> product{
        m_shared.store->a(tile), m_shared.store->b(tile), matrix_in(slot, tile), blocking,
        m_shared.scratch->template host<T>() + m_lane.index() * blocking.scratch_elements()};
    if (m_lane.skips()) product.a.rows = product.c.rows = product.c.rows / 2;
    const bool finished = simd::gemm(product, [&] {
      m_lane.beat();
      return !m_lane.overdue();
    });
    if (finished) {
      m_lane.produced(
          {*m_shared.c, start_of(slot), tile.rows.size() * tile.columns.size(), type_of<T>});
    }
    return finished;
  }

  void check(const Round& round, std::size_t index) {
    Slot& slot = m_slots[index];
    const Tile& tile = slot.tile;
    const MadeTile<T> made{tile, matrix_in(index, tile), round.operands, m_layout.blocking()};
    Sums& sums = slot.sums.emplace(tile.columns.size());
    simd::sum_columns(made.c, sums.view());
    Ledger& ledger = *m_shared.ledger;
    if (round.operands.is_exact() && !ledger.knows(tile)) {
      Sums expected = round.operands.sum_product(
          m_shared.sums_of_a[tile.block - round.window.blocks.first], tile.columns);
      add_anchor<T>(expected, tile.rows.size());
      ledger.expect(tile, std::move(expected));
    }
    const auto comparison = ledger.settle(tile, m_lane.index(), sums);
    if (comparison.differs_from) {
      m_lane.fault([&] {
        if (auto changed = audit_inputs(made)) return *changed;
        return explain_difference(made, sums, *comparison.differs_from, comparison.unconfirmed_lane,
                                  m_lane);
      });
      return;
    }
    if (!round.operands.is_exact()) sample(made);
    const double operations =
        2.0 * static_cast<double>(made.c.rows * made.c.columns * m_layout.side());
    if (comparison.compared) m_lane.credit(operations, m_lane.index());
    if (comparison.unconfirmed_lane) m_lane.credit(operations, *comparison.unconfirmed_lane);
  }

  // Repeats agree when every core makes the same mistake. Integer arithmetic does not make it.
  void sample(const MadeTile<T>& made) {
    constexpr std::size_t widest_vector = 16;
    constexpr std::int64_t elements_between = 1 << 23;
    m_until_sample -= static_cast<std::int64_t>(made.c.rows * made.c.columns);
    if (m_until_sample > 0) return;
    m_until_sample = elements_between;
    const u64 pick = derive(made.operands.key + m_lane.index(), m_tiles_begun);
    const std::size_t row = pick % made.c.rows;
    const Range columns = Range{0, made.c.columns}.piece(
        (pick >> 32) % simd::divide_up(made.c.columns, widest_vector), widest_vector);
    if (const auto wrong = check_elements(made, {row, row + 1}, columns, m_lane)) {
      m_lane.fault([&] { return audit_inputs(made).value_or(*wrong); });
    }
  }

  // A core is not to blame for the product of inputs that have changed.
  std::optional<Mismatch> audit_inputs(const MadeTile<T>& made) {
    const Window window{{made.tile.block, made.tile.block + 1},
                        {made.tile.strip, made.tile.strip + 1}};
    const typename Store::Share inputs(*m_shared.store, window, 0, 1);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (auto changed = Store::audit(made.operands, inputs[i], m_spare)) return changed;
    }
    return std::nullopt;
  }

  Shared<T>& m_shared;
  const GemmLayout& m_layout;
  Lane& m_lane;
  std::vector<T> m_spare;
  std::vector<Slot> m_slots;
  std::size_t m_tiles_begun = 0;
  std::int64_t m_until_sample = 0;
};

template <class T>
class GemmOnCores final : public Burn {
 public:
  explicit GemmOnCores(const Setting& setting) : m_shared(setting) {}
  void run(Lane& lane) override { Multiplier<T>(m_shared, lane).run(); }

 private:
  Shared<T> m_shared;
};

}  // namespace

std::unique_ptr<Burn> make_gemm_on_cores(const Setting& setting) {
  if (setting.step.type == Type::f64) return std::make_unique<GemmOnCores<double>>(setting);
  return std::make_unique<GemmOnCores<float>>(setting);
}

}  // namespace kiln::burn
