// Structs become JSON and come back from one list of their fields:
//   template <class Io> void fields(Io& io, Thing& thing) { io("name", thing.name); ... }
#pragma once

#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "record/record.hpp"

namespace kiln {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Args>
inline constexpr bool is_a<Template<Args...>, Template> = true;

/// An enum whose `name_of` is empty one past its last value, or throws there.
template <class T>
concept Named = requires(T value) {
  name_of(value);
};

}  // namespace kiln
