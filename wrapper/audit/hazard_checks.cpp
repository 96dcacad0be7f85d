#include "audit/hazard_checks.hpp"

#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_max_evidence = 400;

// The macros that `glob` covers, with their values.
Variables macros_matching(const Command& command, std::string_view glob) {
  Variables macros;
  for (const Argument& argument : command.arguments) {
    const bool defines = argument.meaning() == Meaning::define;
    if ((defines || argument.meaning() == Meaning::undefine) &&
        glob_matches(glob, macro_name(argument.value))) {
      const std::string name(macro_name(argument.value));
      macros.erase(name);
      if (defines) {
        macros[name] =
            contains(argument.value, "=") ? llvm::StringRef(argument.value).split('=').second : "1";
      }
    }
  }
  return macros;
}

// Names with their values. An empty value is none.
Variables values_for(const Agreement& agreement, const Command& command) {
  if (agreement.on == "arch") {
    Words targets = gpu_targets(command);
    std::ranges::sort(targets);
    return {{"architecture", join(targets, " ")}};
  }
  if (agreement.on == "standard") {
    return {{"standard", iso_standard(command.value_of(Meaning::standard))}};
  }
  if (agreement.on == "rdc") {
    return {{"relocatable device code", is_relocatable(command) ? "on" : "off"}};
  }
  const std::string glob = agreement.on.substr(2);
  Variables macros = macros_matching(command, glob);
  if (!contains_any(glob, "*?[")) {
    macros.try_emplace(glob);
  }
  return macros;
}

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

HazardChecks::HazardChecks(std::vector<Hazard> hazards, const Machine& machine, AuditFacts& facts,
                           Findings& findings)
    : m_hazards(std::move(hazards)), m_machine(machine), m_facts(facts), m_findings(findings) {
  listen_for(subject_without_command({}));
}

std::optional<Finding> HazardChecks::finding_named(std::string_view id) const {
  const auto hazard = std::ranges::find(m_hazards, id, &Hazard::id);
  return hazard == m_hazards.end() ? std::nullopt
                                   : std::optional(finding_for(*hazard, hazard->symptoms.front()));
}

Subject HazardChecks::subject_without_command(Evidence evidence) const {
  Subject subject(m_no_command, m_no_shape, nullptr, "/", m_machine, m_facts);
  subject.evidence = std::move(evidence);
  return subject;
}

void HazardChecks::listen_for(const Subject& subject) {
  for (const Hazard& hazard : m_hazards) {
    for (const Symptom& symptom : hazard.symptoms) {
      if (!m_listening.contains(&symptom) && symptom.reads_output_of(subject)) {
        m_listening[&symptom] = &hazard;
      }
    }
  }
}

void HazardChecks::check_command(const Subject& subject, std::vector<Hit>& hits,
                                 std::vector<Trait>& traits) {
  listen_for(subject);
  if (subject.kokkos() != nullptr) {
    check_kokkos(*subject.kokkos());
  }
  for (const Hazard& hazard : m_hazards) {
    for (const Symptom& symptom : hazard.symptoms) {
      if (symptom.shows_in("command", subject)) {
        hits.push_back(
            {m_findings.index_of(finding_for(hazard, symptom)), symptom.guard.evidence(subject)});
      } else if (symptom.agreement && symptom.guard.admits(subject)) {
        for (const auto& [name, value] : values_for(*symptom.agreement, subject.command)) {
          if (!value.empty() || !symptom.agreement->fallback.empty()) {
            traits.push_back(
                {&hazard, &symptom, name, value.empty() ? symptom.agreement->fallback : value});
          }
        }
      }
    }
  }
}

void HazardChecks::check_line(std::string_view text, const Location& where) {
  for (const auto& [symptom, hazard] : m_listening) {
    if (symptom->shows_in_line(text)) {
      Location location = where;
      if (const std::optional<Location> place = place_in_diagnostic(text)) {
        location = *place;
        location.seen_in = where.line > 0 ? formatted("{}:{}", where.file, where.line) : "";
      }
      location.evidence = trim(text).substr(0, k_max_evidence);
      m_findings.add(finding_for(*hazard, *symptom), std::move(location));
    }
  }
}

void HazardChecks::check(std::string_view kind, const Subject& subject, const std::string& file) {
  for (const Hazard& hazard : m_hazards) {
    for (const Symptom& symptom : hazard.symptoms) {
      if (symptom.shows_in(kind, subject)) {
        m_findings.add(finding_for(hazard, symptom), {file, 0, symptom.guard.evidence(subject)});
      }
    }
  }
}

void HazardChecks::check_kokkos(const Kokkos& kokkos) {
  const std::string header = absolute_path("", kokkos.header);
  if (m_kokkos.try_emplace(header, kokkos).second) {
    check("kokkos", subject_without_command({.kokkos = &kokkos}), header);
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
      } else if (const auto kokkos = library.name.starts_with("libkokkoscore.")
                                         ? Kokkos::under(parent_path(parent_path(library.path)))
                                         : std::nullopt) {
        check_kokkos(*kokkos);
      }
    }
    check("program", subject_without_command({.program = input.path, .libraries = libraries}),
          input.name);
  }
  if (const std::optional<Kokkos> kokkos = input.kokkos()) {
    check_kokkos(*kokkos);
  }
  if (const std::string cache = input.cmake_cache(); !cache.empty()) {
    const Kokkos* kokkos = m_kokkos.empty() ? nullptr : &m_kokkos.begin()->second;
    check("cache", subject_without_command({.kokkos = kokkos, .cmake_cache = cache}),
          input.cmake_root.empty() ? input.name : input.cmake_root + "/CMakeCache.txt");
  }
  return success();
}

} // namespace flagman
