#include "inspecting/diagnose/cases.hpp"

#include "inspecting/diagnose/output_lines.hpp"
#include "inspecting/ingest/log_lines.hpp"
#include "support/paths.hpp"
#include "support/secrets.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Of a capture in a sentence. The quoted output has the rest.
constexpr size_t k_max_shown = 200;

// How many lines one message of a tool is taken to have.
constexpr size_t k_message_lines = 5;

using Lines = std::vector<const OutputLine*>;

// The line itself, and then up to `count` lines below it.
Lines lines_below(const Sighting& sighting, size_t count) {
  Lines lines = {&sighting.line};
  for (const OutputLine& line : sighting.after) {
    if (!line.is_source && lines.size() <= count) {
      lines.push_back(&line);
    }
  }
  return lines;
}

Lines lines_around(const Sighting& sighting) {
  Lines lines = lines_below(sighting, sighting.after.size());
  for (const OutputLine& line : llvm::reverse(sighting.before)) {
    if (!line.is_source) {
      lines.push_back(&line);
    }
  }
  return lines;
}

// Finds the first of `lines` that has one of `patterns`, and adds it and its captures to `reading`.
bool take_match(const std::vector<Regex>& patterns, const Lines& lines, Reading& reading) {
  std::string plain;
  for (const OutputLine* line : lines) {
    for (const Regex& pattern : patterns) {
      normalize(without_tags(line->text), plain);
      if (pattern.occurs_in(plain)) {
        reading.captures.merge(pattern.captures_in(plain).value_or(Variables{}));
        reading.supporting.push_back(*line);
        return true;
      }
    }
  }
  return false;
}

bool are_equal(const Words& names, Variables captures) {
  return std::ranges::all_of(
      names, [&](const std::string& name) { return captures[name] == captures[names.front()]; });
}

bool passes(const std::vector<NamedRegex>& tests, const Variables& captures) {
  return std::ranges::all_of(tests, [&](const NamedRegex& test) {
    const auto capture = captures.find(test.name);
    return capture != captures.end() && test.regex.occurs_in(capture->second);
  });
}

// Whether two or more different lines have the entry's signature, and all of them pass.
bool all_pass(const std::vector<NamedRegex>& tests, const CatalogueEntry& entry,
              const Scanner& scanner) {
  std::set<Variables> seen;
  for (const Sighting& other : scanner.sightings()) {
    if (has(other.entries, &entry)) {
      const Variables captures = entry.regex->captures_in(other.plain).value_or(Variables{});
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
    const auto capture = captures.find(lookup.of);
    if (capture == captures.end()) {
      continue;
    }
    const auto row = std::ranges::find_if(lookup.rows, [&](const NamedRegex& candidate) {
      return candidate.regex.occurs_in(capture->second);
    });
    if (row != lookup.rows.end()) {
      captures.emplace(lookup.name, row->name);
    }
  }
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
  return Advice{.id = kind.id,
                .why = std::move(*why),
                .fix = std::move(*fix),
                .link = kind.link,
                .rule = filled_in(chosen.rule, in_toml).value_or(""),
                .likely = chosen.likely};
}

std::optional<Reading> try_case(const FailureCase& chosen, Reading reading,
                                const Scanner& scanner) {
  const Sighting& sighting = *reading.sighting;
  const auto occurs = [&](const Regex& regex) { return regex.occurs_in(sighting.plain); };
  if (std::ranges::any_of(chosen.except, occurs) || !passes(chosen.where, reading.captures) ||
      (!chosen.mentions.empty() && !scanner.has_mention_of(chosen)) ||
      (!chosen.every.empty() && !all_pass(chosen.every, *reading.entry, scanner))) {
    return std::nullopt;
  }
  const Lines around = lines_around(sighting);
  const Lines message = lines_below(sighting, k_message_lines);
  if (take_match(chosen.unless_near, around, reading) ||
      (!chosen.below.empty() && !take_match(chosen.below, message, reading)) ||
      (!chosen.near.empty() && !take_match(chosen.near, around, reading)) ||
      !are_equal(chosen.same, reading.captures)) {
    return std::nullopt;
  }
  add_lookups(*reading.entry->kind, reading.captures);
  std::optional<Advice> advice = advice_of(*reading.entry->kind, chosen, reading.captures);
  if (!advice) {
    return std::nullopt;
  }
  reading.advice = std::move(*advice);
  reading.role = chosen.role;
  reading.look = chosen.look;
  return reading;
}

} // namespace

std::optional<Reading> read_sighting(const Sighting& sighting, const Scanner& scanner,
                                     std::string_view source, Guesses guesses) {
  if (const auto [hazard, symptom] = sighting.hazard; hazard != nullptr) {
    return Reading{.sighting = &sighting,
                   .advice = {hazard->id, symptom->why, symptom->fix, hazard->link},
                   .role = LineRole::cause};
  }
  const std::string compiled = source.empty() ? error_line_of(sighting).file : std::string(source);
  for (const CatalogueEntry* entry : sighting.entries) {
    Reading start = {.sighting = &sighting, .entry = entry};
    start.captures = entry->regex->captures_in(sighting.plain).value_or(Variables{});
    if (!compiled.empty()) {
      start.captures.emplace("source", file_name(compiled));
    }
    const bool is_shared = entry->owner == &entry->kind->own();
    for (const FailureCase& candidate : entry->kind->cases) {
      const bool has_signature =
          &candidate == entry->owner || (is_shared && candidate.signatures.empty());
      if (!has_signature || (candidate.likely && guesses == Guesses::left_out)) {
        continue;
      }
      if (std::optional<Reading> reading = try_case(candidate, start, scanner)) {
        return reading;
      }
    }
  }
  return std::nullopt;
}

ErrorLine error_line_of(const Sighting& sighting) {
  const std::string_view text = trim(without_tags(sighting.line.text));
  std::optional<SourceLine> place = place_in_message(text);
  if (!place && (text.starts_with("Error: ") || text.starts_with("Fatal Error: "))) {
    for (const OutputLine& above : sighting.before) {
      if (const std::string_view heading = trim(without_tags(above.text));
          heading.ends_with(':') && !contains(heading, " ") && place_in_message(heading)) {
        place = place_in_message(heading);
      }
    }
  }
  const SourceLine found = place.value_or(SourceLine{});
  return {std::string(text), sighting.line.number, found.file, found.line};
}

} // namespace flagman
