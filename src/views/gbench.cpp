// Google Benchmark's JSON, as its compare.py needs it: one time unit, each sample a repetition,
// and no row for a case that has no time.
#include "measure/statistics.hpp"
#include "record/encode.hpp"
#include "record/gbench_file.hpp"
#include "views/views.hpp"

namespace kiln {
namespace {

void add_rows(Json& rows, const Result& result, const std::string& name, std::size_t family) {
  const auto times =
      result.samples.empty() ? std::vector{result.seconds->median} : thinned(result.samples, 20);
  for (std::size_t i = 0; i < times.size(); ++i) {
    Json row{{"name", name},
             {"family_index", family},
             {"per_family_instance_index", 0},
             {"run_name", name},
             {"run_type", "iteration"},
             {"repetitions", times.size()},
             {"repetition_index", i},
             {"threads", 1},
             {"iterations", encode(result.counter("batch").value_or(1))},
             {"real_time", 1e9 * times[i]},
             {"cpu_time", 1e9 * times[i]},
             {"time_unit", "ns"}};
    const auto add_rate = [&](const char* key, std::optional<double> rate) {
      if (rate && times[i] > 0) row[key] = *rate * result.seconds->median / times[i];
    };
    add_rate("flops_per_second", result.rates.flops_per_second);
    add_rate("bytes_per_second", result.rates.bytes_per_second);
    add_rate("items_per_second", result.rates.items_per_second);
    if (!result.verified) row["label"] = "unverified";
    rows.push_back(std::move(row));
  }
}

}  // namespace

std::string gbench_view(std::span<const Record> records) {
  const Run& run = records.front().run;
  const DeviceInfo* cpu = records.front().device("cpu");
  Json rows = Json::array();
  std::size_t family = 0;
  for (const Record& record : records) {
    for (const Result& result : record.results) {
      if (result.status != Status::ok || !result.seconds) continue;
      const std::string name = gbench_name(result);
      add_rows(rows, result, record.run.host == run.host ? name : name + "/host:" + record.run.host,
               family++);
    }
  }
  const Json context{
      {"date", run.started},       {"host_name", run.host},
      {"executable", run.command}, {"num_cpus", cpu != nullptr ? cpu->cpus.size() : 0},
      {"mhz_per_cpu", 0},          {"cpu_scaling_enabled", false},
      {"caches", Json::array()},   {"library_build_type", "release"}};
  return Json{{"context", context}, {"benchmarks", rows}}.dump(1, ' ', false,
                                                               Json::error_handler_t::replace) +
         '\n';
}

}  // namespace kiln
