// OpenCL's errors as exceptions, and its objects as owners.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace kiln::opencl {

/// Throws `DeviceError` if the device failed, and `Untestable` for any other error.
void check(cl_int status, std::string_view doing);

struct Release {
  void operator()(cl_context context) const { clReleaseContext(context); }
  void operator()(cl_command_queue queue) const { clReleaseCommandQueue(queue); }
  void operator()(cl_mem memory) const { clReleaseMemObject(memory); }
  void operator()(cl_program program) const { clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { clReleaseKernel(kernel); }
  void operator()(cl_event event) const { clReleaseEvent(event); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls a function whose last parameter takes the status.
template <class Create, class... Args>
auto create(std::string_view doing, Create function, Args... args) {
  cl_int status = CL_SUCCESS;
  auto* made = function(args..., &status);
  check(status, doing);
  return made;
}

/// A `clGet...Info` query. One that fails gives zero or empty text, since many are optional.
template <class T, class Query, class... Args>
T ask(Query query, Args... args) {
  T value{};
  if constexpr (std::is_same_v<T, std::string>) {
    std::size_t size = 0;
    if (query(args..., 0, nullptr, &size) != CL_SUCCESS || size == 0) return {};
    value.resize(size);
    query(args..., size, value.data(), nullptr);
    value.pop_back();
    return value;
  } else {
    return query(args..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
  }
}

/// A simulator may claim to be every kind of device, and is then taken for a GPU.
inline bool is_cpu(cl_device_id device) {
  return (ask<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) &
          (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU;
}

/// Throws `Untestable` with the compiler's log.
Owned<cl_program> build(cl_context context, cl_device_id device, const std::string& text,
                        const std::string& name);

}  // namespace kiln::opencl
