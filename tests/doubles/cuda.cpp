// A stand-in for libcuda. It keeps the rules that kiln must follow, and runs kernels from their
// text on the first OpenCL device, where memory is the host's.
#include <cuda.h>
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <vector>

#include "backends/cuda/compiler.hpp"
#include "device/program_text.hpp"
#include "script.hpp"
#include "system/clock.hpp"
#include "system/files.hpp"
#include "system/text.hpp"
#include "workloads/burn/programs.hpp"

namespace {

using doubles::number;
using doubles::setting;

constexpr std::size_t total_memory = 400 << 20;
std::vector<int> visible;
int current = -1;
unsigned context_flags = 0;
std::map<CUdeviceptr, std::size_t> allocations;
std::size_t allocated = 0;
int launches = 0;
cl_device_id host_device;
cl_context host_context;
cl_command_queue host_queue;

bool is_afflicted() { return current == number("DOUBLE_CARD", 0); }

void* pointer(CUdeviceptr address) { return std::bit_cast<void*>(address); }

bool is_allocated(CUdeviceptr address, std::size_t bytes) {
  auto found = allocations.upper_bound(address);
  return found != allocations.begin() && (--found, address + bytes <= found->first + found->second);
}

CUresult copy(void* to, const void* from, std::size_t bytes, CUdeviceptr on_device) {
  if (!is_allocated(on_device, bytes)) return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(to, from, bytes);
  return CUDA_SUCCESS;
}

// An error of the device stays, and comes to light when the host next waits.
CUresult wait() {
  if (!is_afflicted() || launches < number("DOUBLE_AFTER", 200)) return CUDA_SUCCESS;
  while (!setting("DOUBLE_HANG").empty()) pause();
  return static_cast<CUresult>(number("DOUBLE_ERROR", 0));
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned /*flags*/) {
  if (setting("DOUBLE_INIT") == "crash") std::abort();
  while (setting("DOUBLE_INIT") == "hang") pause();
  if (number("DOUBLE_INIT", 0) != 0) return static_cast<CUresult>(number("DOUBLE_INIT", 0));
  if (!visible.empty()) return CUDA_SUCCESS;
  const bool split = !setting("DOUBLE_MIG").empty();
  for (const std::string& name : kiln::split(setting("CUDA_VISIBLE_DEVICES", "0,1,2,3"), ',')) {
    const int device = name.empty() || name[0] == '-' ? 99 : name.back() - '0';
    if (device >= number("DOUBLE_CARDS", 1) && !(split && device / 2 == 4)) break;
    if (split && doubles::card_of(device) == 0) {
      visible = {std::max(device, 8)};
      break;
    }
    visible.push_back(device);
  }
  return visible.empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_ECC_UNCORRECTABLE ? "CUDA_ERROR_ECC_UNCORRECTABLE" : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuDriverGetVersion(int* version) {
  return *version = number("DOUBLE_DRIVER", 13000), CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
  return *count = static_cast<int>(visible.size()), CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  return *bytes = total_memory, CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::strncpy(name, visible.at(device) >= 8 ? "Double MIG 1g.10gb" : "Double", size);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  *uuid = {};
  uuid->bytes[15] = static_cast<char>(visible.at(device));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  const std::map<CUdevice_attribute, int> known{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, number("DOUBLE_SM", 90) / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, number("DOUBLE_SM", 90) % 10},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 1},
      {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, doubles::bus_of(visible.at(device))}};
  if (!known.contains(which)) return CUDA_ERROR_INVALID_VALUE;
  return *value = known.at(which), CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice /*device*/, unsigned flags) {
  return context_flags = flags, CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext /*context*/) { return CUDA_SUCCESS; }

CUresult cuDevicePrimaryCtxRetain(CUcontext* /*context*/, CUdevice device) {
  current = visible.at(device);
  if (context_flags != CU_CTX_SCHED_BLOCKING_SYNC) std::abort();
  if (is_afflicted() && !setting("DOUBLE_EXCLUSIVE").empty()) return CUDA_ERROR_DEVICE_UNAVAILABLE;
  cl_platform_id platform = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &host_device, nullptr);
  host_context = clCreateContext(nullptr, 1, &host_device, nullptr, nullptr, nullptr);
  host_queue = clCreateCommandQueueWithProperties(host_context, host_device, nullptr, nullptr);
  return host_queue != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = total_memory;
  *free = total_memory - allocated - (std::size_t{1} << 20) * number("DOUBLE_TAKEN", 0);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  std::size_t free = 0;
  std::size_t total = 0;
  cuMemGetInfo(&free, &total);
  if (bytes > free) return CUDA_ERROR_OUT_OF_MEMORY;
  *address =
      std::bit_cast<CUdeviceptr>(clSVMAlloc(host_context, CL_MEM_READ_WRITE, bytes + 256, 128));
  allocated += allocations[*address] = bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned /*flags*/) {
  return cuMemAlloc(address, bytes);
}

CUresult cuMemFree(CUdeviceptr address) {
  allocated -= allocations.extract(address).mapped();
  clSVMFree(host_context, pointer(address));
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned flags) {
  *address = clSVMAlloc(host_context, CL_MEM_READ_WRITE, bytes, 128);
  if ((flags & CU_MEMHOSTALLOC_DEVICEMAP) != 0)
    allocations[std::bit_cast<CUdeviceptr>(*address)] = bytes;
  return CUDA_SUCCESS;
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr* device, void* host, unsigned /*flags*/) {
  *device = std::bit_cast<CUdeviceptr>(host);
  return is_allocated(*device, 1) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuMemFreeHost(void* address) {
  allocations.erase(std::bit_cast<CUdeviceptr>(address));
  return clSVMFree(host_context, address), CUDA_SUCCESS;
}

#undef cuMemPrefetchAsync
CUresult cuMemPrefetchAsync(CUdeviceptr address, std::size_t bytes, CUdevice /*device*/,
                            CUstream /*stream*/) {
  return is_allocated(address, bytes) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes,
                           CUstream /*stream*/) {
  return copy(pointer(to), from, bytes, to);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream /*stream*/) {
  return copy(to, pointer(from), bytes, from);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes,
                           CUstream /*stream*/) {
  return copy(pointer(to), pointer(from), bytes, to);
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return *stream = reinterpret_cast<CUstream>(host_queue), CUDA_SUCCESS;
}
CUresult cuStreamDestroy(CUstream /*stream*/) { return CUDA_SUCCESS; }
CUresult cuStreamWaitEvent(CUstream /*stream*/, CUevent /*event*/, unsigned /*flags*/) {
  return CUDA_SUCCESS;
}
CUresult cuStreamSynchronize(CUstream /*stream*/) { return wait(); }

struct CUevent_st {
  double time = 0;
};

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  if ((flags & CU_EVENT_BLOCKING_SYNC) == 0) std::abort();
  return *event = new CUevent_st, CUDA_SUCCESS;
}
CUresult cuEventDestroy(CUevent event) { return delete event, CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent event, CUstream /*stream*/) {
  return event->time = kiln::now(), CUDA_SUCCESS;
}
CUresult cuEventSynchronize(CUevent /*event*/) { return wait(); }

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return *milliseconds = static_cast<float>(1e3 * (end->time - start->time)), CUDA_SUCCESS;
}

// An image is a kernel's text, from the double of NVRTC, or PTX that the build shipped.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  std::string text = static_cast<const char*>(image);
  for (const kiln::Program& program : kiln::burn::all_programs()) {
    const std::string source = kiln::program_text(program);
    if (kiln::read_text(kiln::cuda::shipped_ptx(source)) == text) text = source;
  }
  const char* start = text.c_str();
  cl_program program = clCreateProgramWithSource(host_context, 1, &start, nullptr, nullptr);
  *module = reinterpret_cast<CUmodule>(program);
  return clBuildProgram(program, 0, nullptr, "-w -cl-kernel-arg-info", nullptr, nullptr) ==
                 CL_SUCCESS
             ? CUDA_SUCCESS
             : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  *function = reinterpret_cast<CUfunction>(
      clCreateKernel(reinterpret_cast<cl_program>(module), name, nullptr));
  return *function != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute /*which*/, CUfunction /*function*/) {
  return *value = number("DOUBLE_THREADS", 256), CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned /*y*/, unsigned /*z*/,
                        unsigned items, unsigned /*y*/, unsigned /*z*/, unsigned /*shared*/,
                        CUstream /*stream*/, void** parameters, void** /*extra*/) {
  if (groups == 0 || static_cast<int>(items) > number("DOUBLE_THREADS", 256))
    return CUDA_ERROR_INVALID_VALUE;
  auto* kernel = reinterpret_cast<cl_kernel>(function);
  cl_uint count = 0;
  clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
  for (cl_uint i = 0; i < count; ++i) {
    char type[64] = {};
    clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, nullptr);
    if (std::strchr(type, '*') != nullptr) {
      clSetKernelArgSVMPointer(kernel, i, *static_cast<void**>(parameters[i]));
    } else {
      clSetKernelArg(
          kernel, i,
          std::strstr(type, "64") != nullptr || std::strstr(type, "double") != nullptr ? 8 : 4,
          parameters[i]);
    }
  }
  ++launches;
  const std::size_t size = items;
  const std::size_t all = size * groups;
  const cl_int status =
      clEnqueueNDRangeKernel(host_queue, kernel, 1, nullptr, &all, &size, 0, nullptr, nullptr);
  return status == CL_SUCCESS && clFinish(host_queue) == CL_SUCCESS ? CUDA_SUCCESS
                                                                    : CUDA_ERROR_INVALID_VALUE;
}
}
