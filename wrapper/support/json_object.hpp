// Reads the members of a JSON object into variables.
//
//   read_object(json, "id", rule.id, "edits", [&] { json.array(read_edit); });
//
// Each key is followed by its variable, or by a function that reads the value.
#pragma once

#include "support/json_reader.hpp"
#include "support/names.hpp"

#include <concepts>
#include <utility>

namespace flagman {

inline void read_value(JsonReader& json, std::string& text) {
  json.read(text);
}

inline void read_value(JsonReader& json, Words& words) {
  json.read(words);
}

inline void read_value(JsonReader& json, double& number) {
  number = json.number();
}

template <NamedEnum Enum>
void read_value(JsonReader& json, Enum& value) {
  value = named<Enum>(json.string());
}

template <std::integral Integer>
void read_value(JsonReader& json, Integer& number) {
  number = static_cast<Integer>(static_cast<int64_t>(json.number()));
}

// Reads the value into the target that follows the name `key`. Keys from a later release are
// skipped.
inline void read_member(JsonReader& json, std::string_view /*key*/) {
  json.skip();
}

template <typename Target, typename... Rest>
void read_member(JsonReader& json, std::string_view key, std::string_view name, Target&& target,
                 Rest&&... rest) {
  if (key != name) {
    read_member(json, key, std::forward<Rest>(rest)...);
  } else if constexpr (std::invocable<Target>) {
    std::forward<Target>(target)();
  } else {
    read_value(json, std::forward<Target>(target));
  }
}

template <typename... Members>
void read_object(JsonReader& json,
                 Members&&... members) { // NOLINT(*-missing-std-forward): used for each key
  json.object([&](std::string_view key) { read_member(json, key, members...); });
}

} // namespace flagman
