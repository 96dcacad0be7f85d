#include "inspecting/diagnose/catalogue.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstring>

namespace flagman {
namespace {

// The four bytes at `text`, with one value for both cases of a letter.
uint32_t start_at(const char* text) {
  static_assert(sizeof(uint32_t) == k_min_literal);
  uint32_t bytes = 0;
  std::memcpy(&bytes, text, sizeof bytes);
  return bytes | 0x20202020U;
}

} // namespace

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
  for (const CatalogueEntry& entry : m_entries) {
    const uint32_t start = start_at(entry.regex->literals().front().data());
    m_by_start.emplace(start, &entry);
    m_filter.set(filter_slot(start));
  }
}

size_t Catalogue::filter_slot(uint32_t start) {
  constexpr uint32_t golden_ratio = 0x9E3779B1;
  return (start * golden_ratio) >> (32 - k_filter_bits);
}

std::vector<const CatalogueEntry*> Catalogue::candidates(std::string_view line) const {
  std::vector<const CatalogueEntry*> found;
  for (size_t at = 0; at + k_min_literal <= line.size(); ++at) {
    const uint32_t start = start_at(&line[at]);
    if (!m_filter[filter_slot(start)]) {
      continue;
    }
    const auto [first, last] = m_by_start.equal_range(start);
    for (const auto& [key, entry] : llvm::make_range(first, last)) {
      const std::string& longest = entry->regex->literals().front();
      if (llvm::StringRef(line).substr(at, longest.size()).equals_insensitive(longest) &&
          !has(found, entry)) {
        found.push_back(entry);
      }
    }
  }
  std::ranges::sort(found);
  return found;
}

const FailureKind* Catalogue::find(std::string_view id) const {
  const auto found = std::ranges::find(m_kinds, id, &FailureKind::id);
  return found == m_kinds.end() ? nullptr : &*found;
}

} // namespace flagman
