#pragma once

#include "kiln/device_info.hpp"
#include "kiln/type.hpp"
#include "workloads/tensor/bounded.hpp"

namespace kiln::tensor {

/// For the type that is computed in.
const Accuracy& accuracy_of(const DeviceInfo& device, Type type);

template <class T>
using Reference = Bounded<T> (*)(T x, T y, const Accuracy& accuracy);

/// Of a binary or unary operation, by its place in `operations`.
template <class T>
Reference<T> reference_of(std::size_t operation);

/// How a reduction combines two values.
using Combine = double (*)(double, double);
Combine combine_of(std::size_t operation);

}  // namespace kiln::tensor
