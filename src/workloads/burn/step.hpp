// What a burn is asked to do, and how large that comes out on a device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/device_info.hpp"

namespace kiln::burn {

enum class Workload { gemm, stream, memory, link };

std::string_view name_of(Workload workload);

/// The value of `--cpu` or `--gpu`. `none` has no workloads.
struct Work {
  std::vector<Workload> workloads;
  std::optional<std::uint64_t> size;

  /// Throws `UsageError`, which names `option`.
  static Work parse(std::string_view option, std::string_view text);
  static Work all();
  [[nodiscard]] bool is_all() const { return workloads.size() > 1; }
};

/// One workload in one type on one device.
struct Step {
  Workload workload = Workload::gemm;
  Type type = Type::f64;
  std::uint64_t size = 0;   ///< A side, a length, or a percentage.
  std::uint64_t bytes = 0;  ///< Of its arrays.
  double seconds = 0;
  double swing = 0;  ///< Seconds of load and of rest in turn, or 0 for a steady load.
  bool may_shrink = false;
  /// The set-up takes no more memory than it can fill in this time.
  std::optional<double> setup_seconds{};
  std::vector<std::string> notes{};

  [[nodiscard]] bool is_typed() const {
    return workload == Workload::gemm || workload == Workload::stream;
  }
  /// As `--cpu` and `--gpu` take it.
  [[nodiscard]] std::string work_text() const;
  /// Operations in one product, or bytes moved in one pass over `covered_bytes`.
  [[nodiscard]] double work_per_iteration(std::uint64_t covered_bytes) const;
};

/// Sets `bytes`, and shrinks a default size, to suit `device.free_bytes`. Throws `Untestable`.
void fit(Step& step, const DeviceInfo& device);

struct StepRequest {
  Work work;
  std::optional<Type> type;
  double seconds = 0;
  bool brief = false;  ///< For `check`: sizes that are quick to set up.
};

/// Sizes the work to `device.free_bytes`. Throws `Untestable` when it does not fit, or when the
/// device lacks the type.
std::vector<Step> plan_steps(const StepRequest& request, const DeviceInfo& device);

}  // namespace kiln::burn
