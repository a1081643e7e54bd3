#pragma once

#include <string>

namespace kiln {

/// This process's place in a parallel job, from the environment of Slurm, Open MPI or PMI.
struct Launch {
  std::string job;
  std::string step;  ///< Tells one launch of the job from another.
  unsigned rank = 0;
  unsigned ranks = 1;
  unsigned local_rank = 0;
  unsigned local_ranks = 1;

  static Launch from_environment();
  [[nodiscard]] bool is_parallel() const { return ranks > 1; }
};

}  // namespace kiln
