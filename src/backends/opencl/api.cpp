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

}  // namespace kiln::opencl
