#pragma once

#include <cmath>
#include <nlohmann/json.hpp>

#include "record/fields.hpp"

namespace kiln {

using Json = nlohmann::ordered_json;

template <class T>
Json encode(const T& value);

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

/// A variant's alternative as an object whose `type` is that alternative's entry in `names`.
template <class Variant, std::size_t n>
Json encode_tagged(const Variant& value, const std::array<const char*, n>& names) {
  Json object{{"type", names.at(value.index())}};
  object.update(encode(value));
  return object;
}

inline std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace kiln
