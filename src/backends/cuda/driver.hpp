#pragma once

#include <cuda.h>

#include <optional>
#include <string>
#include <string_view>

#include "system/library.hpp"

namespace kiln::cuda {

/// The driver's functions, from the node's own libcuda.
struct Driver {
  Library library;
  KILN_IMPORT(cuInit);
  KILN_IMPORT(cuGetErrorName);
  KILN_IMPORT(cuDriverGetVersion);
  KILN_IMPORT(cuDeviceGetCount);
  KILN_IMPORT(cuDeviceGet);
  KILN_IMPORT(cuDeviceGetName);
  KILN_IMPORT(cuDeviceGetAttribute);
  KILN_IMPORT(cuDeviceTotalMem);
  // The second version gives a MIG instance's own UUID. CUDA 12's header maps to the first.
  KILN_IMPORT_AS(cuDeviceGetUuid, "cuDeviceGetUuid_v2");
  KILN_IMPORT(cuDevicePrimaryCtxSetFlags);
  KILN_IMPORT(cuDevicePrimaryCtxRetain);
  KILN_IMPORT(cuDevicePrimaryCtxRelease);
  KILN_IMPORT(cuCtxSetCurrent);
  KILN_IMPORT(cuMemGetInfo);
  KILN_IMPORT(cuMemAlloc);
  KILN_IMPORT(cuMemAllocManaged);
  KILN_IMPORT(cuMemFree);
  KILN_IMPORT(cuMemHostAlloc);
  KILN_IMPORT(cuMemHostGetDevicePointer);
  KILN_IMPORT(cuMemFreeHost);
  // CUDA 13's header declares only a second version, which drivers before 12.2 lack.
  using Prefetch = CUresult (*)(CUdeviceptr, std::size_t, CUdevice, CUstream);
  Prefetch prefetch = library.get<Prefetch>("cuMemPrefetchAsync");
  KILN_IMPORT(cuMemcpyHtoDAsync);
  KILN_IMPORT(cuMemcpyDtoHAsync);
  KILN_IMPORT(cuMemcpyDtoDAsync);
  KILN_IMPORT(cuStreamCreate);
  KILN_IMPORT(cuStreamDestroy);
  KILN_IMPORT(cuStreamSynchronize);
  KILN_IMPORT(cuStreamWaitEvent);
  KILN_IMPORT(cuEventCreate);
  KILN_IMPORT(cuEventDestroy);
  KILN_IMPORT(cuEventRecord);
  KILN_IMPORT(cuEventSynchronize);
  // CUDA 13's header maps to a second version, which drivers before 12.8 lack.
  KILN_IMPORT_AS(cuEventElapsedTime, "cuEventElapsedTime");
  KILN_IMPORT(cuModuleLoadData);
  KILN_IMPORT(cuModuleGetFunction);
  KILN_IMPORT(cuFuncGetAttribute);
  KILN_IMPORT(cuLaunchKernel);
};

/// Loads the driver on first use. Throws `Untestable`.
const Driver& driver();

/// Throws `DeviceError` if the device failed, and `Untestable` for any other error.
void check(CUresult result, std::string_view doing);

int attribute(CUdevice device, CUdevice_attribute which);

/// The compute capability, as in `sm_90`.
int architecture_of(CUdevice device);

/// A library of the toolkit, such as `nvrtc`, in the newest major version that suits both the
/// driver and the card.
std::optional<Library> toolkit_library(std::string_view name, int driver_version, int architecture);

}  // namespace kiln::cuda
