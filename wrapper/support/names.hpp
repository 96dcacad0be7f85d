// The names of an enum's values, as rule files and records spell them.
//
// An enum takes part by having a function names_of(Enum) that lists them in order. Its first value
// has the empty name, and stands for what is absent or comes from a later release.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace flagman {

template <typename Enum>
concept NamedEnum = requires(Enum value) { names_of(value); };

template <NamedEnum Enum>
inline constexpr auto k_names_of = names_of(Enum{});

template <NamedEnum Enum>
std::string_view name_of(Enum value) {
  return k_names_of<Enum>[static_cast<size_t>(value)];
}

template <NamedEnum Enum>
Enum named(std::string_view name) {
  const auto found = std::ranges::find(k_names_of<Enum>, name);
  return found == k_names_of<Enum>.end() ? Enum{}
                                         : static_cast<Enum>(found - k_names_of<Enum>.begin());
}

} // namespace flagman
