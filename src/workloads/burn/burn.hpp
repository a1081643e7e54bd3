#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kiln/device_info.hpp"
#include "kiln/lane.hpp"
#include "workloads/burn/step.hpp"

namespace kiln::burn {

/// One step, ready to run. It holds what the lanes share.
class Burn {
 public:
  virtual ~Burn() = default;
  /// Called on every lane at once: sets up, starts, works until the time is up, and stops.
  virtual void run(Lane& lane) = 0;
  /// What a reader needs to know of how it ran.
  [[nodiscard]] virtual std::vector<std::string> notes() const { return {}; }
};

struct Setting {
  Step step;
  DeviceInfo device;
  std::uint64_t key = 0;  ///< All data follows from it.
};

std::unique_ptr<Burn> make_gemm_on_cores(const Setting& setting);
std::unique_ptr<Burn> make_gemm_on_device(const Setting& setting);
std::unique_ptr<Burn> make_stream(const Setting& setting);
std::unique_ptr<Burn> make_patterns(const Setting& setting);

std::unique_ptr<Burn> make_burn(const Step& step, const DeviceInfo& device, std::uint64_t seed);

/// The items from `first` to before `last`.
struct Range {
  std::size_t first = 0;
  std::size_t last = 0;
  [[nodiscard]] std::size_t size() const { return last - first; }

  /// One of `parts` nearly equal pieces.
  [[nodiscard]] Range share(std::size_t part, std::size_t parts) const {
    return {first + size() * part / parts, first + size() * (part + 1) / parts};
  }
  /// One of the pieces that are `length` long. The last may be shorter.
  [[nodiscard]] Range piece(std::size_t index, std::size_t length) const {
    return {std::min(last, first + index * length), std::min(last, first + (index + 1) * length)};
  }
};

}  // namespace kiln::burn
