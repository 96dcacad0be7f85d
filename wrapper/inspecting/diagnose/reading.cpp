#include "inspecting/diagnose/reading.hpp"

#include "inspecting/diagnose/output_lines.hpp"
#include "inspecting/diagnose/spack_cures.hpp"
#include "inspecting/ingest/log_lines.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Of a capture in a sentence. The quoted output has the rest.
constexpr size_t k_max_shown = 200;
// How many lines one message of a tool is taken to have.
constexpr size_t k_message_lines = 5;

// The line itself, and then up to `count` lines below it.
Lines lines_below(const Sighting& sighting, size_t count) {
  Lines lines = {std::make_shared<OutputLine>(sighting.line)};
  append(lines, std::span(sighting.after).first(std::min(count, sighting.after.size())));
  return lines;
}

Lines lines_around(const Sighting& sighting) {
  Lines lines = lines_below(sighting, sighting.after.size());
  append(lines, llvm::reverse(sighting.before));
  return lines;
}

bool take_captures(const std::vector<Regex>& patterns, std::string_view text, Reading& reading) {
  const auto found =
      std::ranges::find_if(patterns, [&](const Regex& regex) { return regex.occurs_in(text); });
  if (found != patterns.end()) {
    reading.captures.merge(found->captures_in(text).value_or(Variables{}));
  }
  return found != patterns.end();
}

// Finds the first of `lines` that has one of `patterns`, and adds it and its captures to `reading`.
bool take_match(const std::vector<Regex>& patterns, const Lines& lines, Reading& reading) {
  std::string plain;
  for (const auto& line : lines) {
    normalize(without_tags(line->text), plain);
    if (take_captures(patterns, plain, reading)) {
      reading.supporting.push_back(line);
      return true;
    }
  }
  return false;
}

bool are_equal(const Words& names, Variables captures) {
  return std::ranges::all_of(
      names, [&](const std::string& name) { return captures[name] == captures[names.front()]; });
}

bool ascend(const Words& names, Variables captures) {
  return std::ranges::is_sorted(names, [&](const std::string& a, const std::string& b) {
    return llvm::StringRef(captures[a]).compare_numeric(captures[b]) < 0;
  });
}

bool passes(const std::vector<NamedRegex>& tests, const Variables& captures) {
  return std::ranges::all_of(tests, [&](const NamedRegex& test) {
    const auto capture = captures.find(test.name);
    return capture != captures.end() && test.regex.occurs_in(capture->second);
  });
}

// Whether two or more different lines have the entry's signature, and all of them pass.
bool all_pass(const std::vector<NamedRegex>& tests, const CatalogueEntry& entry,
              const Sightings& lines) {
  std::set<Variables> seen;
  for (const Sighting* other : lines) {
    if (has(other->entries, &entry)) {
      const Variables captures = entry.regex->captures_in(other->plain).value_or(Variables{});
      if (!passes(tests, captures)) {
        return false;
      }
      seen.insert(captures);
    }
  }
  return seen.size() >= 2;
}

void add_lookups(const FailureKind& kind, Variables& captures) {
  for (const Lookup& lookup : kind.lookups) {
    const std::optional<std::string_view> capture = value_in(captures, lookup.of);
    const auto row = std::ranges::find_if(lookup.rows, [&](const NamedRegex& candidate) {
      return capture && candidate.regex.occurs_in(*capture);
    });
    if (row != lookup.rows.end()) {
      captures.emplace(lookup.name, row->name);
    }
  }
}

// Those that get all their captures. A capture stays one word, whatever it holds.
std::vector<Candidates> candidates_with(const std::vector<Candidates>& all, Variables captures) {
  for (auto& [name, value] : captures) {
    value = shell_quote(value);
  }
  std::vector<Candidates> filled;
  for (const auto& [language, texts] : all) {
    for (const std::string& text : texts) {
      if (std::optional<std::string> options = filled_in(text, captures)) {
        filled.push_back({language, {std::move(*options)}});
      }
    }
  }
  return filled;
}

std::optional<Advice> advice_of(const FailureKind& kind, const FailureCase& chosen,
                                const Variables& captures) {
  Variables in_prose;
  Variables in_toml;
  for (const auto& [name, value] : captures) {
    std::string shown = with_names_demangled(value);
    const bool is_from_log = std::ranges::count(kind.lookups, name, &Lookup::name) == 0;
    if (is_from_log && shown.size() > k_max_shown) {
      shown = masked(shown).substr(0, k_max_shown) + "...";
    }
    in_prose.emplace(name, std::move(shown));
    in_toml.emplace(name, backslash_before("\\\"", value));
  }
  std::optional<std::string> why = filled_in(chosen.why, in_prose);
  std::optional<std::string> fix = filled_in(chosen.fix, in_prose);
  if (!why || !fix) {
    return std::nullopt;
  }
  for (const std::string& text : chosen.spack) {
    if (auto cure = filled_in(text, in_prose); cure && captures.contains(k_spack_package)) {
      fix = std::move(cure);
      break;
    }
  }
  Advice advice = {.id = kind.id,
                   .why = std::move(*why),
                   .fix = std::move(*fix),
                   .link = kind.link,
                   .rule = for_its_package(filled_in(chosen.rule, in_toml).value_or(""), captures),
                   .likely = chosen.likely};
  if (&chosen != &kind.own()) {
    advice.tries = candidates_with(chosen.tries, captures);
    advice.tries_compiling = candidates_with(chosen.tries_compiling, captures);
  }
  advice.particular = advice.tries.size();
  append(advice.tries, candidates_with(kind.own().tries, captures));
  append(advice.tries_compiling, candidates_with(kind.own().tries_compiling, captures));
  return advice;
}

bool applies(const FailureCase& chosen, Reading& reading, const StepOutput& step) {
  const Sighting& sighting = *reading.sighting;
  const auto occurs = [&](const Regex& regex) { return regex.occurs_in(sighting.plain); };
  if (std::ranges::any_of(chosen.except, occurs) || !passes(chosen.where, reading.captures) ||
      (chosen.is_last && !sighting.after.empty()) ||
      (!chosen.mentions.empty() && !step.scanner.has_mention_of(chosen)) ||
      (!chosen.every.empty() && !all_pass(chosen.every, *reading.entry, step.lines))) {
    return false;
  }
  if (!chosen.command.empty() &&
      (step.command == nullptr ||
       !take_captures(chosen.command, join(step.command->as_run(), " "), reading))) {
    return false;
  }
  if ((!chosen.unless_near.empty() &&
       take_match(chosen.unless_near, lines_around(sighting), reading)) ||
      (!chosen.below.empty() &&
       !take_match(chosen.below, lines_below(sighting, k_message_lines), reading)) ||
      (!chosen.near.empty() && !take_match(chosen.near, lines_around(sighting), reading))) {
    return false;
  }
  add_lookups(*reading.entry->kind, reading.captures);
  return are_equal(chosen.same, reading.captures) && ascend(chosen.ascending, reading.captures);
}

std::optional<Reading> try_case(const FailureCase& chosen, Reading reading,
                                const StepOutput& step) {
  const FailureKind& kind = *reading.entry->kind;
  std::optional<Advice> advice;
  if (applies(chosen, reading, step)) {
    advice = advice_of(kind, chosen, reading.captures);
  }
  if (!advice) {
    return std::nullopt;
  }
  reading.advice = std::move(*advice);
  reading.role = chosen.role;
  reading.look = chosen.look;
  reading.is_named = kind.id != k_unknown_cause || chosen.why != kind.own().why;
  return reading;
}

// Whether a header is an installed library's: it lies in an include directory, in a tree that holds
// neither the source nor the build.
bool is_foreign_header(const std::string& file, const Record* command) {
  const size_t include = file.find("/include/");
  if (!file.starts_with('/') || include == std::string::npos || is_compiled_source(file)) {
    return false;
  }
  const std::string prefix = file.substr(0, include);
  if (command == nullptr || command->sources.empty()) {
    return any_glob_matches("/usr /usr/local /opt/* */opt/spack/*", prefix);
  }
  const std::string source = absolute_path(command->directory, command->sources.front());
  // A project may well keep its headers in a folder beside its sources.
  const std::string_view around = prefix.starts_with("/usr") ? prefix : parent_path(prefix);
  return prefix == "/usr" || (!lies_in(around, source) && !lies_in(around, command->directory));
}

} // namespace

// gfortran gives the place in a line of its own further up, and so does Python.
ErrorLine error_line_of(const Sighting& sighting) {
  const std::string_view text = trim(without_tags(sighting.line.text));
  std::optional<SourceLine> place = place_in_message(text);
  const bool is_gfortrans = text.starts_with("Error: ") || text.starts_with("Fatal Error: ");
  const bool is_pythons = any_glob_matches("*Error *Exception", text.substr(0, text.find(':')));
  for (const auto& above : llvm::reverse(sighting.before)) {
    const std::string_view heading = trim(without_tags(above->text));
    if (place || !(is_gfortrans || is_pythons)) {
      break;
    }
    if (is_gfortrans && heading.ends_with(':') && !contains(heading, " ")) {
      place = place_in_message(heading);
    } else if (!is_gfortrans && heading.starts_with("File \"")) {
      place = place_in_message(llvm::StringRef(heading).drop_front(5).split(", in ").first);
    }
  }
  const SourceLine found = place.value_or(SourceLine{});
  return {std::string(text), sighting.line.number, found.file, found.line};
}

std::optional<Reading> read_sighting(const Sighting& sighting, const StepOutput& step,
                                     Guesses guesses) {
  if (const auto [hazard, symptom] = sighting.hazard; hazard != nullptr) {
    return Reading{.sighting = &sighting,
                   .advice = {hazard->id, symptom->why, symptom->fix, hazard->link},
                   .role = LineRole::cause,
                   .is_named = true};
  }
  const std::string file = error_line_of(sighting).file;
  const bool has_one_source = step.command != nullptr && step.command->sources.size() == 1;
  const std::string compiled = has_one_source ? step.command->sources.front() : file;
  Variables known;
  if (!compiled.empty()) {
    known.emplace("source", file_name(compiled));
  }
  if (is_foreign_header(file, step.command)) {
    known.emplace("foreign_header", file);
  }
  add_spack_captures(sighting.spack_package, compiled, known);

  for (const CatalogueEntry* entry : sighting.entries) {
    Reading start = {.sighting = &sighting, .entry = entry};
    start.captures = entry->regex->captures_in(sighting.plain).value_or(Variables{});
    start.captures.insert(known.begin(), known.end());
    const bool is_shared = entry->owner == &entry->kind->own();
    for (const FailureCase& candidate : entry->kind->cases) {
      const bool has_signature =
          &candidate == entry->owner || (is_shared && candidate.signatures.empty());
      if (!has_signature || (candidate.likely && guesses == Guesses::left_out)) {
        continue;
      }
      if (std::optional<Reading> reading = try_case(candidate, start, step)) {
        return reading;
      }
    }
  }
  return std::nullopt;
}

} // namespace flagman
