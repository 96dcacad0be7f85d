#include "policy/hazard.hpp"

#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

constexpr std::string_view k_case_keys =
    "severity why fix input when unless agree signatures except";

Agreement read_agreement(TableReader& reader, const Node& node) {
  Agreement agreement;
  reader.table(node, "on default by_language", "on", [&](const Node& entry) {
    if (entry.key == "by_language") {
      agreement.by_language = reader.boolean(entry);
    }
    reader.string_into(entry, {{"on", &agreement.on}, {"default", &agreement.fallback}});
  });
  if (!listed("arch standard rdc", agreement.on) && !agreement.on.starts_with("-D")) {
    reader.complain(node, R"("on" takes arch, standard, rdc or a macro such as -DNAME)");
  }
  return agreement;
}

void read_entry(TableReader& reader, const Node& entry, Symptom& symptom) {
  if (entry.key == "severity") {
    symptom.severity = reader.choice(entry, "error warning note");
  } else if (entry.key == "input") {
    symptom.input = reader.choice(entry, "command log kokkos cache program");
  } else if (listed("when unless", entry.key)) {
    (entry.key == "when" ? symptom.guard.when : symptom.guard.unless) =
        read_clauses(reader, entry, KeysOf::hazard);
  } else if (listed("signatures except", entry.key)) {
    for (const std::string& glob : reader.strings(entry)) {
      (entry.key == "except" ? symptom.except : symptom.signatures).emplace_back(glob);
    }
  } else if (entry.key == "agree") {
    symptom.agreement = read_agreement(reader, entry);
  } else {
    reader.string_into(entry, {{"why", &symptom.why}, {"fix", &symptom.fix}});
  }
}

} // namespace

Signature::Signature(const std::string& glob)
    : m_glob("*" + glob + "*"), m_start(glob.substr(0, glob.find_first_of("*?[\\"))) {}

bool Signature::occurs_in(std::string_view line) const {
  const size_t start = line.find(m_start);
  return start != std::string_view::npos && glob_matches(m_glob, line.substr(start));
}

bool Symptom::shows_in(std::string_view kind, const Subject& subject) const {
  return input == kind && !agreement && !guard.when.empty() && guard.admits(subject);
}

bool Symptom::reads_output_of(const Subject& subject) const {
  return !signatures.empty() && (input != "log" || guard.admits(subject));
}

bool Symptom::shows_in_line(std::string_view line) const {
  const auto occurs = [&](const Signature& signature) { return signature.occurs_in(line); };
  return std::ranges::any_of(signatures, occurs) && std::ranges::none_of(except, occurs);
}

Hazard read_hazard(TableReader& reader, const Node& node) {
  Hazard hazard = {.origin = reader.origin(node)};
  Symptom own;
  const Node* cases = nullptr;
  reader.table(node, formatted("id link case {}", k_case_keys), "id severity why fix",
               [&](const Node& entry) {
                 cases = entry.key == "case" ? &entry : cases;
                 reader.string_into(entry, {{"id", &hazard.id}, {"link", &hazard.link}});
                 read_entry(reader, entry, own);
               });
  hazard.symptoms.push_back(own);
  if (cases != nullptr) {
    TableReader::each(*cases, [&](const Node& table) {
      Symptom& symptom = hazard.symptoms.emplace_back(Symptom{own.severity, own.why, own.fix});
      reader.table(table, k_case_keys, "",
                   [&](const Node& entry) { read_entry(reader, entry, symptom); });
    });
  }
  return hazard;
}

} // namespace flagman
