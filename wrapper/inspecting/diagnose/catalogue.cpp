#include "inspecting/diagnose/catalogue.hpp"

#include <algorithm>

namespace flagman {

Catalogue::Catalogue(std::vector<FailureKind> kinds) : m_kinds(std::move(kinds)) {
  for (const FailureKind& kind : m_kinds) {
    for (const FailureCase& owner : kind.cases) {
      for (const Regex& regex : owner.signatures) {
        m_entries.push_back({&regex, &kind, &owner});
      }
      for (const Regex& regex : owner.mentions) {
        m_entries.push_back({&regex, &kind, &owner, true});
      }
    }
  }
  std::ranges::sort(m_entries, {}, [](const CatalogueEntry& entry) {
    // Within one vector, addresses are in the order of the rule files.
    return std::tuple(entry.owner->role, entry.kind->general, entry.kind, entry.owner, entry.regex);
  });
}

std::vector<const CatalogueEntry*> Catalogue::occurring_in(std::string_view line) const {
  if (!m_set) {
    std::vector<const Regex*> all;
    std::ranges::transform(m_entries, std::back_inserter(all), &CatalogueEntry::regex);
    m_set.emplace(std::move(all));
  }
  std::vector<const CatalogueEntry*> found;
  for (const int index : m_set->occurring_in(line)) {
    found.push_back(&m_entries[static_cast<size_t>(index)]);
  }
  return found;
}

const FailureKind* Catalogue::find(std::string_view id) const {
  const auto found = std::ranges::find(m_kinds, id, &FailureKind::id);
  return found == m_kinds.end() ? nullptr : &*found;
}

} // namespace flagman
