#include "planning/policy/hazard.hpp"

#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

constexpr std::string_view k_severities = "error warning note";
constexpr std::string_view k_inputs = "command log kokkos cache program";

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
  const Fields fields = {{"on", &agreement.on},
                         {"default", &agreement.fallback},
                         {"by_language", &agreement.by_language}};
  reader.table(node, fields, "on");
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

// Those that a hazard and its cases share.
Fields fields_of(Symptom& symptom, TableReader& reader) {
  const auto signatures_into = [&](std::vector<Signature>& signatures) {
    return [&reader, &signatures](const Node& list) {
      const Words globs = reader.strings(list);
      signatures = std::vector<Signature>(globs.begin(), globs.end());
    };
  };
  return {{"severity", [&](const Node& n) { symptom.severity = reader.choice(n, k_severities); }},
          {"why", &symptom.why},
          {"fix", &symptom.fix},
          {"input", [&](const Node& n) { symptom.input = reader.choice(n, k_inputs); }},
          {"when", clauses_into(symptom.guard.when, reader, KeysOf::hazard)},
          {"unless", clauses_into(symptom.guard.unless, reader, KeysOf::hazard)},
          {"agree", [&](const Node& n) { symptom.agreement = read_agreement(reader, n); }},
          {"signatures", signatures_into(symptom.signatures)},
          {"except", signatures_into(symptom.except)}};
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
  Fields fields = {{"id", &hazard.id}, {"link", &hazard.link}, {"case", &cases}};
  append(fields, fields_of(own, reader));
  reader.table(node, fields, "id severity why fix");
  hazard.symptoms.push_back(own);
  if (cases != nullptr) {
    TableReader::each(*cases, [&](const Node& table) {
      Symptom& symptom = hazard.symptoms.emplace_back(Symptom{own.severity, own.why, own.fix});
      reader.table(table, fields_of(symptom, reader));
    });
  }
  return hazard;
}

} // namespace flagman
