#include "telemetry/host.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "system/files.hpp"
#include "system/text.hpp"

namespace kiln::telemetry {
namespace {

namespace fs = std::filesystem;

// A counter of energy, which gives power from its second reading on.
class EnergyCounter {
 public:
  EnergyCounter(fs::path file, double joules_each, std::uint64_t range)
      : m_file(std::move(file)), m_unit(joules_each), m_range(range) {}

  std::optional<double> watts(double time) {
    // Cray's read `VALUE J TIME us`, and change ten times a second.
    const auto words = split(read_text(m_file).value_or(""), ' ');
    const auto count = parse_number<std::uint64_t>(words[0]);
    if (words.size() == 4) time = 1e-6 * parse_number<double>(words[2]).value_or(0);
    const auto before = std::exchange(m_count, count);
    const double seconds = time - std::exchange(m_time, time);
    if (!count || !before || seconds <= 0 || *count == *before ||
        (*count < *before && m_range < *before))
      return std::nullopt;
    return m_unit * static_cast<double>(*count - *before + (*count < *before ? m_range : 0)) /
           seconds;
  }

 private:
  fs::path m_file;
  double m_unit;
  std::uint64_t m_range;
  std::optional<std::uint64_t> m_count;
  double m_time = 0;
};

class Host final : public Source {
 public:
  Host(const fs::path& root, const std::vector<unsigned>& cpus, std::function<double()> clock)
      : m_clock(std::move(clock)) {
    find_cray(root / "sys/cray/pm_counters");
    if (!m_energy.contains("power_watts")) find_rapl(root / "sys/class/powercap");
    find_thermometers(root / "sys/class/hwmon");
    for (const fs::path& controller : entries(root / "sys/devices/system/edac/mc", "mc")) {
      add(m_errors["corrected_errors"], controller / "ce_count");
      add(m_errors["uncorrected_errors"], controller / "ue_count");
    }
    // Reading one may interrupt its core, so a few stand for all.
    for (std::size_t i = 0; i < cpus.size(); i += cpus.size() / 8 + 1) {
      add(m_clocks,
          root / fmt::format("sys/devices/system/cpu/cpu{}/cpufreq/scaling_cur_freq", cpus[i]));
    }
    std::erase_if(m_errors, [](const auto& entry) { return entry.second.empty(); });
  }

  [[nodiscard]] bool empty() const {
    return m_energy.empty() && m_errors.empty() && m_thermometers.empty() && m_clocks.empty();
  }

  Reading read() override {
    Reading reading;
    const double time = m_clock();
    for (auto& [name, counters] : m_energy) {
      add_total(reading, name, counters,
                [&](EnergyCounter& counter) { return counter.watts(time); });
    }
    const auto count = [](const fs::path& file) { return read_count(file); };
    for (auto& [name, files] : m_errors) add_total(reading, name, files, count);
    add_total(reading, "clock_hertz", m_clocks, count);
    if (reading.value("clock_hertz"))
      reading.values["clock_hertz"] *= 1e3 / static_cast<double>(m_clocks.size());
    for (const fs::path& file : m_thermometers) {
      if (const auto millidegrees = read_count(file)) {
        double& hottest = reading.values["temperature_celsius"];
        hottest = std::max(hottest, static_cast<double>(*millidegrees) / 1000);
      }
    }
    return reading;
  }

 private:
  static void add(std::vector<fs::path>& files, const fs::path& file) {
    if (read_count(file)) files.push_back(file);
  }

  // A total that lacks one of its parts would be wrong, so it is left out.
  template <class Part, class Read>
  static void add_total(Reading& reading, const std::string& name, std::vector<Part>& parts,
                        Read read) {
    double total = 0;
    bool whole = !parts.empty();
    for (Part& part : parts) {
      const auto value = read(part);
      whole &= value.has_value();
      total += static_cast<double>(value.value_or(0));
    }
    if (whole) reading.values[name] = total;
  }

  void find_cray(const fs::path& folder) {
    const bool has_cpu_total = read_count(folder / "cpu_energy").has_value();
    for (const fs::path& file : entries(folder)) {
      const std::string name = file.filename();
      if (!name.ends_with("energy") || !read_count(file)) continue;
      const std::string part = name.substr(0, name.find('_'));
      std::string key = part + "_watts";
      if (name == "energy") key = "node_watts";
      if (part.starts_with("cpu")) key = "power_watts";
      if (!part.starts_with("cpu") || has_cpu_total == (part == "cpu"))
        m_energy[key].emplace_back(file, 1, 0);
    }
  }

  void find_rapl(const fs::path& folder) {
    for (const fs::path& zone : entries(folder, "intel-rapl:")) {
      const std::string name = read_text(zone / "name").value_or("");
      if ((!name.starts_with("package") && name != "dram") || !read_count(zone / "energy_uj"))
        continue;
      m_energy[name == "dram" ? "memory_watts" : "power_watts"].emplace_back(
          zone / "energy_uj", 1e-6, read_count(zone / "max_energy_range_uj").value_or(0));
    }
  }

  void find_thermometers(const fs::path& folder) {
    const std::set<std::string> of_cpus{"coretemp", "k10temp", "zenpower", "cpu_thermal",
                                        "apm_xgene"};
    for (const fs::path& chip : entries(folder)) {
      // The first sensor of each is its package's.
      if (of_cpus.contains(read_text(chip / "name").value_or("")))
        add(m_thermometers, chip / "temp1_input");
    }
  }

  std::function<double()> m_clock;
  std::map<std::string, std::vector<EnergyCounter>> m_energy;
  std::map<std::string, std::vector<fs::path>> m_errors;
  std::vector<fs::path> m_thermometers;
  std::vector<fs::path> m_clocks;
};

}  // namespace

std::unique_ptr<Source> open_host(const fs::path& root, const std::vector<unsigned>& cpus,
                                  std::function<double()> clock) {
  auto host = std::make_unique<Host>(root, cpus, std::move(clock));
  if (host->empty()) return nullptr;
  return host;
}

}  // namespace kiln::telemetry
