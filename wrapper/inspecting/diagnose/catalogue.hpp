// All known failures, with one automaton for their signatures. So a log takes time in step with its
// size, however many signatures there are.
#pragma once

#include "planning/policy/failure.hpp"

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

  // The entries that occur in `line`, the most exact first.
  std::vector<const CatalogueEntry*> occurring_in(std::string_view line) const;
  // Null when no failure has that id.
  const FailureKind* find(std::string_view id) const;

private:
  std::vector<FailureKind> m_kinds;
  std::vector<CatalogueEntry> m_entries; // the most exact first
  mutable std::optional<RegexSet> m_set; // of the entries, made for the first line
};

} // namespace flagman
