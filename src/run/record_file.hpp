#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "record/record.hpp"
#include "system/descriptor.hpp"

namespace kiln {

struct RecordFile {
  std::filesystem::path path;
  Descriptor descriptor;
};

/// Opens what `-o` names, empty. Throws `UsageError` if it is one of `inputs`, and `Untestable` if
/// it cannot be written or another run is writing it. Then it is left as it was.
RecordFile open_record_file(const std::string& output, const Run& run,
                            const std::vector<std::filesystem::path>& inputs);

}  // namespace kiln
