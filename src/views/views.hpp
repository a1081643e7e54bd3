// Each view turns a whole record into text.
#pragma once

#include <string>

#include "record/record.hpp"

namespace kiln {

std::string table_view(const Record& record);

/// The lines that site checks written for node-burn read.
std::string batch_view(const Record& record);

std::string devices_view(const Run& run);

}  // namespace kiln
