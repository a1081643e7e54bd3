#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/strategies.hpp"
#include "system/text.hpp"
#include "views/chart.hpp"

namespace kiln {
namespace {

// The lowest and the highest of each stretch stay, so that no dip of a long run is lost.
std::vector<Point> thinned_out(const std::vector<Point>& points, std::size_t stretches) {
  if (points.size() <= 2 * stretches) return points;
  std::vector<Point> kept;
  for (std::size_t i = 0; i < stretches; ++i) {
    const auto stretch = std::span(points)
                             .first(points.size() * (i + 1) / stretches)
                             .subspan(points.size() * i / stretches);
    const auto [low, high] = std::ranges::minmax_element(stretch, {}, &Point::y);
    kept.insert(kept.end(), {*std::min(low, high), *std::max(low, high)});
  }
  return kept;
}

template <class Value>
Html over_time(const Record& record, const char* title, Scale scale, Value value) {
  const bool is_rate = scale.title == "rate";
  std::map<std::string, std::vector<Point>> lines;
  for (const Sample& sample : record.samples) {
    if (const std::optional<double> y = value(sample))
      lines[is_rate ? sample.device + " " + sample.name : sample.device].push_back({sample.at, *y});
  }
  Chart chart{title, {"time", "s", false, true}, std::move(scale)};
  for (const auto& [name, points] : lines)
    chart.series.push_back({name,
                            thinned_out(points, 1200 / std::max<std::size_t>(lines.size(), 4) + 1),
                            points.size() > 20 ? Drawn::line : Drawn::line_and_dots});
  for (const Fault& fault :
       std::span(record.faults).first(std::min<std::size_t>(record.faults.size(), 50))) {
    if (fault.at)
      chart.marks.push_back(
          {*fault.at, fmt::format("{}: {}", fault.device, name_of(fault.kind)), fault.message});
  }
  return drawn(std::move(chart));
}

auto sensor(const char* name) {
  return [name](const Sample& sample) {
    const auto found = sample.telemetry.find(name);
    return found == sample.telemetry.end() ? std::nullopt : std::optional(found->second);
  };
}

// The number that a value stands for. A shape's is its count of elements.
std::optional<double> size_in(const Value& value) {
  double size = 1;
  for (const std::string& side : split(to_text(value), 'x')) {
    const auto number = parse_number<double>(side);
    if (!number) return std::nullopt;
    size *= *number;
  }
  return size;
}

// The numeric axis that has the most values.
std::string size_axis(const std::vector<const Result*>& results) {
  std::map<std::string, std::set<double>> sizes;
  for (const Result* result : results) {
    for (const auto& [axis, value] : result->params) {
      if (const auto size = size_in(value); size && axis != "axis") sizes[axis].insert(*size);
    }
  }
  const auto most =
      std::ranges::max_element(sizes, {}, [](const auto& entry) { return entry.second.size(); });
  return most != sizes.end() && most->second.size() > 1 ? most->first : "";
}

// A curve for each device and implementation, and a chart for each value of the other axes.
void add_curves(std::vector<Html>& figures, const std::string& name,
                const std::vector<const Result*>& results) {
  const std::string axis = size_axis(results);
  const Rates& rates = results[0]->rates;
  const char* unit = rates.flops_per_second ? "FLOP/s" : (rates.bytes_per_second ? "B/s" : "s");
  std::map<Params, std::map<std::string, std::vector<Point>>> charts;
  for (const Result* result : results) {
    Params rest = result->params;
    const auto size = rest.contains(axis) ? size_in(rest.extract(axis).mapped()) : std::nullopt;
    const std::string curve =
        result->device +
        (rest.contains("impl") ? " " + to_text(rest.extract("impl").mapped()) : "");
    const double y =
        unit == std::string_view("s") ? result->seconds->median : result->rates.main().value_or(0);
    if (size) charts[rest][curve].push_back({*size, y, result->device + " " + title_of(*result)});
  }
  const Scale x{axis,
                axis == "bytes"
                    ? "B"
                    : (axis == "n" || axis == "shape" || axis == "length" ? "elements" : "count"),
                true};
  const Scale y{unit == std::string_view("s") ? "time" : "rate", unit, true};
  for (auto& [rest, curves] : charts) {
    Chart chart{title_of(name, rest), x, y};
    for (auto& [curve, points] : curves) {
      std::ranges::stable_sort(points, {}, &Point::x);
      if (points.front().x < points.back().x) chart.series.push_back({curve, std::move(points)});
    }
    figures.push_back(drawn(std::move(chart)));
  }
}

// The roofs are the best that the record shows the device to do.
Html roofline(const Record& record, const std::string& device, const std::string& type) {
  double peak = 0;
  std::pair<double, double> largest_stream;  // Its bytes and its rate.
  std::map<std::string, std::vector<Point>> points;
  for (const Result& result : record.results) {
    if (result.device != device || !result.seconds) continue;
    const double flops = result.rates.flops_per_second.value_or(0);
    const double bytes = result.rates.bytes_per_second.value_or(0);
    const double share = result.counter("roof_share").value_or(0);
    const double held = result.counter("working_set_bytes").value_or(0);
    if (result.name.starts_with("stream.") || (result.roof == "bandwidth" && share > 0))
      largest_stream = std::max(
          largest_stream, {std::floor(std::log2(held + 1) / 2), share > 0 ? bytes / share : bytes});
    const std::string own =
        result.params.contains("type") ? to_text(result.params.at("type")) : "f32";
    if ((own == "f64" || own == "c128") != (type == "f64")) continue;
    peak = std::max({peak, result.name == "peak.fma" ? flops : 0,
                     result.roof == "compute" && share > 0 ? flops / share : 0});
    if (flops > 0 && bytes > 0)
      points[result.name].push_back({flops / bytes, flops, title_of(result)});
  }
  const double bandwidth = largest_stream.second;
  if (points.empty() || peak <= 0 || bandwidth <= 0) return {};
  Chart chart{fmt::format("Roofline of {} in {}", device, type),
              {"intensity", "FLOP/B", true},
              {"rate", "FLOP/s", true},
              {{"roof, at the largest size's bandwidth", {}, Drawn::line}}};
  const double ridge = peak / bandwidth;
  double least = ridge / 2;
  double most = ridge * 2;
  for (auto& [name, own] : points) {
    least = std::min(least, std::ranges::min(own, {}, &Point::x).x);
    most = std::max(most, std::ranges::max(own, {}, &Point::x).x);
    chart.series.push_back({name, std::move(own), Drawn::dots});
  }
  chart.series[0].points = {
      {least, least * bandwidth, with_prefix(bandwidth, "B/s")}, {ridge, peak}, {most, peak}};
  return drawn(std::move(chart));
}

void add_phases(std::vector<Html>& figures, const std::vector<const Result*>& results) {
  for (const Ranking& ranking : rank_strategies(results)) {
    Params rest = ranking[0]->params;
    if (rest.erase("strategy") + rest.erase("feed") < 2 ||
        (ranking.size() < 2 && results.size() > 8))
      continue;
    Stacks stacks{title_of(ranking[0]->name + " on " + ranking[0]->device, rest),
                  {job_phases.begin(), job_phases.end()}};
    for (const Result* result : ranking) {
      auto& [name, seconds] = stacks.rows.emplace_back();
      Params own = result->params;
      name = to_text(own["strategy"]) + ", " + to_text(own["feed"]);
      for (const std::string& phase : stacks.parts)
        seconds.push_back(result->phases.contains(phase) ? std::max(result->phases.at(phase), 0.0)
                                                         : 0);
    }
    figures.push_back(drawn(stacks));
  }
}

}  // namespace

std::vector<Html> figures_of(const Record& record) {
  std::vector<Html> figures{
      over_time(record, "Verified operations", {"rate", "FLOP/s", false, true},
                [](const Sample& one) { return one.rates.flops_per_second; }),
      over_time(record, "Verified bandwidth", {"rate", "B/s", false, true},
                [](const Sample& one) { return one.rates.bytes_per_second; }),
      over_time(record, "Power", {"power", "W", false, true}, sensor("power_watts")),
      over_time(record, "Temperature", {"temperature", "°C"}, sensor("temperature_celsius"))};
  for (const DeviceInfo& device : record.run.devices) {
    for (const char* type : {"f64", "f32"}) figures.push_back(roofline(record, device.id, type));
  }
  std::map<std::string, std::vector<const Result*>> by_name;
  for (const Result& result : record.results) {
    if (result.seconds && !result.name.starts_with("burn."))
      by_name[result.name].push_back(&result);
  }
  for (const auto& [name, results] : by_name) {
    add_phases(figures, results);
    add_curves(figures, name, results);
  }
  return figures;
}

}  // namespace kiln
