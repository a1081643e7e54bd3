// Tests steer the doubles through the environment.
#pragma once

#include <cstdlib>
#include <string>

namespace doubles {

inline std::string setting(const char* name, const std::string& usual = "") {
  const char* value = std::getenv(name);
  return value == nullptr ? usual : value;
}

inline int number(const char* name, int usual) {
  return std::stoi(setting(name, std::to_string(usual)));
}

/// Cards are 0 and up. With DOUBLE_MIG, card 0 is split into the instances 8 and 9.
inline int card_of(int device) { return device >= 8 ? 0 : device; }

inline std::string uuid_of(int device) {
  return (device >= 8 ? "MIG" : "GPU") + std::string("-00000000-0000-0000-0000-00000000000") +
         std::to_string(device);
}

inline int bus_of(int device) { return 0x30 + card_of(device); }

}  // namespace doubles
