#include "device/presence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "system/files.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

struct Card {
  fs::path folder;
  bool is_nvidia;
  std::string driver;
  [[nodiscard]] std::string pci() const { return folder.filename(); }
};

std::vector<Card> cards_under(const fs::path& root) {
  std::vector<Card> cards;
  for (const fs::path& folder : entries(root / "sys/bus/pci/devices")) {
    const std::string kind = read_text(folder / "class").value_or("");
    if (!kind.starts_with("0x03") && !kind.starts_with("0x12")) continue;
    const std::string vendor = read_text(folder / "vendor").value_or("");
    const bool is_nvidia = vendor == "0x10de";
    // AMD's and Intel's compute cards have no display, and a class that says so.
    const bool computes = (vendor == "0x1002" && !kind.starts_with("0x0300")) ||
                          (vendor == "0x8086" && kind.starts_with("0x0380") &&
                           !folder.filename().string().starts_with("0000:00:"));
    std::error_code unbound;
    const std::string driver = fs::read_symlink(folder / "driver", unbound).filename();
    // These drivers hold a card for a virtual machine.
    if ((is_nvidia || computes) && !driver.starts_with("vfio") && driver != "pci-stub")
      cards.push_back({folder, is_nvidia, driver});
  }
  return cards;
}

bool is_there(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

bool in_container(const fs::path& root) {
  return is_there(root / ".dockerenv") || is_there(root / "run/.containerenv") ||
         is_there(root / ".singularity.d") || is_there(root / "run/systemd/container") ||
         environment("container") || environment("KUBERNETES_SERVICE_HOST") ||
         environment("ENROOT_PID");
}

// A cgroup refuses with EPERM. EACCES is a file's permissions, which is something to mend.
bool is_given(const fs::path& node) {
  return access(node.c_str(), R_OK | W_OK) == 0 || errno == EACCES;
}

// How many of them a visibility variable leaves, at the least.
std::size_t visible_of(std::size_t count, std::initializer_list<const char*> variables) {
  for (const char* name : variables) {
    const auto value = environment(name);
    if (!value) continue;
    const bool names_one = value->starts_with("GPU-") || value->starts_with("MIG-") ||
                           parse_number<std::size_t>(split(*value, ',')[0]).value_or(count) < count;
    count = std::min<std::size_t>(count, names_one ? 1 : 0);
  }
  return count;
}

std::size_t due_from_nvidia(const fs::path& root, const std::vector<Card>& cards) {
  std::size_t nodes = 0;
  std::size_t given = 0;
  for (const fs::path& node : entries(root / "dev", "nvidia")) {
    if (!parse_number<unsigned>(node.filename().string().substr(6))) continue;
    ++nodes;
    given += is_given(node) ? 1 : 0;
  }
  // Outside a container, a card that the driver has not taken up has no device file to be given.
  for (const Card& card : cards)
    given += !in_container(root) && (nodes == 0 || card.driver != "nvidia") ? 1 : 0;
  return visible_of(std::min(given, cards.size()), {"CUDA_VISIBLE_DEVICES"});
}

std::size_t due_from_others(const fs::path& root, const std::vector<Card>& cards) {
  const auto given = [&](const Card& card) {
    const auto nodes = entries(card.folder / "drm", "renderD");
    return nodes.empty() ? !in_container(root) : is_given(root / "dev/dri" / nodes[0].filename());
  };
  return visible_of(
      static_cast<std::size_t>(std::count_if(cards.begin(), cards.end(), given)),
      {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"});
}

}  // namespace

bool has_gpu(const fs::path& root) { return !cards_under(root).empty(); }

std::optional<std::string> missing_gpus(const fs::path& root,
                                        const std::vector<DeviceInfo>& listed) {
  for (const bool nvidia : {true, false}) {
    auto cards = cards_under(root);
    std::erase_if(cards, [&](const Card& card) { return card.is_nvidia != nvidia; });
    std::vector<std::string> unlisted;
    for (const Card& card : cards) {
      const auto is_it = [&](const DeviceInfo& device) { return device.pci == card.pci(); };
      if (std::none_of(listed.begin(), listed.end(), is_it)) unlisted.push_back(card.pci());
    }
    // A driver that gives no address may be listing any of them.
    const auto nameless = std::count_if(listed.begin(), listed.end(), [](const DeviceInfo& device) {
      return !device.runs_on_host && device.pci.empty();
    });
    const std::size_t usable = cards.size() - unlisted.size() + static_cast<std::size_t>(nameless);
    const std::size_t due = nvidia ? due_from_nvidia(root, cards) : due_from_others(root, cards);
    if (usable >= due) continue;
    return fmt::format(
        "no backend can use {} of this node's GPUs, among {}: see kiln devices, or name the rest "
        "with --device",
        due - usable, fmt::join(unlisted, ", "));
  }
  return std::nullopt;
}

}  // namespace kiln
