#include "api/drill.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <vector>

#include "kiln/error.hpp"
#include "simd/data.hpp"
#include "system/clock.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

constexpr std::array<std::string_view, 7> damage_names{"flip", "stuck", "nan", "skip",
                                                       "hang", "crash", "slow"};

template <class Change>
void change_bytes(Queue& queue, const Output& output, std::size_t first, std::size_t count,
                  Change change) {
  const std::size_t size = size_of(output.type);
  std::vector<u8> bytes(count * size);
  queue.download(bytes.data(), output.buffer, (output.first + first) * size, bytes.size());
  queue.finish();
  change(bytes);
  queue.upload(output.buffer, (output.first + first) * size, bytes.data(), bytes.size());
  queue.finish();
}

}  // namespace

Injection Injection::parse(std::string_view text) {
  const auto parts = split(text, ',');
  const auto* name = std::find(damage_names.begin(), damage_names.end(), lower(parts[0]));
  if (name == damage_names.end()) {
    throw UsageError(
        fmt::format("--inject: '{}' is none of {}", parts[0], fmt::join(damage_names, ", ")));
  }
  Injection injection;
  injection.damage = static_cast<Damage>(name - damage_names.begin());
  for (const std::string& part : std::span(parts).subspan(1)) {
    if (part.starts_with("device=") && part.size() > 7) {
      injection.device = part.substr(7);
    } else if (part.starts_with("cpu=") && parse_number<unsigned>(part.substr(4))) {
      injection.cpu = parse_number<unsigned>(part.substr(4));
    } else {
      throw UsageError(fmt::format("--inject: '{}' is neither cpu=N nor device=ID", part));
    }
  }
  return injection;
}

std::string Injection::text() const {
  return std::string(damage_names.at(static_cast<std::size_t>(damage))) +
         (cpu ? fmt::format(",cpu={}", *cpu) : "");
}

Drill::Drill(Damage damage, std::optional<std::size_t> lane, std::size_t lanes, std::uint64_t seed)
    : m_damage(damage), m_lane(lane), m_seed(seed) {
  if (!lane && damage != Damage::stuck && damage != Damage::slow) m_lane = derive(seed, 0) % lanes;
}

void Drill::arm(double seconds) {
  // Half of the drills strike the first piece of work, which even the shortest run does.
  const double share = static_cast<double>(derive(m_seed, 1) % 1000) / 500 - 1;
  if (!m_time) m_time = now() + share * std::min(0.4, seconds / 4);
}

bool Drill::strikes(Damage damage, std::size_t lane) {
  if (!aims_at(damage, lane) || !m_time) return false;
  if (damage == Damage::stuck || damage == Damage::slow) return m_struck = true;
  return now() >= *m_time && !m_struck.exchange(true);
}

void Drill::spoil(std::size_t lane, Queue& queue, const Output& output) {
  if (!m_damage || output.count == 0) return;
  const std::size_t size = size_of(output.type);
  const std::size_t element = derive(m_seed, 2) % output.count;
  if (strikes(Damage::flip, lane)) {
    // Consecutive seeds go through every bit position.
    const std::size_t bit = m_seed % (size * 8);
    change_bytes(queue, output, element, 1,
                 [&](auto& bytes) { bytes[bit / 8] ^= static_cast<u8>(1U << bit % 8); });
  } else if (strikes(Damage::nan, lane)) {
    change_bytes(queue, output, element, 1, [](auto& bytes) {
      std::fill(bytes.begin(), bytes.end(), u8{0xFF});
      bytes.back() = 0x7F;
    });
  } else if (strikes(Damage::stuck, lane)) {
    // One lane of a vector unit: the lowest bit of every eighth element.
    change_bytes(queue, output, 0, std::min<std::size_t>(output.count, 1024), [&](auto& bytes) {
      for (std::size_t i = 0; i < bytes.size(); i += 8 * size) bytes[i] ^= 1;
    });
  }
}

void Drill::stall(std::size_t lane, Queue& queue, double since) {
  if (strikes(Damage::crash, lane)) {
    std::signal(SIGSEGV, SIG_DFL);
    std::raise(SIGSEGV);
  }
  if (strikes(Damage::hang, lane)) {
    while (true) sleep_seconds(1);
  }
  if (strikes(Damage::slow, lane)) {
    queue.finish();
    const double until = since + (now() - since) / 0.7;
    while (now() < until) {
      // A slow core is a busy core, so this does not sleep.
    }
  }
}

}  // namespace kiln
