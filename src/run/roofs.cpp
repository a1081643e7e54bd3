#include "run/roofs.hpp"

#include <cmath>

#include "measure/statistics.hpp"
#include "workloads/common.hpp"

namespace kiln {

Roofs::Roofs(Bench& bench) : m_bench(bench), m_limits(limit_benchmarks()) {}

double Roofs::rate_of(const std::string& name, const Params& params) {
  const auto [known, is_new] = m_rates.emplace(name + to_text(params), 0);
  if (!is_new) return known->second;
  const auto benchmark = std::find_if(m_limits.begin(), m_limits.end(),
                                      [&](const Benchmark& one) { return one.name == name; });
  Drill none;
  Trial trial(m_bench, *benchmark, params, {0.1, {}, {}, false}, none);
  trial.visit();
  const Result result = trial.result();
  if (trial.mismatch()) throw DeviceError(title_of(result) + ": " + result.reason);
  if (!result.verified) return 0;
  // A limit is what the device does at its best.
  const double rate =
      (name == "peak.fma" ? result.rates.flops_per_second : result.rates.bytes_per_second)
          .value_or(0);
  return known->second = rate * result.seconds->median / quantile(result.samples, 0.1);
}

void Roofs::place(Result& result, const Work& work) {
  double computing = 0;
  double moving = 0;
  if (work.flops > 0 && (work.type == Type::f64 || work.type == Type::f32)) {
    const double peak = rate_of("peak.fma", {{"type", std::string(name_of(work.type))}});
    if (peak > 0) computing = work.flops / peak;
  }
  if (work.bytes > 0) {
    // By octaves, rounded down. Far past the cache, the size no longer matters.
    const double held = result.counter("working_set_bytes").value_or(0);
    const double most = std::max(8.0 * static_cast<double>(m_bench.info.cache_bytes), 0x1p28);
    const double bytes =
        std::exp2(std::floor(std::log2(std::clamp(held > 0 ? held : work.bytes, 0x1p14, most))));
    double bandwidth = 0;
    for (const auto& [name, arrays] :
         {std::pair{"stream.copy", 2}, {"stream.triad", 3}, {"stream.dot", 2}}) {
      const Params params{{"n", static_cast<std::int64_t>(bytes) / 4 / arrays}, {"type", "f32"}};
      bandwidth = std::max(bandwidth, rate_of(name, params));
    }
    if (bandwidth > 0) moving = work.bytes / bandwidth;
  }
  if (computing + moving == 0 || !result.seconds) return;
  result.roof = computing > moving ? "compute" : "bandwidth";
  result.counters["roof_share"] = std::max(computing, moving) / result.seconds->median;
}

}  // namespace kiln
