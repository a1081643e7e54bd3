// The JSON names of the record's fields.
#pragma once

#include "record/fields.hpp"
#include "record/findings.hpp"

namespace kiln {

template <class Io>
void fields(Io& io, Core& core) {
  io("cpu", core.cpu);
  io("core", core.core);
  io("node", core.node);
  io("kind", core.kind);
}

/// Zero stands for unknown, and is left out.
template <class Io, class T>
void unless_zero(Io& io, const char* key, T& value) {
  if (Io::reads || value != 0) io(key, value);
}

template <class Io>
void fields(Io& io, DeviceInfo& device) {
  io.required("id", device.id);
  io.always("backend", device.backend);
  io.always("name", device.name);
  io("cpus", device.cpus);
  io("uuid", device.uuid);
  io("pci", device.pci);
  unless_zero(io, "memory_bytes", device.memory_bytes);
  unless_zero(io, "free_bytes", device.free_bytes);
  unless_zero(io, "allocation_bytes", device.allocation_bytes);
  unless_zero(io, "cache_bytes", device.cache_bytes);
  unless_zero(io, "core_cache_bytes", device.core_cache_bytes);
  unless_zero(io, "cpu_quota", device.cpu_quota);
  unless_zero(io, "rated_bytes_per_second", device.rated_bytes_per_second);
  unless_zero(io, "compute_units", device.compute_units);
  unless_zero(io, "vector_bytes", device.vector_bytes);
  unless_zero(io, "burns_with_vendor_blas", device.burns_with_vendor_blas);
  io("partition", device.partition);
  unless_zero(io, "ordinal", device.ordinal);
  io("uses_host_memory", device.uses_host_memory);
  io("runs_on_host", device.runs_on_host);
  io("types", device.types);
  io("versions", device.versions);
  io("cores", device.cores);
  io("notes", device.notes);
}

template <class Io>
void fields(Io& io, Unavailable& unavailable) {
  io.always("backend", unavailable.backend);
  io.always("reason", unavailable.reason);
}

/// Always written, as null when it is empty.
template <class Io>
void nullable(Io& io, const char* key, std::string& text) {
  std::optional<std::string> held = text.empty() ? std::nullopt : std::optional(text);
  io.always(key, held);
  if constexpr (Io::reads) text = held.value_or("");
}

template <class Io>
void fields(Io& io, Run& run) {
  io("format", run.format);
  io("version", run.version);
  io("command", run.command);
  io("started", run.started);
  io.always("host", run.host);
  nullable(io, "job", run.job);
  io("rank", run.rank);
  io("ranks", run.ranks);
  io("local_ranks", run.local_ranks);
  io("seed", run.seed);
  nullable(io, "inject", run.inject);
  io.always("devices", run.devices);
  io.always("unavailable", run.unavailable);
}

template <class Io>
void fields(Io& io, Rates& rates) {
  io("flops_per_second", rates.flops_per_second);
  io("bytes_per_second", rates.bytes_per_second);
  io("items_per_second", rates.items_per_second);
}

template <class Io>
void fields(Io& io, Sample& sample) {
  io.required("device", sample.device);
  io("at", sample.at);
  io("name", sample.name);
  fields(io, sample.rates);
  if constexpr (Io::reads) {
    for (const auto [key, value] : io.object) {
      if (value.is_number() && key != "at" && !key.ends_with("_per_second"))
        sample.telemetry[std::string(key)] = double(value);
    }
  } else {
    for (const auto& [key, value] : sample.telemetry) io(key.c_str(), value);
  }
  io("throttle", sample.throttle);
}

template <class Io>
void fields(Io& io, Fault& fault) {
  io.always("device", fault.device);
  io.required("kind", fault.kind);
  io.always("message", fault.message);
  io("at", fault.at);
  io("cpu", fault.cpu);
  io("expected", fault.expected);
  io("got", fault.got);
  io("xor", fault.difference);
  io("replay", fault.replay);
}

template <class Io>
void fields(Io& io, Summary& summary) {
  io("median", summary.median);
  io("min", summary.min);
  io("max", summary.max);
  io("mean", summary.mean);
  io("stdev", summary.stdev);
}

template <class Io>
void fields(Io& io, Result& result) {
  io.required("name", result.name);
  io.required("device", result.device);
  io.always("params", result.params);
  io.required("status", result.status);
  io("reason", result.reason);
  io("verified", result.verified);
  io("seconds", result.seconds);
  io("samples", result.samples);
  fields(io, result.rates);
  io("round_medians", result.round_medians);
  io("roof", result.roof);
  io("arrays", result.arrays);
  io("details", result.details);
  io("phases", result.phases);
  io("counters", result.counters);
  io("cpu_work", result.cpu_work);
  io("notes", result.notes);
}

template <class Io>
void fields(Io& io, Verdict& verdict) {
  io.required("status", verdict.status);
  io("reason", verdict.reason);
  io.always("warnings", verdict.warnings);
  io("mean_watts", verdict.mean_watts);
}

template <class Io>
void fields(Io& io, Node& node) {
  io.required("host", node.host);
  io.required("status", node.status);
  io.always("reasons", node.reasons);
  io("notes", node.notes);
}

template <class Io>
void fields(Io& io, Change& change) {
  io.required("name", change.name);
  io.required("device", change.device);
  io.always("params", change.params);
  io.required("status", change.status);
  io("ratio", change.ratio);
  io("low", change.low);
  io("high", change.high);
  io("old_seconds", change.old_seconds);
  io("new_seconds", change.new_seconds);
  io("reason", change.reason);
}

template <class Io>
void fields(Io& io, Overall& overall) {
  io.required("status", overall.status);
  io("text", overall.text);
  io("geometric_mean", overall.geometric_mean);
  io.always("notes", overall.notes);
}

}  // namespace kiln
