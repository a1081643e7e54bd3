// A stand-in for NVML, built on NVIDIA's header, so it also checks kiln's own declarations.
// It numbers the cards backwards. NVML_ settings afflict DOUBLE_CARD, some only after a while.
#include <nvml.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "script.hpp"

struct nvmlDevice_st {};

namespace {

using doubles::number;

std::array<nvmlDevice_st, 10> devices;
int readings = 0;

int index_of(nvmlDevice_t device) { return static_cast<int>(device - devices.data()); }

template <class T>
nvmlReturn_t answer(nvmlDevice_t device, T* out, const char* name, int usual) {
  if (index_of(device) >= 8 || doubles::setting(name) == "unsupported")
    return NVML_ERROR_NOT_SUPPORTED;
  const bool afflicted =
      index_of(device) == number("DOUBLE_CARD", 0) && readings > number("NVML_AFTER", 0);
  if (afflicted && number("NVML_LOST", 0) != 0) return NVML_ERROR_GPU_IS_LOST;
  while (afflicted && number("NVML_HANG", 0) != 0) pause();
  *out = static_cast<T>(afflicted ? number(name, usual) : usual);
  return NVML_SUCCESS;
}

nvmlReturn_t find(nvmlDevice_t* device, auto is_it) {
  for (int i = 0; i < 10; ++i) {
    if (is_it(i)) return *device = &devices[i], NVML_SUCCESS;
  }
  return NVML_ERROR_NOT_FOUND;
}

nvmlDevice_t registered = nullptr;

}  // namespace

extern "C" {
nvmlReturn_t nvmlInit_v2() { return NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  return *count = number("DOUBLE_CARDS", 1), NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  return *device = &devices[number("DOUBLE_CARDS", 1) - 1 - index], NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  return find(device, [&](int i) { return doubles::uuid_of(i) == uuid; });
}
nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char* address, nvmlDevice_t* device) {
  return find(device,
              [&](int i) { return std::stoi(address + 5, nullptr, 16) == doubles::bus_of(i); });
}
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned size) {
  return std::strncpy(uuid, doubles::uuid_of(index_of(device)).c_str(), size), NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* current, unsigned* pending) {
  return *current = *pending = index_of(device) == 0 ? number("DOUBLE_MIG", 0) : 0, NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t, unsigned* count) {
  return *count = 7, NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t, unsigned index,
                                                 nvmlDevice_t* instance) {
  return find(instance, [&](int i) { return i >= 8 && static_cast<int>(index) == 2 * (i - 8); });
}
nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned* id) {
  return *id = index_of(device), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* milliwatts) {
  ++readings;
  return answer(device, milliwatts, "NVML_POWER", 300000 + 100000 * index_of(device));
}
nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned* limit) {
  return answer(device, limit, "NVML_LIMIT", 700000);
}
nvmlReturn_t nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t device, unsigned* limit) {
  return answer(device, limit, "NVML_DEFAULT", 700000);
}
nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long* energy) {
  return answer(device, energy, "NVML_ENERGY", 9000000 + 1000 * readings);
}
nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned* degrees) {
  return answer(device, degrees, "NVML_TEMPERATURE",
                sensor == NVML_TEMPERATURE_GPU ? 60 + index_of(device) : 0);
}
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type,
                                    unsigned* megahertz) {
  return answer(device, megahertz, "NVML_CLOCK",
                type == NVML_CLOCK_SM ? 1980 : (type == NVML_CLOCK_MEM ? 2619 : 0));
}
nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t counter, unsigned long long* count) {
  if (counter != NVML_VOLATILE_ECC) return NVML_ERROR_INVALID_ARGUMENT;
  return answer(device, count,
                type == NVML_MEMORY_ERROR_TYPE_UNCORRECTED ? "NVML_UNCORRECTED" : "NVML_CORRECTED",
                0);
}
nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned* corrected,
                                       unsigned* uncorrected, unsigned* pending, unsigned* failed) {
  *corrected = *uncorrected = 0;
  answer(device, pending, "NVML_REMAP_PENDING", 0);
  return answer(device, failed, "NVML_REMAP_FAILED", 0);
}
nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned* width) {
  return answer(device, width, "NVML_WIDTH", 16);
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t device, unsigned* width) {
  return answer(device, width, "NVML_MAX_WIDTH", 16);
}
nvmlReturn_t nvmlDeviceGetPcieReplayCounter(nvmlDevice_t device, unsigned* count) {
  return answer(device, count, "NVML_REPLAYS", 0);
}
nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long* reasons) {
  const std::string cause = doubles::setting("NVML_THROTTLE");
  const nvmlReturn_t status =
      answer(device, reasons, "NVML_REASONS", nvmlClocksEventReasonSwPowerCap);
  if (index_of(device) != number("DOUBLE_CARD", 0)) return status;
  if (cause == "hot")
    *reasons |= nvmlClocksThrottleReasonHwThermalSlowdown | nvmlClocksThrottleReasonHwSlowdown;
  if (cause == "brake") *reasons |= nvmlClocksThrottleReasonHwPowerBrakeSlowdown;
  if (cause == "warm") *reasons |= nvmlClocksEventReasonSwThermalSlowdown;
  return status;
}

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
  return *set = reinterpret_cast<nvmlEventSet_t>(&registered), NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types,
                                      nvmlEventSet_t) {
  return registered = device,
         types == nvmlEventTypeXidCriticalError ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}
nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t, nvmlEventData_t* event, unsigned) {
  *event = {registered, nvmlEventTypeXidCriticalError, 0,
            static_cast<unsigned>(number("NVML_INSTANCE", -1)), 0};
  answer(registered, &event->eventData, "NVML_XID", 0);
  return event->eventData != 0 ? NVML_SUCCESS : NVML_ERROR_TIMEOUT;
}
}
