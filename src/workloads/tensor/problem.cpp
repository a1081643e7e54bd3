#include "workloads/tensor/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kiln/error.hpp"
#include "system/text.hpp"

namespace kiln::tensor {
namespace {

// Offsets in bytes, and sums of a few, then fit in 63 bits.
constexpr double most_elements = 0x1p56;

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

Dims dims_from(const std::string& shape, std::size_t step) {
  Dims dims;
  auto elements = static_cast<double>(step);
  for (const std::string& side : split(lower(shape), 'x')) {
    const auto size = is_digits(side) ? parse_size(side).value_or(INT64_MAX) : parse_size(side);
    if (!size || *size < 0)
      throw UsageError(fmt::format("-a shape={:.100}: write its sides, as in 65536x64", shape));
    dims.push_back({static_cast<std::size_t>(*size), {}});
    elements *= static_cast<double>(*size);
  }
  if (dims.size() > most_rank)
    throw Refusal(fmt::format("the shape {:.100} has rank {}, and the limit is {}", shape,
                              dims.size(), most_rank));
  if (elements == 0) throw Refusal(fmt::format("the shape {:.100} has a side of zero", shape));
  if (elements > most_elements)
    throw Refusal(fmt::format("the shape {:.100}{} overflows the limit of 2^56 elements", shape,
                              step > 1 ? fmt::format(" with step {}", step) : ""));
  return dims;
}

std::vector<bool> axes_from(const std::string& text, std::size_t rank) {
  std::vector<bool> named(rank, lower(text) == "all");
  if (named[0]) return named;
  for (const std::string& part : split(text, '+')) {
    if (!is_digits(part.starts_with('-') ? part.substr(1) : part))
      throw UsageError(fmt::format("-a axis={:.100}: write axes as 1, 0+2 or all", text));
    const std::size_t axis = parse_number<std::size_t>(part).value_or(rank);
    if (axis >= rank)
      throw Refusal(fmt::format("axis {:.100} is outside rank {}, whose axes are 0 to {}", part,
                                rank, rank - 1));
    if (named[axis]) throw Refusal(fmt::format("axis {} is repeated in {:.100}", axis, text));
    named[axis] = true;
  }
  return named;
}

// For x, y and z.
std::string orders_from(const std::string& text) {
  std::string letters;
  for (const std::string& part : split(lower(text), '/'))
    letters += part == "c" || part == "f" || part == "l" ? part : "????";
  if (letters.empty() || letters.size() > 3)
    throw UsageError(fmt::format(
        "-a order={:.100}: write c, f or l, or one for each operand, as in c/f/c or c/l", text));
  return {letters[0], letters.size() == 3 ? letters[1] : letters[0], letters.back()};
}

void lay_out(Dims& dims, Operand operand, char order, const std::vector<bool>& has,
             std::size_t stride) {
  std::vector<std::size_t> inner_first(dims.size());
  std::iota(inner_first.begin(), inner_first.end(), 0);
  if (order != 'f') std::reverse(inner_first.begin(), inner_first.end());
  if (order == 'l') {
    if (dims.size() < 2) throw Refusal("order l puts axis 1 innermost, which is outside rank 1");
    std::rotate(inner_first.begin(), inner_first.end() - 2, inner_first.end() - 1);
  }
  for (const std::size_t axis : inner_first) {
    if (!has[axis]) continue;
    dims[axis].strides[operand] = stride;
    stride *= dims[axis].size;
  }
}

}  // namespace

Kind kind_of(Family family) {
  if (family == Family::reduce) return Kind::reduction;
  return family == Family::transform || family == Family::copy ? Kind::unary : Kind::binary;
}

Problem::Problem(Family family, const Params& params)
    : step(static_cast<std::size_t>(std::get<std::int64_t>(params.at("step")))) {
  const auto text = [&](const char* axis) { return std::get<std::string>(params.at(axis)); };
  which = operation_index(kind_of(family), text("op"));
  type = type_named(text("type")).value();
  const std::string orders = orders_from(text("order"));
  dims = dims_from(text("shape"), step);

  const std::vector<bool> all(dims.size(), true);
  const std::vector<bool> named = params.contains("axis")
                                      ? axes_from(text("axis"), dims.size())
                                      : std::vector<bool>(dims.size(), family == Family::pairwise);
  lay_out(dims, of_x, orders[of_x], all, step);
  if (family == Family::reduce) {
    std::vector<bool> kept = named;
    kept.flip();
    if (finds_places()) lay_out(dims, of_y, 'c', named, 1);
    lay_out(dims, of_z, orders[of_z], kept, 1);
    return;
  }
  lay_out(dims, of_y, orders[of_y], named, 1);
  if (text("inplace") != "no") in_place = text("inplace") == "y" ? of_y : of_x;
  if (in_place && orders[*in_place] != orders[of_z])
    throw Refusal(fmt::format("in place, z is {}, so their orders cannot differ as in order={}",
                              in_place == of_x ? 'x' : 'y', text("order")));
  lay_out(dims, of_z, orders[of_z], all, in_place == of_x ? step : 1);
}

bool Problem::reads(Operand operand) const {
  return operand == of_x ? operation().formula != "y" : operation().kind == Kind::binary;
}

Dims Problem::dims_of(Operand operand) const {
  Dims own = dims;
  std::erase_if(own, [&](const Dim& dim) { return dim.strides[operand] == 0; });
  return own;
}

Shape Problem::shape_of(Operand operand) const {
  if (operand == of_z && in_place) operand = *in_place;
  const Dims own = dims_of(operand);
  Shape shape({}, {}, volume(own) * (operand == of_x ? step : 1) + (operand == of_z ? 0 : slack));
  for (const Dim& dim : own) {
    shape.sides.push_back(dim.size);
    shape.strides.push_back(dim.strides[operand]);
  }
  return shape;
}

double Problem::bytes() const {
  std::size_t total = volume(dims_of(of_z)) * (finds_places() ? 8 : size_of(type));
  for (const Operand input : {of_x, of_y})
    total += reads(input) ? volume(dims_of(input)) * size_of(type) : 0;
  return static_cast<double>(total);
}

}  // namespace kiln::tensor
