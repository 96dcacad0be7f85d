// All known failures, arranged so that a line meets only the few signatures that could fit it.
//
// Every signature has a run of plain text. The catalogue slides over a line once, four bytes at a
// time, and looks those up among the starts of the runs. So a log takes time in step with its size,
// however many signatures there are.
#pragma once

#include "planning/policy/failure.hpp"

#include <bitset>
#include <unordered_map>

namespace flagman {

struct CatalogueEntry {
  const Regex* regex = nullptr;
  const FailureKind* kind = nullptr;
  const FailureCase* owner = nullptr; // the case that lists it
  bool is_mention = false;            // of `mentions`, not of `signatures`
};

class Catalogue {
public:
  explicit Catalogue(std::vector<FailureKind> kinds);
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;
  ~Catalogue() = default;

  // The entries whose longest run of plain text is in `line`, the most exact first.
  std::vector<const CatalogueEntry*> candidates(std::string_view line) const;
  // Null when no failure has that id.
  const FailureKind* find(std::string_view id) const;

private:
  static constexpr int k_filter_bits = 16;
  static size_t filter_slot(uint32_t start);

  std::vector<FailureKind> m_kinds;
  std::vector<CatalogueEntry> m_entries; // the most exact first
  std::unordered_multimap<uint32_t, const CatalogueEntry*> m_by_start;
  std::bitset<size_t{1} << k_filter_bits> m_filter; // spares most look-ups in m_by_start
};

} // namespace flagman
