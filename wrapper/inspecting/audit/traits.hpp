// All that matters about a compiled file when it meets others in a program.
#pragma once

#include "planning/policy/hazard.hpp"

#include <map>

namespace flagman {

// What one file has of something that a whole program must agree on.
struct Trait {
  const Hazard* hazard = nullptr;
  const Symptom* symptom = nullptr;
  const Agreement* agreement = nullptr; // the symptom's
  std::string name;                     // a macro's, an option's, or the agreement's own
  std::string value;

  auto operator<=>(const Trait&) const = default;
};

struct ObjectTraits {
  bool is_fortran = false;
  bool needs_device_link = false;
  std::vector<Trait> traits;

  auto operator<=>(const ObjectTraits&) const = default;
};

using TraitsId = uint32_t;

// Numbers each distinct set of traits, of which even a large build has few.
class TraitsTable {
public:
  TraitsId id_of(const ObjectTraits& traits) {
    const auto [entry, is_new] = m_ids.try_emplace(traits, static_cast<TraitsId>(m_traits.size()));
    if (is_new) {
      m_traits.push_back(&entry->first);
    }
    return entry->second;
  }
  const ObjectTraits& operator[](TraitsId id) const { return *m_traits[id]; }

private:
  std::map<ObjectTraits, TraitsId> m_ids;
  std::vector<const ObjectTraits*> m_traits;
};

} // namespace flagman
