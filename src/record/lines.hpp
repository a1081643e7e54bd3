// Each gives one line of JSON, with its newline.
#pragma once

#include <string>

#include "record/findings.hpp"
#include "record/record.hpp"

namespace kiln {

std::string to_json_line(const Line& line);
std::string to_json_line(const Node& node);
std::string to_json_line(const Change& change);
std::string to_json_line(const Overall& overall);

}  // namespace kiln
