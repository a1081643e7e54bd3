// The stream kernels, in the order that they need. Included once for each type.
// clang-format off
#include "workloads/vector.kernel.h"
#include "workloads/group_sum.kernel.h"
#include "workloads/stream/stream.kernel.h"
// clang-format on
