// Turns structs into JSON and back from one list of their fields:
//   template <class Io> void fields(Io& io, Thing& thing) { io("name", thing.name); ... }
#pragma once

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "record/record.hpp"

namespace kiln {

using Json = nlohmann::ordered_json;

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Args>
inline constexpr bool is_a<Template<Args...>, Template> = true;

/// An enum whose `name_of` is empty one past its last value, or throws there.
template <class T>
concept Named = requires(T value) {
  name_of(value);
};

template <class T>
Json encode(const T& value);
template <class T>
void decode(const Json& json, T& value);

/// Leaves out what is unknown: empty text, lists and optionals, and numbers that are not finite.
struct FieldWriter {
  static constexpr bool reads = false;
  Json& object;

  template <class T>
  void operator()(const char* key, const T& value) {
    Json json = encode(value);
    const bool blank = json.is_string() && json.get_ref<const std::string&>().empty();
    if (!json.empty() && !blank) object[key] = std::move(json);
  }
  /// A field that is always written, and that a reader may do without.
  template <class T>
  void always(const char* key, const T& value) {
    object[key] = encode(value);
  }
  template <class T>
  void required(const char* key, const T& value) {
    always(key, value);
  }
};

struct FieldReader {
  static constexpr bool reads = true;
  const Json& object;

  template <class T>
  void operator()(const char* key, T& value) {
    const auto found = object.find(key);
    if (found == object.end() || found->is_null()) return;
    try {
      decode(*found, value);
    } catch (const std::exception& error) {
      throw std::invalid_argument(std::string("field '") + key + "': " + error.what());
    }
  }
  template <class T>
  void always(const char* key, T& value) {
    (*this)(key, value);
  }
  template <class T>
  void required(const char* key, T& value) {
    if (object.value(key, Json()).is_null()) {
      throw std::invalid_argument(std::string("field '") + key + "' is missing");
    }
    (*this)(key, value);
  }
};

template <class T>
Json encode(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(value)) return {};
    // Counts read better without ".0".
    const bool whole = std::abs(value) < 1e15 && value == std::floor(value);
    return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
  } else if constexpr (std::is_enum_v<T> && Named<T>) {
    return name_of(value);
  } else if constexpr (std::is_scalar_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (is_a<T, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (is_a<T, std::variant>) {
    return std::visit([](const auto& held) { return encode(held); }, value);
  } else if constexpr (is_a<T, std::vector>) {
    Json list = Json::array();
    for (const typename T::value_type& item : value) list.push_back(encode(item));
    return list;
  } else if constexpr (is_a<T, std::map>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) FieldWriter{object}(key.c_str(), item);
    return object;
  } else {
    Json object = Json::object();
    FieldWriter writer{object};
    fields(writer, const_cast<T&>(value));  // NOLINT(*-const-cast): the writer only reads it
    return object;
  }
}

template <class T>
void decode(const Json& json, T& value) {
  const auto expect = [&](bool right, const char* kind) {
    if (!right) throw std::invalid_argument(std::string("expected ") + kind);
  };
  if constexpr (std::is_same_v<T, Type>) {
    const auto type = type_named(json.get<std::string>());
    expect(type.has_value(), "a type");
    value = *type;
  } else if constexpr (std::is_enum_v<T> && Named<T>) {
    const auto name = json.get<std::string>();
    for (int i = 0; value = static_cast<T>(i), name_of(value) != name; ++i) {
      expect(!name_of(value).empty(), "a known value");
    }
    expect(!name.empty(), "a known value");
  } else if constexpr (std::is_unsigned_v<T> && !std::is_same_v<T, bool>) {
    const bool whole = json.is_number_integer() || (json.is_number_float() && json < 1e19);
    expect(whole && (json.is_number_unsigned() || json >= 0), "a number that is not negative");
    json.get_to(value);
  } else if constexpr (std::is_scalar_v<T> || std::is_same_v<T, std::string>) {
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, Value>) {
    if (json.is_number_integer()) {
      value = json.get<std::int64_t>();
    } else {
      value = json.is_string() ? json.get<std::string>() : json.dump();
    }
  } else if constexpr (is_a<T, std::optional>) {
    typename T::value_type held{};
    decode(json, held);
    value = std::move(held);
  } else if constexpr (is_a<T, std::vector>) {
    expect(json.is_array(), "a list");
    for (const Json& item : json) {
      typename T::value_type held{};
      decode(item, held);
      value.push_back(std::move(held));
    }
  } else if constexpr (is_a<T, std::map>) {
    expect(json.is_object(), "an object");
    for (const auto& item : json.items()) {
      if (!item.value().is_null()) decode(item.value(), value[item.key()]);
    }
  } else {
    expect(json.is_object(), "an object");
    FieldReader reader{json};
    fields(reader, value);
  }
}

inline std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace kiln
