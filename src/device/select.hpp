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
  /// Whether it asks for all of the backend's devices by its name.
  [[nodiscard]] bool names(std::string_view backend) const;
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

/// `0000:3b:00.0`.
std::string pci_text(unsigned domain, unsigned bus, unsigned slot, unsigned function);
/// Its digits in groups of 8, 4, 4, 4 and 12.
std::string uuid_text(const std::array<unsigned char, 16>& bytes);

/// Whether two entries are one piece of hardware.
bool same_hardware(const DeviceInfo& a, const DeviceInfo& b);

/// Each card once, through its best backend. The CPU too, unless `host_may_repeat`.
std::vector<DeviceInfo> once_each(const std::vector<DeviceInfo>& devices,
                                  bool host_may_repeat = false);

/// Keeps `count` of the CPU's threads: whole cores before SMT siblings, and NUMA nodes in turn.
void keep_cores(DeviceInfo& cpu, std::size_t count);

}  // namespace kiln
