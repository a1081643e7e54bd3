#pragma once

#include <string>
#include <vector>

namespace kiln {

/// Rows of text, the first of them the header.
struct TextTable {
  std::vector<std::vector<std::string>> rows;
  std::vector<bool> right_aligned;

  /// Columns as wide as their widest cell, and two spaces apart. Empty ones are left out.
  [[nodiscard]] std::string aligned() const;
};

}  // namespace kiln
