// What a case's axes ask for.
#pragma once

#include <optional>
#include <stdexcept>

#include "kiln/array.hpp"
#include "kiln/axis.hpp"
#include "kiln/type.hpp"
#include "simd/tensor/operation.hpp"
#include "workloads/tensor/layout.hpp"

namespace kiln::tensor {

enum class Family { scalar, transform, pairwise, broadcast, reduce, copy };

Kind kind_of(Family family);

/// Axes that are well formed, and do not go together.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Problem {
  /// Throws `Refusal`, or `UsageError` for a value that is malformed.
  Problem(Family family, const Params& params);

  [[nodiscard]] const Operation& operation() const { return operations.at(which); }
  [[nodiscard]] bool finds_places() const { return operation().name == "argmax"; }
  [[nodiscard]] bool reads(Operand operand) const;
  /// Of the operand alone.
  [[nodiscard]] Dims dims_of(Operand operand) const;
  [[nodiscard]] Shape shape_of(Operand operand) const;
  /// How many inputs of a reduction go into each output.
  [[nodiscard]] std::size_t inputs() const { return volume(dims) / volume(dims_of(of_z)); }
  /// Each operand that is read or written, once.
  [[nodiscard]] double bytes() const;

  std::size_t which;  ///< The operation's place in `operations`.
  Type type;
  Dims dims;  ///< One for each axis of x, the first axis first.
  std::size_t step;
  std::optional<Operand> in_place;  ///< The input that z is.
};

}  // namespace kiln::tensor
