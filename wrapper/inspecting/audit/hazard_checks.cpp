#include "inspecting/audit/hazard_checks.hpp"

#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_max_evidence = size_t{16} << 10;

// nvcc writes "FILE(LINE): error", and GCC "FILE:LINE:COLUMN: error".
std::optional<Location> place_in_diagnostic(std::string_view text) {
  const llvm::StringRef place = llvm::StringRef(text).trim().split(": ").first;
  const auto [file, rest] =
      std::string_view(place).ends_with(')') ? place.drop_back().rsplit('(') : place.split(':');
  size_t line = 0;
  if (extension(file).empty() || !llvm::to_integer(rest.split(':').first, line, 10)) {
    return std::nullopt;
  }
  return Location{file.str(), line};
}

} // namespace

Finding finding_for(const Hazard& hazard, const Symptom& symptom) {
  return {hazard.id, symptom.severity, symptom.why, symptom.fix, hazard.link};
}

MatchContext context_without_command(const Machine& machine, Facts& facts, Evidence evidence) {
  static const Command no_command;
  static const CommandSummary no_summary;
  MatchContext context(no_command, no_summary, nullptr, "/", machine, facts);
  context.evidence = std::move(evidence);
  return context;
}

HazardChecks::HazardChecks(std::vector<Hazard> hazards, const Machine& machine, PastFacts& facts,
                           Findings& findings)
    : m_hazards(std::move(hazards)), m_machine(machine), m_facts(facts), m_findings(findings) {
  listen_for(context_without_command(machine, facts));
}

std::optional<Finding> HazardChecks::finding_named(std::string_view id) const {
  const auto hazard = std::ranges::find(m_hazards, id, &Hazard::id);
  if (hazard == m_hazards.end()) {
    return std::nullopt;
  }
  return finding_for(*hazard, hazard->symptoms.front());
}

void HazardChecks::report(std::string_view id, Location location) {
  if (const std::optional<Finding> finding = finding_named(id)) {
    m_findings.add(*finding, std::move(location));
  }
}

void HazardChecks::listen_for(const MatchContext& context) {
  for (const Hazard& hazard : m_hazards) {
    for (const Symptom& symptom : hazard.symptoms) {
      if (!m_listening.contains(&symptom) && symptom.reads_output_of(context)) {
        m_listening[&symptom] = &hazard;
      }
    }
  }
}

void HazardChecks::check_command(const MatchContext& context, std::vector<CommandFinding>& findings,
                                 std::vector<Trait>& traits) {
  listen_for(context);
  if (context.kokkos() != nullptr) {
    check_kokkos(*context.kokkos());
  }
  for (const Hazard& hazard : m_hazards) {
    for (const Symptom& symptom : hazard.symptoms) {
      if (symptom.shows_in("command", context)) {
        const size_t index = m_findings.index_of(finding_for(hazard, symptom));
        findings.push_back({index, symptom.guard.evidence(context)});
      } else if (symptom.agreement && symptom.guard.admits(context)) {
        const Agreement& agreement = *symptom.agreement;
        const AgreementReader& reader = m_agreements.try_emplace(&symptom, agreement).first->second;
        for (const auto& [name, value] : reader.values_in(context)) {
          traits.push_back({&hazard, &symptom, &agreement, name, value});
        }
      }
    }
  }
}

HazardSign HazardChecks::check_line(std::string_view text, const Location& where) {
  HazardSign error;
  for (const auto& [symptom, hazard] : m_listening) {
    if (symptom->shows_in_line(text)) {
      Location location = where;
      if (const std::optional<Location> place = place_in_diagnostic(text)) {
        location = *place;
        location.seen_in = where.line > 0 ? formatted("{}:{}", where.file, where.line) : "";
      }
      location.evidence = masked(trim(text)).substr(0, k_max_evidence);
      m_findings.add(finding_for(*hazard, *symptom), std::move(location));
      if (symptom->severity == "error") {
        error = {hazard, symptom};
      }
    }
  }
  return error;
}

void HazardChecks::check(std::string_view kind, Evidence evidence, const std::string& file) {
  const MatchContext context = context_without_command(m_machine, m_facts, std::move(evidence));
  for (const Hazard& hazard : m_hazards) {
    for (const Symptom& symptom : hazard.symptoms) {
      if (symptom.shows_in(kind, context)) {
        m_findings.add(finding_for(hazard, symptom), {file, 0, symptom.guard.evidence(context)});
      }
    }
  }
}

void HazardChecks::check_kokkos(const Kokkos& kokkos) {
  const std::string header = absolute_path("", kokkos.header);
  if (m_kokkos.try_emplace(header, kokkos).second) {
    check("kokkos", {.kokkos = &kokkos}, header);
  }
}

Status HazardChecks::check_rest(const Input& input) {
  m_facts.turn_to_present();
  if (input.kind == Input::Kind::program) {
    const std::vector<LoadedLibrary> libraries = TRY(libraries_loaded_by(input.path));
    for (const LoadedLibrary& library : libraries) {
      if (library.path.empty()) {
        m_findings.unchecked.insert(
            formatted("{}, which {} needs, was not found, so what it loads was not seen",
                      library.name, library.needed_by));
      } else if (library.name.starts_with("libkokkoscore.")) {
        if (const auto kokkos = Kokkos::under(parent_path(parent_path(library.path)))) {
          check_kokkos(*kokkos);
        }
      }
    }
    check("program", {.program = input.path, .libraries = libraries}, input.name);
  }
  if (const std::optional<Kokkos> kokkos = input.kokkos()) {
    check_kokkos(*kokkos);
  }
  if (const std::string cache = input.cmake_cache(); !cache.empty()) {
    const Kokkos* kokkos = m_kokkos.empty() ? nullptr : &m_kokkos.begin()->second;
    check("cache", {.kokkos = kokkos, .cmake_cache = cache},
          input.cmake_root.empty() ? input.name : input.cmake_root + "/CMakeCache.txt");
  }
  return success();
}

} // namespace flagman
