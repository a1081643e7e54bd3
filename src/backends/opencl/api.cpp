#include "backends/opencl/api.hpp"

#include <fmt/format.h>

#include <map>

#include "kiln/error.hpp"

namespace kiln::opencl {

void check(cl_int status, std::string_view doing) {
  if (status == CL_SUCCESS) return;
  const std::map<cl_int, const char*> meanings{
      {CL_DEVICE_NOT_AVAILABLE, "the device is not available"},
      {CL_COMPILER_NOT_AVAILABLE, "the driver has no compiler"},
      {CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device is out of memory"},
      {CL_OUT_OF_HOST_MEMORY, "the host is out of memory"},
      {CL_INVALID_BUFFER_SIZE, "the buffer is larger than the device allows"},
      {CL_INVALID_KERNEL_NAME, "the text has no kernel of that name"},
      {CL_INVALID_ARG_SIZE, "an argument has the wrong type"},
      {CL_INVALID_ARG_INDEX, "there are too many arguments"},
      {CL_INVALID_KERNEL_ARGS, "there are too few arguments"},
      {CL_INVALID_WORK_GROUP_SIZE, "the work-group is larger than the device allows"}};
  if (meanings.contains(status))
    throw Untestable(fmt::format("{}: {}", doing, meanings.at(status)));
  const std::string message = fmt::format("{}: OpenCL error {}", doing, status);
  // Drivers report a lost device as a lack of resources, as a failed event, as a queue that has
  // become invalid, or by a number of their own.
  if (status == CL_OUT_OF_RESOURCES || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ||
      status == CL_INVALID_COMMAND_QUEUE || status == -9999) {
    throw DeviceError(message);
  }
  throw Untestable(message);
}

Owned<cl_program> build(cl_context context, cl_device_id device, const std::string& text,
                        const std::string& name) {
  const char* start = text.c_str();
  Owned<cl_program> program(
      create("compiling " + name, clCreateProgramWithSource, context, 1, &start, nullptr));
  const cl_int status = clBuildProgram(
      program.get(), 1, &device,
      is_cpu(device) ? "-cl-std=CL1.2 -w -DKILN_ON_HOST" : "-cl-std=CL1.2 -w", nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    throw Untestable(fmt::format(
        "{} does not compile: {:.2000}", name,
        ask<std::string>(clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG)));
  }
  check(status, "compiling " + name);
  return program;
}

}  // namespace kiln::opencl
