// A tensor kernel for a device. Each is compiled for its operation and layout, so that all
// divisions of an index are by constants.
#pragma once

#include "kiln/state.hpp"
#include "workloads/tensor/problem.hpp"

namespace kiln::tensor {

inline Type computed_type(Type type) { return type == Type::f16 ? Type::f32 : type; }
/// As the kernels store it.
const char* c_name(Type type);
std::size_t lanes_for(const DeviceInfo& device, Type type);

class Source {
 public:
  /// Skips the case if the device lacks the type.
  Source(const DeviceInfo& device, const Problem& problem, Type stored, std::size_t lanes);

  void define(const std::string& name, const std::string& text) { m_defines[name] = text; }
  void define(const std::string& name, std::size_t number) { define(name, constant(number)); }
  /// NAME(i), the operand's offset at index i.
  void define_offset(const std::string& name, Dims dims, Operand operand);
  /// The coordinate of `index` in one dimension.
  [[nodiscard]] std::string coordinate(const char* index, const Dims& dims, std::size_t i) const;

  Kernel& compile(State& state, const char* name, const char* text) const;

 private:
  [[nodiscard]] std::string constant(std::size_t number) const {
    return std::to_string(number) + (m_is_small ? "U" : "UL");
  }

  bool m_is_small;
  Defines m_defines;
};

}  // namespace kiln::tensor
