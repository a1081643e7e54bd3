#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/device_info.hpp"
#include "record/record.hpp"

namespace kiln {

/// The best first: a card that several offer is burned through the earliest.
inline constexpr std::array<std::string_view, 4> backend_names{"cpu", "cuda", "opencl", "sycl"};

/// The value of `--device`.
class Selection {
 public:
  /// Selects nothing by name, which stands for the command's default.
  Selection() = default;
  /// Throws `UsageError`.
  explicit Selection(std::string_view list);

  [[nodiscard]] bool is_default() const { return m_terms.empty(); }
  [[nodiscard]] bool may_use(std::string_view backend) const;
  [[nodiscard]] bool covers(const DeviceInfo& device) const;

  /// The devices that it names. Throws `Untestable` if a term names none.
  [[nodiscard]] std::vector<DeviceInfo> pick(const std::vector<DeviceInfo>& devices,
                                             const std::vector<Unavailable>& unavailable) const;

 private:
  enum class By { backend, id, name, uuid, pci };
  struct Term {
    By by;
    std::string text;
    std::string typed;
    [[nodiscard]] std::string_view backend() const;
    [[nodiscard]] bool matches(const DeviceInfo& device) const;
  };
  static Term parse(const std::string& typed);
  std::vector<Term> m_terms;
};

/// Whether two entries, of different backends, are one piece of hardware.
bool same_hardware(const DeviceInfo& a, const DeviceInfo& b);

/// Each physical device once, through its best backend.
std::vector<DeviceInfo> once_each(const std::vector<DeviceInfo>& devices);

/// Keeps `count` of the CPU's threads: whole cores before SMT siblings, and NUMA nodes in turn.
void keep_cores(DeviceInfo& cpu, std::size_t count);

}  // namespace kiln
