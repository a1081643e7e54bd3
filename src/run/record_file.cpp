#include "run/record_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "kiln/error.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, std::string_view why) {
  throw Untestable(fmt::format("cannot write the record to {}: {}", path.string(), why));
}

RecordFile create_in(const fs::path& folder, const Run& run) {
  std::string started = run.started;
  std::erase_if(started, [](char c) { return c == ':' || c == '-'; });
  const std::string stem = file_name_of(fmt::format("{}-r{}-{}", run.host, run.rank, started));
  for (int copy = 1;; ++copy) {
    const fs::path path =
        folder / (copy == 1 ? stem + ".jsonl" : fmt::format("{}-{}.jsonl", stem, copy));
    Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file) return {path, std::move(file)};
    if (errno != EEXIST) refuse(path, std::strerror(errno));
  }
}

RecordFile replace(const fs::path& path) {
  // Without O_NONBLOCK, a named pipe with no reader would hold the run up for good.
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666));
  if (!file) refuse(path, std::strerror(errno));
  if (fs::is_regular_file(path)) {
    // Some shared file systems have no locks, which is no reason to refuse.
    if (flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      refuse(path, "another run is writing it");
    if (ftruncate(file.number(), 0) != 0) refuse(path, std::strerror(errno));
  }
  return {path, std::move(file)};
}

}  // namespace

RecordFile open_record_file(const std::string& output, const Run& run,
                            const std::vector<fs::path>& inputs) {
  fs::path path = output;
  std::error_code error;
  const bool is_folder = output.ends_with('/') || fs::is_directory(path, error);
  if (!is_folder && run.ranks > 1 && !fs::is_other(path, error)) {
    path.replace_extension(fmt::format("r{}{}", run.rank, path.extension().string()));
  }
  for (const fs::path& input : inputs) {
    if (!is_folder && fs::equivalent(input, path, error)) {
      throw UsageError(fmt::format("-o {} would replace an input", path.string()));
    }
  }
  const fs::path folder = is_folder ? path : path.parent_path();
  if (!folder.empty() && !fs::create_directories(folder, error) && error)
    refuse(path, error.message());
  return is_folder ? create_in(folder, run) : replace(path);
}

}  // namespace kiln
