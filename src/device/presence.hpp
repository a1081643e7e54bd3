// What the PCI bus says of GPUs, without a call to any driver.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "kiln/device_info.hpp"

namespace kiln {

bool has_gpu(const std::filesystem::path& root);

/// Says which GPUs this process should see, if `listed` lacks some. One that a container, a cgroup
/// or a visibility variable hides is not missed, and neither is graphics built into a CPU or BMC.
std::optional<std::string> missing_gpus(const std::filesystem::path& root,
                                        const std::vector<DeviceInfo>& listed);

}  // namespace kiln
