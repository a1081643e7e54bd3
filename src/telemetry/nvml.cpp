// The toolkit may lack nvml.h, so the little that is needed of it is declared here. The tests
// hold these declarations to the real header.
#include "telemetry/nvml.hpp"

#include <array>

#include "system/library.hpp"

namespace kiln::telemetry {
namespace {

using Handle = void*;
using Count = unsigned long long;

constexpr int success = 0;
constexpr int no_such_function = 13;
constexpr int gpu_is_lost = 15;
constexpr Count xid_events = 0x8;
constexpr unsigned whole_card = 0xFFFFFFFF;

struct EventData {
  Handle device;
  Count type;
  Count data;
  unsigned gpu_instance;
  unsigned compute_instance;
};

class Nvml {
 public:
  static std::optional<Nvml> start() {
    const auto library = Library::open({"libnvidia-ml.so.1"});
    if (!library || Nvml(*library)("nvmlInit_v2") != success) return std::nullopt;
    return Nvml(*library);
  }

  // The arguments have exactly the types of the function's parameters.
  template <class... Args>
  int operator()(const char* name, Args... args) const {
    const auto function = m_library.find<int (*)(Args...)>(name);
    return function == nullptr ? no_such_function : function(args...);
  }

 private:
  explicit Nvml(Library library) : m_library(library) {}
  Library m_library;
};

class Card final : public Source {
 public:
  Card(Nvml nvml, Handle card, unsigned instance)
      : m_nvml(nvml), m_card(card), m_instance(instance) {
    if (nvml("nvmlEventSetCreate", &m_events) != success ||
        nvml("nvmlDeviceRegisterEvents", card, xid_events, m_events) != success) {
      m_events = nullptr;
    }
  }

  Reading read() override {
    m_reading = {};
    constexpr int corrected = 0;
    constexpr int uncorrected = 1;
    constexpr int since_driver_load = 0;
    constexpr int die = 0;
    constexpr int sm_clock = 1;
    constexpr int memory_clock = 2;
    ask<unsigned>("power_watts", 1e-3, "nvmlDeviceGetPowerUsage");
    ask<unsigned>("power_limit_watts", 1e-3, "nvmlDeviceGetEnforcedPowerLimit");
    ask<unsigned>("default_power_limit_watts", 1e-3, "nvmlDeviceGetPowerManagementDefaultLimit");
    ask<Count>("energy_joules", 1e-3, "nvmlDeviceGetTotalEnergyConsumption");
    ask<unsigned>("temperature_celsius", 1, "nvmlDeviceGetTemperature", die);
    ask<unsigned>("clock_hertz", 1e6, "nvmlDeviceGetClockInfo", sm_clock);
    ask<unsigned>("memory_clock_hertz", 1e6, "nvmlDeviceGetClockInfo", memory_clock);
    ask<Count>("corrected_errors", 1, "nvmlDeviceGetTotalEccErrors", corrected, since_driver_load);
    ask<Count>("uncorrected_errors", 1, "nvmlDeviceGetTotalEccErrors", uncorrected,
               since_driver_load);
    ask<unsigned>("pcie_width", 1, "nvmlDeviceGetCurrPcieLinkWidth");
    ask<unsigned>("pcie_max_width", 1, "nvmlDeviceGetMaxPcieLinkWidth");
    ask<unsigned>("pcie_replays", 1, "nvmlDeviceGetPcieReplayCounter");
    read_remapping();
    read_throttling();
    read_events();
    return m_reading;
  }

 private:
  template <class... Args>
  bool call(const char* function, Args... args) {
    const int status = m_nvml(function, m_card, args...);
    m_reading.lost |= status == gpu_is_lost;
    return status == success;
  }

  template <class T, class... Args>
  void ask(const char* name, double unit, const char* function, Args... args) {
    T value = 0;
    if (call(function, args..., &value)) m_reading.values[name] = unit * static_cast<double>(value);
  }

  void read_remapping() {
    std::array<unsigned, 4> rows{};
    if (call("nvmlDeviceGetRemappedRows", &rows[0], &rows[1], &rows[2], &rows[3])) {
      m_reading.values.insert({{"remapped_rows", rows[0] + rows[1]},
                               {"remap_pending", rows[2]},
                               {"remap_failed", rows[3]}});
    } else {
      // Cards before Ampere retire pages instead.
      ask<unsigned>("remap_pending", 1, "nvmlDeviceGetRetiredPagesPendingStatus");
    }
  }

  void read_throttling() {
    Count reasons = 0;
    if (!call("nvmlDeviceGetCurrentClocksEventReasons", &reasons))
      call("nvmlDeviceGetCurrentClocksThrottleReasons", &reasons);
    constexpr std::array<std::pair<Count, const char*>, 6> names{{{0x2, "clocks_setting"},
                                                                  {0x4, "power_cap"},
                                                                  {0x8, "hw_slowdown"},
                                                                  {0x20, "sw_thermal"},
                                                                  {0x40, "hw_thermal"},
                                                                  {0x80, "hw_power_brake"}}};
    for (const auto& [bit, name] : names) {
      if ((reasons & bit) != 0) m_reading.throttle.emplace_back(name);
    }
  }

  void read_events() {
    constexpr int most = 16;
    EventData event{};
    for (int i = 0; m_events != nullptr && i < most &&
                    m_nvml("nvmlEventSetWait_v2", m_events, &event, 1U) == success;
         ++i) {
      const bool ours = m_instance == whole_card || event.gpu_instance == whole_card ||
                        event.gpu_instance == m_instance;
      if (event.type == xid_events && ours)
        m_reading.xids.push_back(static_cast<unsigned>(event.data));
    }
  }

  Nvml m_nvml;
  Handle m_card;
  unsigned m_instance;
  Handle m_events = nullptr;
  Reading m_reading;
};

}  // namespace

std::unique_ptr<Source> open_nvml(const DeviceInfo& device) {
  const auto nvml = Nvml::start();
  if (!nvml) return nullptr;
  Handle card = nullptr;
  unsigned instance = whole_card;
  const bool found = (*nvml)("nvmlDeviceGetHandleByUUID", device.uuid.c_str(), &card) == success;
  const bool is_instance = device.uuid.starts_with("MIG-");
  if (found && is_instance) (*nvml)("nvmlDeviceGetGpuInstanceId", card, &instance);
  // An instance's sensors are its card's.
  if ((!found || is_instance) &&
      (*nvml)("nvmlDeviceGetHandleByPciBusId_v2", device.pci.c_str(), &card) != success)
    return nullptr;
  return std::make_unique<Card>(*nvml, card, instance);
}

std::vector<std::string> uuids_if_any_mig() {
  const auto nvml = Nvml::start();
  unsigned cards = 0;
  if (!nvml || (*nvml)("nvmlDeviceGetCount_v2", &cards) != success) return {};
  std::vector<std::string> uuids;
  const auto add = [&](Handle device) {
    std::array<char, 96> uuid{};
    if ((*nvml)("nvmlDeviceGetUUID", device, uuid.data(), unsigned{uuid.size()}) == success)
      uuids.emplace_back(uuid.data());
  };
  bool any = false;
  for (unsigned index = 0; index < cards; ++index) {
    Handle card = nullptr;
    if ((*nvml)("nvmlDeviceGetHandleByIndex_v2", index, &card) != success) continue;
    unsigned split = 0;
    unsigned pending = 0;
    unsigned slots = 0;
    if ((*nvml)("nvmlDeviceGetMigMode", card, &split, &pending) != success || split == 0) {
      add(card);
      continue;
    }
    any = true;
    (*nvml)("nvmlDeviceGetMaxMigDeviceCount", card, &slots);
    for (unsigned slot = 0; slot < slots; ++slot) {
      Handle instance = nullptr;
      if ((*nvml)("nvmlDeviceGetMigDeviceHandleByIndex", card, slot, &instance) == success)
        add(instance);
    }
  }
  return any ? uuids : std::vector<std::string>{};
}

}  // namespace kiln::telemetry
