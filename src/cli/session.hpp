#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "run/launcher.hpp"
#include "system/outlet.hpp"
#include "views/progress.hpp"

namespace kiln {

/// The first line of a record, less its devices.
Run begin_run(const Options& options, const Launch& launch);

/// Takes a run's lines as they come: to the record's file, to stdout in the chosen format, and
/// what needs attention to stderr. No call but `finish` waits for any of them.
class Session {
 public:
  /// Opens the file of `-o`, which must not be one of `inputs`.
  Session(const Options& options, Run run, const std::vector<std::filesystem::path>& inputs);

  void add(Line line);
  void warn(std::string warning);
  /// Notes that something asked for cannot be tested.
  void obstruct(std::string reason);
  void show(const std::vector<Activity>& activities);
  /// Adds the verdict, prints the view, and returns the exit status.
  int finish(const Numbers& mean_watts = {});

  [[nodiscard]] const Record& record() const { return m_record; }
  /// When the run began, by `now`.
  [[nodiscard]] double origin() const { return m_origin; }

 private:
  void say(const std::string& line);
  void drain_file();

  Format m_format;
  double m_origin;
  Record m_record;
  std::vector<std::string> m_warnings;
  std::vector<std::string> m_obstacles;
  std::filesystem::path m_path;
  std::unique_ptr<Outlet> m_file;
  Outlet m_out;
  Outlet m_err;
  Progress m_progress;
};

}  // namespace kiln
