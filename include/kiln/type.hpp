#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>

namespace kiln {

/// An element type. `tf32` is stored as `f32`, and `fp8` is E4M3.
enum class Type { f64, f32, tf32, f16, bf16, fp8, c64, c128 };

namespace detail {
struct TypeFacts {
  Type type;
  std::string_view name;
  std::size_t bytes;
};
inline constexpr std::array<TypeFacts, 8> type_facts{{{Type::f64, "f64", 8},
                                                      {Type::f32, "f32", 4},
                                                      {Type::tf32, "tf32", 4},
                                                      {Type::f16, "f16", 2},
                                                      {Type::bf16, "bf16", 2},
                                                      {Type::fp8, "fp8", 1},
                                                      {Type::c64, "c64", 8},
                                                      {Type::c128, "c128", 16}}};
}  // namespace detail

constexpr std::string_view name_of(Type type) {
  return detail::type_facts.at(static_cast<std::size_t>(type)).name;
}

constexpr std::size_t size_of(Type type) {
  return detail::type_facts.at(static_cast<std::size_t>(type)).bytes;
}

constexpr bool is_complex(Type type) { return type == Type::c64 || type == Type::c128; }

/// The type of a complex number's parts, and any other type itself.
constexpr Type real_type_of(Type type) {
  return type == Type::c64 ? Type::f32 : (type == Type::c128 ? Type::f64 : type);
}

constexpr std::optional<Type> type_named(std::string_view name) {
  for (const auto& facts : detail::type_facts) {
    if (facts.name == name) return facts.type;
  }
  return std::nullopt;
}

template <class T>
requires std::is_same_v<T, double> || std::is_same_v<T, float>
inline constexpr Type type_of = std::is_same_v<T, double> ? Type::f64 : Type::f32;

}  // namespace kiln
