// The lines of a record. docs/record.md gives the meaning of each field.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kiln/axis.hpp"
#include "kiln/device_info.hpp"

namespace kiln {

inline constexpr int record_format = 1;

/// The phases of the `memory` benchmarks, in order.
inline constexpr std::array<std::string_view, 7> job_phases{
    "alloc", "fill", "copy", "kernel_first", "kernel_again", "read", "free"};

using Numbers = std::map<std::string, double>;

struct Unavailable {
  std::string backend;
  std::string reason;
};

struct Run {
  int format = record_format;
  std::string version;
  std::string command;
  std::string started;
  std::string host;
  std::string job;
  unsigned rank = 0;
  unsigned ranks = 1;
  unsigned local_ranks = 1;
  std::uint64_t seed = 0;
  std::string inject;
  std::vector<DeviceInfo> devices;
  std::vector<Unavailable> unavailable;
};

struct Rates {
  std::optional<double> flops_per_second;
  std::optional<double> bytes_per_second;
  std::optional<double> items_per_second;

  /// The rate that stands for the work: operations where they are counted, and else bytes.
  [[nodiscard]] std::optional<double> main() const {
    return flops_per_second ? flops_per_second
                            : (bytes_per_second ? bytes_per_second : items_per_second);
  }
};

struct Sample {
  std::string device;
  double at = 0;
  std::string name;
  Rates rates;
  Numbers telemetry;
  std::vector<std::string> throttle;
};

enum class FaultKind { wrong, hung, crashed, hardware, slow, missing };

struct Fault {
  std::string device{};
  FaultKind kind = FaultKind::wrong;
  std::string message{};
  std::optional<double> at{};
  std::optional<unsigned> cpu{};
  std::string expected{};
  std::string got{};
  std::string difference{};
  std::string replay{};
};

enum class Status { ok, failed, skipped };

struct Summary {
  double median = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
  double stdev = 0;
};

struct Result {
  std::string name;
  std::string device;
  Params params;
  Status status = Status::ok;
  std::string reason;
  bool verified = false;
  std::optional<Summary> seconds;
  std::vector<double> samples;
  std::vector<double> round_medians;
  Rates rates;
  std::string roof;
  std::map<std::string, std::string> arrays;
  std::map<std::string, std::string> details;
  Numbers phases;
  Numbers counters;
  std::vector<double> cpu_work;  ///< Checked work of each of the device's `cpus`.
  std::vector<std::string> notes;

  /// A failed result carries no time and no rate.
  void fail(std::string why) {
    status = Status::failed;
    reason = std::move(why);
    verified = false;
    seconds.reset();
    samples.clear();
    phases.clear();
    rates = {};
  }
  [[nodiscard]] std::optional<double> counter(const std::string& key) const {
    const auto found = counters.find(key);
    return found == counters.end() ? std::nullopt : std::optional(found->second);
  }
};

enum class Outcome { pass, fail, untested, interrupted };

struct Verdict {
  Outcome status = Outcome::untested;
  std::string reason{};
  std::vector<std::string> warnings{};
  Numbers mean_watts{};  ///< Under load: `total`, `cpu`, `gpu0` and so on.
};

using Line = std::variant<Run, Sample, Fault, Result, Verdict>;
inline constexpr std::array line_types{"run", "sample", "fault", "result", "verdict"};

/// One run's lines. Without a verdict it is unfinished.
struct Record {
  Run run;
  std::vector<Sample> samples;
  std::vector<Fault> faults;
  std::vector<Result> results;
  std::optional<Verdict> verdict;

  void add(Line line);
  [[nodiscard]] const DeviceInfo* device(std::string_view id) const;
};

std::string_view name_of(FaultKind kind);
std::string_view name_of(Status status);
std::string_view name_of(Outcome outcome);
std::string to_text(const Value& value);
/// `n=4000 type=f64`.
std::string to_text(const Params& params);
/// `burn.gemm n=4000 type=f64`.
std::string title_of(const std::string& name, const Params& params);
inline std::string title_of(const Result& result) { return title_of(result.name, result.params); }

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace kiln
