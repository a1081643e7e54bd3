#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "system/text.hpp"
#include "views/views.hpp"

namespace kiln {
namespace {

// Site checks read only the rate, so any doubt about the device must show in it.
bool passed(const Result& result, const Record& record) {
  const auto same_device = [&](const Fault& fault) { return fault.device == result.device; };
  return result.status == Status::ok &&
         std::none_of(record.faults.begin(), record.faults.end(), same_device);
}

std::string batch_line(const Result& result, const Record& record) {
  const bool pass = passed(result, record);
  const bool is_gemm = result.name == "burn.gemm";
  const auto count = [&](const char* key) { return result.counter(key).value_or(0); };
  const std::string size =
      is_gemm ? fmt::format(" {:8.3F} Gbytes,", count("array_bytes") / 1e9) : "";
  return printable(fmt::format(
             "{}:{} {:6.0f} iterations, {:8.2F} {}, {:8.1F} seconds,{} {} {}", record.run.host,
             result.device == "cpu" ? "cpu" : "gpu", count("iterations"),
             pass ? result.rates.main().value_or(0) / 1e9 : 0.0, is_gemm ? "GFlops" : "GB/s",
             count("wall_seconds"), size, result.device, pass ? "PASS" : "FAIL")) +
         '\n';
}

}  // namespace

std::string batch_view(const Record& record) {
  std::string text;
  for (const DeviceInfo& device : record.run.devices) {
    for (const Result& result : record.results) {
      if (result.device == device.id && result.reason != "interrupted")
        text += batch_line(result, record);
    }
  }
  if (!record.verdict || record.verdict->mean_watts.empty()) return text;
  std::vector<std::pair<std::string, double>> parts(record.verdict->mean_watts.begin(),
                                                    record.verdict->mean_watts.end());
  // The total, the CPU, and then the cards by number.
  std::stable_sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) {
    return std::pair(a.first != "total", a.first.size()) <
           std::pair(b.first != "total", b.first.size());
  });
  std::vector<std::string> words;
  for (const auto& [name, watts] : parts) words.push_back(fmt::format("{} {:.0f}", name, watts));
  return text + printable(fmt::format("{}:power [{}]", record.run.host, fmt::join(words, ", "))) +
         '\n';
}

}  // namespace kiln
