#include "policy/hazard.hpp"

#include "support/paths.hpp"

#include <algorithm>

namespace flagman {

Hazard read_hazard(TableReader& reader, const Node& node) {
  Hazard hazard = {.origin = reader.origin(node)};
  const std::initializer_list<std::pair<std::string_view, std::string*>> texts = {
      {"id", &hazard.id}, {"why", &hazard.why}, {"fix", &hazard.fix}, {"link", &hazard.link}};
  reader.table(node, "id severity why fix link when unless signatures", "id severity why fix",
               [&](const Node& entry) {
                 if (entry.key == "severity") {
                   hazard.severity = reader.choice(entry, "error warning note");
                 } else if (entry.key == "when" || entry.key == "unless") {
                   (entry.key == "when" ? hazard.guard.when : hazard.guard.unless) =
                       read_clauses(reader, entry);
                 } else if (entry.key == "signatures") {
                   hazard.signatures = reader.strings(entry);
                 } else {
                   *std::ranges::find(texts, entry.key, [](const auto& text) {
                      return text.first;
                    })->second = reader.string(entry);
                 }
               });
  return hazard;
}

Words notes_on_diagnostics(std::span<const Hazard> hazards, std::string_view diagnostics) {
  const Words lines = split(diagnostics, "\n");
  Words notes;
  for (const Hazard& hazard : hazards) {
    const auto shows_in = [&](const std::string& line) {
      return std::ranges::any_of(hazard.signatures,
                                 [&](auto& glob) { return glob_matches("*" + glob + "*", line); });
    };
    if (std::ranges::any_of(lines, shows_in)) {
      notes.push_back(formatted("{} [{}]\n  fix: {}", hazard.why, hazard.id, hazard.fix));
    }
  }
  return notes;
}

} // namespace flagman
