// What the supervisor and a worker say to each other, one line of JSON at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "measure/axes.hpp"
#include "measure/sampler.hpp"
#include "record/record.hpp"
#include "telemetry/reading.hpp"
#include "workloads/burn/step.hpp"

namespace kiln {

struct ListJob {
  std::string backend;
  std::string partition{};
};

struct TelemetryJob {
  DeviceInfo device;
};

struct BurnJob {
  DeviceInfo device;
  std::vector<burn::Step> steps;
  std::uint64_t seed = 0;
  std::string inject;
  double origin = 0;  ///< When the run began, by `now`.
};

struct BenchJob {
  DeviceInfo device;
  std::vector<Case> cases;
  Sampling sampling;
  std::uint64_t seed = 0;
  std::string inject;
  std::string arrays;  ///< The folder to save them in, if any.
  std::vector<std::string> given_axes;
  bool roofs = true;
};

/// Every device is ready to start.
struct Go {};
struct Stop {};

using Order = std::variant<ListJob, BurnJob, BenchJob, TelemetryJob, Go, Stop>;

enum class Phase { listing, opening, setup, ready, running, measuring, teardown };

std::string_view name_of(Phase phase);

/// Sent ten times a second. It shows completed work: a live thread alone changes nothing in it.
struct Pulse {
  std::string step;
  Phase phase = Phase::listing;
  double patience = 0;                 ///< How long a piece of this phase may take.
  std::optional<double> seconds_left;  ///< Of the whole job, while it is running.
  std::vector<std::uint64_t> beats;    ///< Per lane.
  std::vector<bool> waiting;

  bool resting = false;  ///< In the idle half of a swing.
  double done = 0;       ///< From 0 to 1.
  Rates rates;
  double peak = 0;
  std::uint64_t faults = 0;
};

/// The devices, or else the partitions to ask for them.
struct Listing {
  std::vector<DeviceInfo> devices;
  std::vector<std::string> partitions{};
};

/// The job's last word. `refusal` says why it could not be done.
struct Done {
  std::string refusal;
};

struct Warning {
  std::string text;
};

using Report =
    std::variant<Pulse, Listing, Sample, Fault, Result, Warning, telemetry::Reading, Done>;

std::string to_message(const Order& order);
std::string to_message(const Report& report);
/// Nothing, for a line that is not one.
std::optional<Order> parse_order(std::string_view line);
std::optional<Report> parse_report(std::string_view line);

}  // namespace kiln
