#include "planning/policy/hazard.hpp"

#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

constexpr std::string_view k_case_keys =
    "severity why fix input when unless agree signatures except";

struct NamedAgreement {
  std::string_view name;
  Agreement::Kind kind;
};

constexpr auto k_named_agreements = std::to_array<NamedAgreement>({
    {"arch", Agreement::Kind::architecture},
    {"standard", Agreement::Kind::standard},
    {"rdc", Agreement::Kind::rdc},
    {"openmp-runtime", Agreement::Kind::openmp_runtime},
    {"real-size", Agreement::Kind::option},
    {"integer-size", Agreement::Kind::option},
});

Agreement read_agreement(TableReader& reader, const Node& node) {
  Agreement agreement;
  reader.table(node, "on default by_language", "on", [&](const Node& entry) {
    if (entry.key == "by_language") {
      agreement.by_language = reader.boolean(entry);
    }
    reader.string_into(entry, {{"on", &agreement.on}, {"default", &agreement.fallback}});
  });
  const auto* named = std::ranges::find(k_named_agreements, agreement.on, &NamedAgreement::name);
  if (named != k_named_agreements.end()) {
    agreement.kind = named->kind;
  } else if (agreement.on.starts_with("-D")) {
    agreement.kind = Agreement::Kind::macro;
  } else if (agreement.on.size() < 2 || !agreement.on.starts_with('-')) {
    reader.complain(node, R"("on" takes arch, standard, rdc, openmp-runtime, real-size, )"
                          "integer-size, a macro such as -DNAME, or another option");
  }
  return agreement;
}

std::vector<Signature> read_signatures(TableReader& reader, const Node& node) {
  std::vector<Signature> signatures;
  for (const std::string& glob : reader.strings(node)) {
    signatures.emplace_back(glob);
  }
  return signatures;
}

void read_entry(TableReader& reader, const Node& entry, Symptom& symptom) {
  if (entry.key == "severity") {
    symptom.severity = reader.choice(entry, "error warning note");
  } else if (entry.key == "input") {
    symptom.input = reader.choice(entry, "command log kokkos cache program");
  } else if (entry.key == "when") {
    symptom.guard.when = read_clauses(reader, entry, KeysOf::hazard);
  } else if (entry.key == "unless") {
    symptom.guard.unless = read_clauses(reader, entry, KeysOf::hazard);
  } else if (entry.key == "signatures") {
    symptom.signatures = read_signatures(reader, entry);
  } else if (entry.key == "except") {
    symptom.except = read_signatures(reader, entry);
  } else if (entry.key == "agree") {
    symptom.agreement = read_agreement(reader, entry);
  } else {
    reader.string_into(entry, {{"why", &symptom.why}, {"fix", &symptom.fix}});
  }
}

} // namespace

Signature::Signature(const std::string& glob)
    : m_glob("*" + glob + "*"), m_start(glob.substr(0, glob.find_first_of(k_glob_characters))) {}

bool Signature::occurs_in(std::string_view line) const {
  const size_t start = line.find(m_start);
  return start != std::string_view::npos && glob_matches(m_glob, line.substr(start));
}

bool Symptom::shows_in(std::string_view kind, const MatchContext& context) const {
  return input == kind && !agreement && !guard.when.empty() && guard.admits(context);
}

bool Symptom::reads_output_of(const MatchContext& context) const {
  return !signatures.empty() && (input != "log" || guard.admits(context));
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
                 if (entry.key == "case") {
                   cases = &entry;
                 }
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
