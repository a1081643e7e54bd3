#include "workloads/common.hpp"

#include <fmt/format.h>

#include <bit>

#include "kernel_text/group_sum.hpp"
#include "kernel_text/vector.hpp"

namespace kiln {

Suite built_in_benchmarks() {
  Suite suite;
  for (const Suite& family :
       {limit_benchmarks(), blas_benchmarks(), tensor_benchmarks(), memory_benchmarks()})
    suite.insert(suite.end(), family.begin(), family.end());
  return suite;
}

std::size_t vector_lanes(const DeviceInfo& device, Type type) {
  return (device.runs_on_host ? std::clamp(std::bit_floor(device.vector_bytes), 16U, 64U) : 16) /
         size_of(type);
}

Grid vector_grid(const DeviceInfo& device, const Kernel& kernel, std::size_t count, Type type) {
  return grid_for(device, kernel, device.runs_on_host ? count : count / vector_lanes(device, type));
}

Program vector_program(const char* name, const char* text, const DeviceInfo& device, Type type) {
  if (!device.has(type)) State::skip(fmt::format("the device has no {}", name_of(type)));
  return {{name, std::string(kernel_text::vector) + kernel_text::group_sum + text},
          {{"REAL", type == Type::f64 ? "double" : "float"},
           {"SUMMED", "REAL"},
           {"LANES", std::to_string(vector_lanes(device, type))}}};
}

}  // namespace kiln
