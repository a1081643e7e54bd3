#include "run/protocol.hpp"

#include "record/decode.hpp"
#include "record/encode.hpp"
#include "record/schema.hpp"

namespace kiln {
namespace burn {

template <class Io>
void fields(Io& io, Step& step) {
  io("workload", step.workload);
  io("element", step.type);
  io("size", step.size);
  io("bytes", step.bytes);
  io("seconds", step.seconds);
  io("swing", step.swing);
  io("may_shrink", step.may_shrink);
  io("setup_seconds", step.setup_seconds);
  io("notes", step.notes);
}

}  // namespace burn

namespace telemetry {

template <class Io>
void fields(Io& io, Reading& reading) {
  io("values", reading.values);
  io("throttle", reading.throttle);
  io("xids", reading.xids);
  io("lost", reading.lost);
}

}  // namespace telemetry

template <class Io>
void fields(Io& io, ListJob& job) {
  io("backend", job.backend);
  io("partition", job.partition);
}

template <class Io>
void fields(Io& io, TelemetryJob& job) {
  io("device", job.device);
}

template <class Io>
void fields(Io& io, BurnJob& job) {
  io("device", job.device);
  io("steps", job.steps);
  io("seed", job.seed);
  io("inject", job.inject);
  io("origin", job.origin);
}

template <class Io>
void fields(Io& io, Case& one) {
  io("name", one.name);
  io("params", one.params);
}

template <class Io>
void fields(Io& io, BenchJob& job) {
  io("device", job.device);
  io("cases", job.cases);
  io("max_seconds", job.sampling.max_seconds);
  io("samples", job.sampling.samples);
  io("warmup", job.sampling.warmup);
  io("cold", job.sampling.cold);
  io("seed", job.seed);
  io("inject", job.inject);
  io("arrays", job.arrays);
  io("given_axes", job.given_axes);
  io("roofs", job.roofs);
}

template <class Io, class Empty>
requires std::is_empty_v<Empty>
void fields(Io& /*io*/, Empty& /*empty*/) {}

template <class Io>
void fields(Io& io, Pulse& pulse) {
  io("step", pulse.step);
  io("phase", pulse.phase);
  io("patience", pulse.patience);
  io("seconds_left", pulse.seconds_left);
  io("beats", pulse.beats);
  io("waiting", pulse.waiting);
  io("resting", pulse.resting);
  io("done", pulse.done);
  fields(io, pulse.rates);
  io("peak", pulse.peak);
  io("faults", pulse.faults);
}

template <class Io>
void fields(Io& io, Listing& listing) {
  io("devices", listing.devices);
  io("partitions", listing.partitions);
}

template <class Io>
void fields(Io& io, Done& done) {
  io("refusal", done.refusal);
}

template <class Io>
void fields(Io& io, Warning& warning) {
  io("text", warning.text);
}

namespace {

constexpr std::array order_types{"list", "burn", "bench", "telemetry", "go", "stop"};
constexpr std::array report_types{"pulse",  "listing", "sample",  "fault",
                                  "result", "warning", "reading", "done"};

template <class Variant, std::size_t n>
std::optional<Variant> parse(std::string_view line, const std::array<const char*, n>& types) {
  try {
    return decode_tagged<Variant>(JsonParser().object_in(line), types);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string_view name_of(Phase phase) {
  constexpr std::array names{
      "start-up", "opening the device", "set-up",   "the wait for other devices",
      "the run",  "the measuring",      "teardown", ""};
  return names.at(static_cast<std::size_t>(phase));
}

std::string to_message(const Order& order) {
  return dump(encode_tagged(order, order_types)) + '\n';
}

std::string to_message(const Report& report) {
  return dump(encode_tagged(report, report_types)) + '\n';
}

std::optional<Order> parse_order(std::string_view line) { return parse<Order>(line, order_types); }

std::optional<Report> parse_report(std::string_view line) {
  return parse<Report>(line, report_types);
}

}  // namespace kiln
