#include "workloads/tensor/source.hpp"

#include <fmt/format.h>

#include "kernel_text/formulas.hpp"
#include "kernel_text/numbers.hpp"
#include "kernel_text/vector.hpp"
#include "workloads/common.hpp"

namespace kiln::tensor {

const char* c_name(Type type) {
  return type == Type::f64 ? "double" : (type == Type::f32 ? "float" : "ushort");
}

std::size_t lanes_for(const DeviceInfo& device, Type type) {
  return vector_lanes(device, device.runs_on_host ? computed_type(type) : type);
}

Source::Source(const DeviceInfo& device, const Problem& problem, Type stored, std::size_t lanes) {
  if (!device.has(computed_type(stored)))
    State::skip(fmt::format("the device has no {}", name_of(stored)));
  m_is_small = problem.shape_of(of_x).stored < 1U << 31;
  m_defines = {{"REAL", c_name(stored)},
               {"NUMBER", c_name(computed_type(stored))},
               {"HALVES", stored == Type::f16 ? "1" : "0"},
               {"LANES", std::to_string(lanes)},
               {"INDEX", m_is_small ? "u32" : "u64"},
               {"MARK", m_is_small ? "int" : "long"},
               {"FORMULA", std::string(problem.operation().formula)},
               {"KILN_NO_FUSING", "1"}};
}

std::string Source::coordinate(const char* index, const Dims& dims, std::size_t i) const {
  const std::size_t inner = volume({dims.begin(), dims.begin() + static_cast<std::ptrdiff_t>(i)});
  return fmt::format("({}) / {}{}", index, constant(inner),
                     i + 1 < dims.size() ? " % " + constant(dims[i].size) : "");
}

void Source::define_offset(const std::string& name, Dims dims, Operand operand) {
  for (Dim& dim : dims) dim.strides.fill(std::size_t{dim.strides[operand]});
  std::string sum = "0";
  if (volume(dims) > 1) dims = merged(dims);
  for (std::size_t i = 0; i < dims.size(); ++i)
    sum += fmt::format(" + {} * {}", coordinate("i", dims, i), constant(dims[i].strides[operand]));
  define(name + "(i)", "(" + sum + ")");
}

Kernel& Source::compile(State& state, const char* name, const char* text) const {
  return state.kernel({name, fmt::format("{}{}{}{}", kernel_text::vector, kernel_text::numbers,
                                         kernel_text::formulas, text)},
                      m_defines);
}

}  // namespace kiln::tensor
