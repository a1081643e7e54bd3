// Lists of hosts as Slurm writes them: `nid[0001-0004,0009],login1`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// Whether a shell and `scontrol` would take it for one node's name, and nothing more.
bool is_plain_host(std::string_view name);

/// Throws `UsageError`.
std::vector<std::string> expand_hosts(std::string_view list);

/// Of plain names.
std::string compress_hosts(const std::vector<std::string>& names);

}  // namespace kiln
