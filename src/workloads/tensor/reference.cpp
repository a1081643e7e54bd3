#include "workloads/tensor/reference.hpp"

#include <utility>

namespace kiln::tensor {
namespace {

using std::copysign, std::exp, std::fabs, std::isnan, std::log, std::sqrt;

template <class N>
N choose(bool condition, N then, N otherwise) {
  return condition ? then : otherwise;
}
bool anywhere(bool condition) { return condition; }

template <class T>
Bounded<T> incomplete_gamma(Bounded<T> a, Bounded<T> x, bool upper);

#include "simd/tensor/formulas-inl.hpp"

// Its loops run to the wide type's precision. The bound is that of the exponent in `gamma_factor`,
// whose error becomes a relative one, and of some dozens of roundings in the sums.
template <class T>
Bounded<T> incomplete_gamma(Bounded<T> a, Bounded<T> x, bool upper) {
  const Accuracy& accuracy = *a.accuracy;
  const Wide<T> value = incomplete_gamma(a.value, x.value, upper);
  const double logarithm = std::fabs(std::log(x.size() / (a.size() + 10)));
  const double ulps = (24 + 2 * a.size() + x.size()) * (1 + accuracy.divide) + accuracy.exp +
                      (1 + accuracy.log) * a.size() * logarithm;
  const bool is_direct = upper != (static_cast<T>(x.value) < static_cast<T>(a.value) + 1);
  const auto tail = static_cast<double>(is_direct ? value : 1 - value);
  return bounded::within<T>(value, tail * ulps * std::numeric_limits<T>::epsilon(), 1, &accuracy);
}

template <class T, std::size_t which>
Bounded<T> evaluate(T x, T y, const Accuracy& accuracy) {
  return formula<which>(Bounded<T>(x, 0, &accuracy), Bounded<T>(y, 0, &accuracy));
}

template <std::size_t which>
double combine(double a, double b) {
  if constexpr (operations[which].kind == Kind::reduction) return formula<which>(a, b);
  return NAN;
}

constexpr auto every_operation = std::make_index_sequence<operations.size()>();

}  // namespace

const Accuracy& accuracy_of(const DeviceInfo& device, Type type) {
  static constexpr Accuracy cpu{0, 0, 4, 4, 4, 4, 4, 4, 4};
  // NVIDIA counts from the correctly rounded result, which is half a ULP from the true one.
  static constexpr Accuracy cuda_f32{0, 0, 2.5, 1.5, 1.5, 2.5, 2.5, 4.5, 3.5};
  static constexpr Accuracy cuda_f64{0, 0, 1.5, 1.5, 1.5, 1.5, 2.5, 2.5, 2.5};
  static constexpr Accuracy opencl_f32{2.5, 3, 3, 3, 2, 5, 16, 16, 6};
  static constexpr Accuracy opencl_f64{0, 0, 3, 3, 2, 5, 16, 16, 6};
  if (device.is_cpu()) return cpu;
  if (device.backend == "cuda") return type == Type::f64 ? cuda_f64 : cuda_f32;
  return type == Type::f64 ? opencl_f64 : opencl_f32;
}

template <class T>
Reference<T> reference_of(std::size_t operation) {
  return [&]<std::size_t... which>(std::index_sequence<which...>) {
    return std::array{evaluate<T, which>...}.at(operation);
  }
  (every_operation);
}
template Reference<float> reference_of(std::size_t);
template Reference<double> reference_of(std::size_t);

Combine combine_of(std::size_t operation) {
  return [&]<std::size_t... which>(std::index_sequence<which...>) {
    return std::array{combine<which>...}.at(operation);
  }
  (every_operation);
}

}  // namespace kiln::tensor
