// Reading goes through simdjson, since a fleet's records run to gigabytes.
#pragma once

#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "record/fields.hpp"
#include "record/reader.hpp"

namespace kiln {

using JsonValue = simdjson::dom::element;
using JsonObject = simdjson::dom::object;

struct NotJson : std::invalid_argument {
  NotJson() : std::invalid_argument("not JSON in UTF-8") {}
};

class JsonParser {
 public:
  JsonParser() {
    if (m_parser.allocate(4096, max_nesting + 1) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  /// Valid until the next call.
  JsonObject object_in(std::string_view text) {
    JsonValue value;
    const auto error = m_parser.parse(text.data(), text.size()).get(value);
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    // The parser gives up on a line with no end before it gets deep.
    const std::string_view start = text.substr(0, max_nesting + 1);
    if (error == simdjson::DEPTH_ERROR ||
        (error != simdjson::SUCCESS && std::ranges::count(start, '[') > max_nesting))
      throw std::invalid_argument("it nests more than " + std::to_string(max_nesting) + " deep");
    if (error != simdjson::SUCCESS) throw NotJson();
    if (!value.is_object()) throw std::invalid_argument("it is not a JSON object");
    return value;
  }

 private:
  simdjson::dom::parser m_parser;
};

template <class T>
void decode(JsonValue json, T& value);

struct FieldReader {
  static constexpr bool reads = true;
  JsonObject object;

  /// Returns whether the field is there.
  template <class T>
  bool operator()(const char* key, T& value) const {
    JsonValue found;
    if (object[key].get(found) != simdjson::SUCCESS || found.is_null()) return false;
    try {
      decode(found, value);
    } catch (const std::exception& error) {
      throw std::invalid_argument(std::string("field '") + key + "': " + error.what());
    }
    return true;
  }
  template <class T>
  void always(const char* key, T& value) const {
    (*this)(key, value);
  }
  template <class T>
  void required(const char* key, T& value) const {
    if (!(*this)(key, value))
      throw std::invalid_argument(std::string("field '") + key + "' is missing");
  }
};

template <class T>
T expected(JsonValue json, const char* kind) {
  T value{};
  if (json.get(value) != simdjson::SUCCESS)
    throw std::invalid_argument(std::string("expected ") + kind);
  return value;
}

template <class T>
void decode(JsonValue json, T& value) {
  if constexpr (std::is_same_v<T, Type>) {
    const auto type = type_named(expected<std::string_view>(json, "text"));
    if (!type) throw std::invalid_argument("expected a type");
    value = *type;
  } else if constexpr (std::is_enum_v<T> && Named<T>) {
    const auto name = expected<std::string_view>(json, "text");
    for (int i = 0; value = static_cast<T>(i), name.empty() || name_of(value) != name; ++i) {
      if (name_of(value).empty()) throw std::invalid_argument("expected a known value");
    }
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(expected<std::int64_t>(json, "a whole number"));
  } else if constexpr (std::is_same_v<T, bool>) {
    value = expected<bool>(json, "true or false");
  } else if constexpr (std::is_floating_point_v<T>) {
    value = expected<double>(json, "a number");
  } else if constexpr (std::is_integral_v<T>) {
    const auto number = expected<double>(json, "a number");
    const bool is_exact = json.is_uint64() && std::in_range<T>(std::uint64_t(json));
    if (!is_exact && (number < static_cast<double>(std::numeric_limits<T>::min()) ||
                      number >= static_cast<double>(std::numeric_limits<T>::max())))
      throw std::invalid_argument(number < 0 ? "expected a number that is not negative"
                                             : "the number is too large");
    value = is_exact ? static_cast<T>(std::uint64_t(json)) : static_cast<T>(number);
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = expected<std::string_view>(json, "text");
  } else if constexpr (std::is_same_v<T, Value>) {
    if (json.is_int64()) {
      value = std::int64_t(json);
    } else if (json.is_double() && std::abs(double(json)) < 1e15 &&
               double(json) == std::floor(double(json))) {
      value = static_cast<std::int64_t>(double(json));
    } else {
      value = json.is_string() ? std::string(std::string_view(json)) : simdjson::minify(json);
    }
  } else if constexpr (is_a<T, std::optional>) {
    decode(json, value.emplace());
  } else if constexpr (is_a<T, std::vector>) {
    for (const JsonValue item : expected<simdjson::dom::array>(json, "a list")) {
      typename T::value_type held{};
      decode(item, held);
      value.push_back(std::move(held));
    }
  } else if constexpr (is_a<T, std::map>) {
    for (const auto [key, item] : expected<JsonObject>(json, "an object")) {
      if (!item.is_null()) decode(item, value[std::string(key)]);
    }
  } else {
    FieldReader reader{expected<JsonObject>(json, "an object")};
    fields(reader, value);
  }
}

/// Empty, if the field is absent or no text.
inline std::string_view text_at(JsonObject object, const char* key) {
  std::string_view text;
  return object[key].get(text) == simdjson::SUCCESS ? text : "";
}

/// The alternative whose entry in `names` is the object's `type`, if there is one.
template <class Variant, std::size_t n, std::size_t i = 0>
std::optional<Variant> decode_tagged(JsonObject object, const std::array<const char*, n>& names) {
  if constexpr (i == n) {
    return std::nullopt;
  } else {
    if (text_at(object, "type") != names[i]) return decode_tagged<Variant, n, i + 1>(object, names);
    std::variant_alternative_t<i, Variant> value;
    FieldReader reader{object};
    fields(reader, value);
    return Variant(std::move(value));
  }
}

}  // namespace kiln
