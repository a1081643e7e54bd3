// Short measurements of a CPU core, to hold a burn's rates against.
#pragma once

#include "kiln/lane.hpp"

namespace kiln::burn {

/// Fills the lane's vector units until the time is up, and credits the operations.
void run_at_peak(Lane& lane, Type type);

/// What a core does when nothing disturbs it.
struct CoreSpeed {
  double vector = 0;  ///< Halves when another thread, perhaps another tenant's, shares the core.
  double clock = 0;   ///< Does not.
};

/// Takes the best of many slices, each too short for the scheduler to cut.
CoreSpeed measure_core(Lane& lane);

}  // namespace kiln::burn
