#include "workloads/burn/step.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "kiln/error.hpp"
#include "system/text.hpp"

namespace kiln::burn {
namespace {

constexpr std::array<std::string_view, 4> workload_names{"gemm", "stream", "memory", "link"};
constexpr double mebibyte = 1 << 20;
// Past this, f32 has too few bits for exact rounds.
constexpr std::uint64_t largest_side = 1'000'000;

// In floating point, so that no size that a user types can overflow.
double array_bytes(const Step& step) {
  const auto n = static_cast<double>(step.size);
  const auto element = static_cast<double>(size_of(step.type));
  // Narrow types give their product in f32.
  if (step.workload == Workload::gemm) return n * n * (2 * element + std::max(element, 4.0));
  return 3 * n * element;
}

// What is left for arrays after the program, its threads and its page tables.
double usable_bytes(const DeviceInfo& device) {
  const double reserve = 32 * mebibyte + 2 * mebibyte * static_cast<double>(device.lanes());
  return std::max(0.0, 0.98 * static_cast<double>(device.free_bytes) - reserve);
}

std::uint64_t default_size(Workload workload, const DeviceInfo& device, bool brief) {
  if (workload == Workload::gemm) return 4000;
  if (workload == Workload::memory) return device.uses_host_memory ? 50 : 90;
  if (!brief) return 500'000'000;
  // Each array is four times the cache.
  return std::max<std::uint64_t>(device.runs_on_host ? 1 << 24 : 1 << 26, device.cache_bytes / 2);
}

[[noreturn]] void refuse(const Step& step, double needed, const DeviceInfo& device) {
  throw Untestable(
      fmt::format("{} does not fit on {}: it needs {:.0f} bytes ({}), and {:.0f} ({}) are free",
                  step.work_text(), device.id, needed, with_prefix(needed, "B"),
                  usable_bytes(device), with_prefix(usable_bytes(device), "B")));
}

void size_arrays(Step& step, const DeviceInfo& device) {
  const std::uint64_t asked = step.size;
  // By halves, so that like nodes come to the same size.
  const auto too_large = [&] {
    // A matrix is one buffer, and the device may limit that.
    const double side = static_cast<double>(step.size) + 15;
    return step.workload == Workload::gemm && !device.is_cpu() &&
           side * side * static_cast<double>(std::max<std::size_t>(size_of(step.type), 4)) >
               static_cast<double>(device.allocation_bytes);
  };
  while (step.may_shrink && step.size > 64 &&
         (too_large() || array_bytes(step) > 0.8 * usable_bytes(device)))
    step.size /= 2;
  if (array_bytes(step) > usable_bytes(device)) refuse(step, array_bytes(step), device);
  if (too_large()) {
    throw Untestable(fmt::format(
        "{} does not fit on {}: a matrix needs more than the {} bytes that one buffer may have",
        step.work_text(), device.id, device.allocation_bytes));
  }
  if (step.workload == Workload::gemm && step.size > largest_side) {
    throw UsageError(fmt::format("gemm's side is at most {}", largest_side));
  }
  if (step.size != asked) {
    step.notes.push_back(fmt::format("shrunk from n={} to fit the free memory", asked));
  }
  step.bytes = static_cast<std::uint64_t>(array_bytes(step));
}

std::vector<Type> types_of(Workload workload, const StepRequest& request,
                           const DeviceInfo& device) {
  const Type widest = device.has(Type::f64) ? Type::f64 : Type::f32;
  const bool all = request.work.is_all();
  if (workload == Workload::memory || workload == Workload::link) return {widest};
  if (workload == Workload::gemm && all && !request.type) return device.types;
  const Type type = request.type.value_or(all ? widest : Type::f64);
  if (workload == Workload::stream && type != Type::f64 && type != Type::f32) {
    if (all) return {widest};
    throw UsageError(fmt::format("stream runs in f64 or f32, not {}", name_of(type)));
  }
  if (!device.has(type)) {
    std::vector<std::string_view> names;
    names.reserve(device.types.size());
    for (const Type other : device.types) names.push_back(name_of(other));
    throw Untestable(fmt::format("{} has no {}: give --type one of {}", device.id, name_of(type),
                                 fmt::join(names, ", ")));
  }
  return {type};
}

}  // namespace

std::string_view name_of(Workload workload) {
  const auto index = static_cast<std::size_t>(workload);
  return index < workload_names.size() ? workload_names[index] : "";
}

Work Work::all() {
  return {{Workload::gemm, Workload::stream, Workload::memory, Workload::link}, std::nullopt};
}

Work Work::parse(std::string_view option, std::string_view text) {
  const auto bad = [&](std::string_view why) {
    return UsageError(fmt::format("{} {}: {}", option, text, why));
  };
  const std::size_t comma = text.find(',');
  const std::string name = lower(text.substr(0, comma));
  const auto* found = std::find(workload_names.begin(), workload_names.end(), name);
  Work work = name == "all" ? all() : Work{};
  if (found != workload_names.end()) {
    work.workloads = {static_cast<Workload>(found - workload_names.begin())};
  } else if (name != "all" && name != "none") {
    throw bad("the work is none of gemm, stream, memory, link, all, none");
  }
  if (comma == std::string_view::npos) return work;
  if (name == "all" || name == "none" || name == "link") throw bad(name + " takes no size");
  work.size = parse_number<std::uint64_t>(trim(text.substr(comma + 1)));
  if (name == "memory" && (work.size.value_or(0) == 0 || work.size > 100U)) {
    throw bad("the share is a whole percentage from 1 to 100");
  }
  if (work.size.value_or(0) == 0) throw bad("the size is a whole number from 1 to 2^64 - 1");
  return work;
}

std::string Step::work_text() const {
  return workload == Workload::link ? "link" : fmt::format("{},{}", name_of(workload), size);
}

double Step::work_per_iteration(std::uint64_t covered_bytes) const {
  if (workload == Workload::gemm) return 2 * std::pow(static_cast<double>(size), 3);
  if (workload == Workload::stream) return static_cast<double>(bytes);
  return 2 * static_cast<double>(covered_bytes);
}

void fit(Step& step, const DeviceInfo& device) {
  if (step.is_typed()) return size_arrays(step, device);
  const double bytes = step.workload == Workload::link
                           ? std::min(256 * mebibyte, usable_bytes(device) / 4)
                           : usable_bytes(device) * static_cast<double>(step.size) / 100;
  if (bytes < 4096) refuse(step, 4096, device);
  step.bytes = static_cast<std::uint64_t>(bytes) / 64 * 64;
}

std::vector<Step> plan_steps(const StepRequest& request, const DeviceInfo& device) {
  std::vector<Step> steps;
  for (const Workload workload : request.work.workloads) {
    if (workload == Workload::link && device.is_cpu()) continue;
    for (const Type type : types_of(workload, request, device)) {
      steps.push_back(
          {.workload = workload,
           .type = type,
           .size = request.work.size.value_or(default_size(workload, device, request.brief)),
           .may_shrink = !request.work.size});
      fit(steps.back(), device);
    }
  }
  for (Step& step : steps) {
    step.seconds = request.seconds / static_cast<double>(steps.size());
    if (request.brief && step.workload == Workload::memory) step.setup_seconds = step.seconds;
    if (request.brief && step.workload == Workload::gemm) step.setup_seconds = step.seconds / 4;
  }
  return steps;
}

}  // namespace kiln::burn
