#include "run/launcher.hpp"

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "system/files.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

using Names = std::initializer_list<const char*>;

std::string first_text(Names names) {
  for (const char* name : names) {
    if (auto value = environment(name)) return *value;
  }
  return "";
}

std::optional<unsigned> first_number(Names names) {
  return parse_number<unsigned>(first_text(names));
}

// One node's count in a list such as `4(x2),3`.
std::optional<unsigned> tasks_on_node(const std::string& list, unsigned node) {
  for (const std::string& item : split(list, ',')) {
    const std::size_t open = item.find("(x");
    const auto nodes = open == std::string::npos
                           ? 1
                           : parse_number<unsigned>(item.substr(open + 2, item.size() - open - 3));
    if (!nodes) return std::nullopt;
    if (node < *nodes) return parse_number<unsigned>(item.substr(0, open));
    node -= *nodes;
  }
  return std::nullopt;
}

// A batch script has a rank and task counts in its environment too, and yet runs alone.
bool in_slurm_step() {
  constexpr unsigned first_special_step = 0xFFFFFFF0;
  const auto step = first_number({"SLURM_STEP_ID", "SLURM_STEPID"});
  if (step) return *step < first_special_step;
  return environment("SLURM_STEP_TASKS_PER_NODE") || first_number({"SLURM_LOCALID"}) > 0U;
}

}  // namespace

Launch Launch::from_environment() {
  Launch launch;
  launch.job = first_text(
      {"SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID", "LSB_JOBID", "PMIX_NAMESPACE", "PMI_JOBID"});
  launch.step =
      first_text({"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PALS_APID", "SLURM_STEP_ID"});
  // An MPI launcher comes first: under Slurm, its ranks inherit the variables of its daemon.
  auto rank = first_number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PALS_RANKID", "PMIX_RANK"});
  auto ranks = first_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"});
  auto local_rank = first_number(
      {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PMI_LOCAL_RANK", "PALS_LOCAL_RANKID"});
  auto local_ranks = first_number(
      {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PMI_LOCAL_SIZE", "PALS_LOCAL_SIZE"});
  if (!local_ranks && in_slurm_step()) {
    rank = first_number({"SLURM_PROCID"});
    ranks = first_number({"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"});
    local_rank = first_number({"SLURM_LOCALID"});
    local_ranks = tasks_on_node(first_text({"SLURM_STEP_TASKS_PER_NODE", "SLURM_TASKS_PER_NODE"}),
                                first_number({"SLURM_NODEID"}).value_or(0));
  }
  constexpr unsigned most_local_ranks = 4096;
  if (local_rank && local_ranks > local_rank && local_ranks <= most_local_ranks) {
    launch.local_rank = *local_rank;
    launch.local_ranks = local_ranks.value_or(1);
  }
  launch.rank = rank.value_or(launch.local_rank);
  launch.ranks = std::max({ranks.value_or(1), launch.rank + 1, launch.local_ranks});
  return launch;
}

}  // namespace kiln
