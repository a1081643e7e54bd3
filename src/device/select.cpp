#include "device/select.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <tuple>

#include "kiln/error.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

// The 32 digits of a UUID, however it is written. Empty if it is not one.
std::string uuid_digits(std::string_view uuid) {
  std::string digits = lower(uuid);
  if (digits.starts_with("gpu-") || digits.starts_with("mig-")) digits.erase(0, 4);
  std::erase(digits, '-');
  const bool hex = digits.find_first_not_of("0123456789abcdef") == std::string::npos;
  return hex && digits.size() == 32 ? digits : "";
}

// `0000:3b:00.0`, from that, from `3B:00.0` or from `00000000:3B:00.0`. Empty if it is not one.
std::string pci_address(const std::string& text) {
  const std::string full = std::count(text.begin(), text.end(), ':') == 1 ? "0:" + text : text;
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned slot = 0;
  unsigned function = 0;
  char extra = 0;
  if (std::sscanf(full.c_str(), "%8x:%2x:%2x.%1x%c", &domain, &bus, &slot, &function, &extra) !=
      4) {
    return "";
  }
  return pci_text(domain, bus, slot, function);
}

}  // namespace

std::string pci_text(unsigned domain, unsigned bus, unsigned slot, unsigned function) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
}

std::string uuid_text(const std::array<unsigned char, 16>& bytes) {
  const std::string digits = fmt::format("{:02x}", fmt::join(bytes, ""));
  return fmt::format("{:.8}-{:.4}-{:.4}-{:.4}-{}", digits, &digits[8], &digits[12], &digits[16],
                     &digits[20]);
}

Selection::Term Selection::parse(const std::string& typed) {
  const std::string text = lower(trim(typed));
  const auto parts = split(text, ':');
  if (std::find(backend_names.begin(), backend_names.end(), parts[0]) != backend_names.end()) {
    if (parts.size() == 1) return {By::backend, text, typed};
    if (const auto index = parse_number<unsigned>(parts[1]); index && parts.size() == 2) {
      return {By::id, text == "cpu:0" ? "cpu" : fmt::format("{}:{}", parts[0], *index), typed};
    }
  }
  if (text.starts_with("name:") && text.size() > 5) return {By::name, text.substr(5), typed};
  if (auto digits = uuid_digits(text); !digits.empty()) return {By::uuid, std::move(digits), typed};
  if (auto address = pci_address(text); !address.empty())
    return {By::pci, std::move(address), typed};
  throw UsageError(
      fmt::format("--device: '{}' is none of cpu, cuda, cuda:1, opencl:0, sycl:0, name:TEXT, a "
                  "UUID or a PCI address",
                  typed));
}

std::string_view Selection::Term::backend() const {
  return by == By::backend || by == By::id ? std::string_view(text).substr(0, text.find(':')) : "";
}

bool Selection::Term::matches(const DeviceInfo& device) const {
  switch (by) {
    case By::backend:
      return device.backend == text;
    case By::id:
      return device.id == text;
    case By::name:
      return lower(device.name).find(text) != std::string::npos;
    case By::uuid:
      return uuid_digits(device.uuid) == text;
    case By::pci:
      return device.pci == text;
  }
  return false;
}

Selection::Selection(std::string_view list) {
  for (const std::string& typed : split(list, ',')) m_terms.push_back(parse(typed));
}

bool Selection::may_use(std::string_view backend) const {
  return is_default() || std::any_of(m_terms.begin(), m_terms.end(), [&](const Term& term) {
           return term.backend().empty() || term.backend() == backend;
         });
}

bool Selection::names(std::string_view backend) const {
  return std::any_of(m_terms.begin(), m_terms.end(),
                     [&](const Term& term) { return term.text == backend; });
}

bool Selection::covers(const DeviceInfo& device) const {
  return is_default() || std::any_of(m_terms.begin(), m_terms.end(),
                                     [&](const Term& term) { return term.matches(device); });
}

std::vector<DeviceInfo> Selection::pick(const std::vector<DeviceInfo>& devices,
                                        const std::vector<Unavailable>& unavailable) const {
  for (const Term& term : m_terms) {
    std::vector<std::string> present;
    bool found = false;
    for (const DeviceInfo& device : devices) {
      found |= term.matches(device);
      present.push_back(device.id);
    }
    if (found) continue;
    std::string why = fmt::format("found {}", fmt::join(present, ", "));
    for (const Unavailable& backend : unavailable) {
      if (backend.backend == term.backend()) why = backend.reason;
    }
    throw Untestable(fmt::format("no device '{}': {}", term.typed, why));
  }
  std::vector<DeviceInfo> picked;
  std::copy_if(devices.begin(), devices.end(), std::back_inserter(picked),
               [&](const DeviceInfo& device) { return covers(device); });
  return picked;
}

bool same_hardware(const DeviceInfo& a, const DeviceInfo& b) {
  if (a.runs_on_host && b.runs_on_host) return true;
  // MIG instances share an address, and two OpenCL drivers may offer one card.
  if (a.backend == b.backend && (a.backend == "cuda" || a.partition == b.partition)) return false;
  return (!a.pci.empty() && a.pci == b.pci) ||
         (!a.uuid.empty() && uuid_digits(a.uuid) == uuid_digits(b.uuid));
}

std::vector<DeviceInfo> once_each(const std::vector<DeviceInfo>& devices, bool host_may_repeat) {
  std::vector<DeviceInfo> kept;
  for (const DeviceInfo& device : devices) {
    const auto twin = [&](const DeviceInfo& earlier) { return same_hardware(earlier, device); };
    if ((host_may_repeat && device.runs_on_host) || std::none_of(kept.begin(), kept.end(), twin))
      kept.push_back(device);
  }
  return kept;
}

void keep_cores(DeviceInfo& cpu, std::size_t count) {
  std::map<unsigned, unsigned> seen_on_core;
  std::map<std::pair<unsigned, unsigned>, unsigned> seen_on_node;
  std::vector<std::tuple<unsigned, unsigned, std::size_t>> order;
  for (const Core& core : cpu.cores) {
    const unsigned sibling = seen_on_core[core.core]++;
    order.emplace_back(sibling, seen_on_node[{core.node, sibling}]++, order.size());
  }
  std::sort(order.begin(), order.end());
  order.resize(std::min(count, order.size()));
  std::sort(order.begin(), order.end(),
            [](const auto& a, const auto& b) { return std::get<2>(a) < std::get<2>(b); });
  std::vector<Core> kept;
  kept.reserve(order.size());
  for (const auto& entry : order) kept.push_back(cpu.cores[std::get<2>(entry)]);
  cpu.set_cores(std::move(kept));
}

}  // namespace kiln
