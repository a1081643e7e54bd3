#include "system/limits.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "system/files.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

bool lists(std::string_view list, std::string_view item) {
  const auto items = split(list, ',');
  return std::find(items.begin(), items.end(), item) != items.end();
}

// This process's folder and those above it, in the hierarchy of `controller`, which is empty for
// version 2. A container may mount the hierarchy from part of the way down.
void add_folders(const fs::path& root, std::string_view controller,
                 std::vector<fs::path>& folders) {
  std::optional<fs::path> own;
  for (const auto& line : split(read_text(root / "proc/self/cgroup").value_or(""), '\n')) {
    const auto parts = split(line, ':');
    if (parts.size() >= 3 && lists(parts[1], controller)) {
      own = line.substr(parts[0].size() + parts[1].size() + 2);
    }
  }
  if (!own) return;
  for (const auto& line : split(read_text(root / "proc/self/mountinfo").value_or(""), '\n')) {
    const auto words = split(line, ' ');
    if (words.size() < 10) continue;
    const std::string& kind = words[words.size() - 3];
    if (controller.empty() ? kind != "cgroup2"
                           : kind != "cgroup" || !lists(words.back(), controller)) {
      continue;
    }
    folders.push_back(root / fs::path(words[4]).relative_path());
    for (const fs::path& name : own->lexically_relative(words[3])) {
      if (name == "..") break;
      folders.push_back(folders.back() / name);
    }
  }
}

std::vector<fs::path> cgroup_folders(const fs::path& root, std::string_view controller) {
  std::vector<fs::path> folders;
  add_folders(root, "", folders);
  add_folders(root, controller, folders);
  return folders;
}

std::uint64_t less(std::uint64_t from, std::uint64_t amount) {
  return from - std::min(from, amount);
}

std::uint64_t free_in_cgroup(const fs::path& folder) {
  const auto room = [&](const char* limit_file, const char* used_file, const std::string& prefix) {
    const auto limit = read_count(folder / limit_file);
    if (!limit) return UINT64_MAX;
    // The kernel drops cached files before it kills anything.
    const auto cached = read_count(folder / "memory.stat", prefix + "inactive_file").value_or(0) +
                        read_count(folder / "memory.stat", prefix + "active_file").value_or(0);
    return less(*limit, less(read_count(folder / used_file).value_or(0), cached));
  };
  return std::min({room("memory.max", "memory.current", ""),
                   room("memory.high", "memory.current", ""),
                   room("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")});
}

double quota_in_cgroup(const fs::path& folder) {
  const auto both = split(read_text(folder / "cpu.max").value_or(""), ' ');
  const bool unified = both.size() == 2;
  const auto quota =
      unified ? parse_number<std::uint64_t>(both[0]) : read_count(folder / "cpu.cfs_quota_us");
  const auto period =
      unified ? parse_number<std::uint64_t>(both[1]) : read_count(folder / "cpu.cfs_period_us");
  return quota && period ? static_cast<double>(*quota) / static_cast<double>(*period) : 0;
}

}  // namespace

Limits read_limits(const fs::path& root) {
  Limits limits;
  limits.memory_bytes = read_count(root / "proc/meminfo", "MemTotal").value_or(0) * 1024;
  limits.free_bytes = read_count(root / "proc/meminfo", "MemAvailable").value_or(0) * 1024;
  for (const fs::path& folder : cgroup_folders(root, "memory")) {
    limits.free_bytes = std::min(limits.free_bytes, free_in_cgroup(folder));
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    // Libraries, stacks and the allocator's arenas take address space too.
    constexpr std::uint64_t overhead = std::uint64_t{384} << 20;
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) {
      limits.free_bytes = std::min(limits.free_bytes, less(limit.rlim_cur, overhead));
    }
  }
  for (const fs::path& folder : cgroup_folders(root, "cpu")) {
    const double quota = quota_in_cgroup(folder);
    if (quota > 0 && (limits.cpu_quota == 0 || quota < limits.cpu_quota)) limits.cpu_quota = quota;
  }
  return limits;
}

std::uint64_t free_beside_a_compiler() {
  constexpr std::uint64_t compiler = 256 << 20;
  const std::uint64_t free = read_limits(system_root()).free_bytes;
  return free - std::min(free, compiler);
}

}  // namespace kiln
