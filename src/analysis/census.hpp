// What `fleet` keeps of each run: little enough for a hundred thousand nodes.
#pragma once

#include <map>
#include <set>

#include "record/findings.hpp"

namespace kiln {

/// Each distinct text is held once.
using Name = const std::string*;

struct Census {
  struct Finding {
    NodeStatus status;
    std::string reason;
  };
  struct Device {
    Name model;
    Name driver;
    std::string identity;  ///< Empty, if ranks cannot tell whether they saw the same one.
    std::size_t cpus;
    double memory_bytes;
  };
  /// A rate or a temperature of one device at one kind of work.
  struct Measure {
    Name model;
    Name work;
    Name unit;
    Name id;
    std::uint32_t device;  ///< Its place in the run's `devices`.
    double value;
  };
  struct Run {
    std::optional<std::int64_t> started;
    Name job;
    Name selection;  ///< The options that chose its devices.
    unsigned rank;
    unsigned local_ranks;
    std::optional<Outcome> outcome;
    std::vector<Finding> findings{};
    std::vector<Device> devices{};
    std::vector<Measure> measures{};
  };

  /// Leaves out drills, and what started before `since`.
  void add(const Record& record, std::optional<std::int64_t> since);
  Name name(std::string text) { return &*m_names.insert(std::move(text)).first; }

  std::map<std::string, std::vector<Run>> hosts;
  std::set<std::string> drilled_hosts;
  std::size_t drills = 0;
  std::size_t too_old = 0;

 private:
  std::set<std::string> m_names;
};

inline constexpr std::string_view degrees = "°C";

}  // namespace kiln
