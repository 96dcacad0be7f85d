#include "inspecting/diagnose/first_cause.hpp"

#include "inspecting/diagnose/failed_steps.hpp"
#include "inspecting/diagnose/output_lines.hpp"
#include "inspecting/diagnose/spack_cures.hpp"
#include "inspecting/ingest/log_lines.hpp"
#include "state/spack_stage.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

using Weight = FailedStep::Weight;

// How far below a verdict its cause may be printed, as CMake does with a failed test compile.
constexpr size_t k_verdict_reach = 80;
// How far from a bare sign of failure an unknown error is still taken to belong to it.
constexpr size_t k_hint_reach = 60;
constexpr size_t k_lead_in = 3;
constexpr size_t k_max_continuation = 6;
constexpr size_t k_max_similar = 5;
constexpr size_t k_max_quoted = 1000;
// Of each weight. A broken header can fail thousands.
constexpr size_t k_max_steps = 200;

enum class Strength : uint8_t { sign, named_sign, summary, verdict, cause };

Strength strength_of(const Reading& reading) {
  if (reading.role == LineRole::cause || reading.role == LineRole::error) {
    return Strength::cause;
  }
  // A program's own last words beat those of the launcher that reports its end.
  if (reading.role == LineRole::verdict) {
    const bool is_summary = !reading.is_named && reading.sighting->sign != nullptr;
    return is_summary ? Strength::summary : Strength::verdict;
  }
  return reading.is_named ? Strength::named_sign : Strength::sign;
}

bool is_near(const Sighting& a, const Sighting& b, size_t reach) {
  return std::max(a.position, b.position) - std::min(a.position, b.position) <= reach;
}

// Where nothing is known, the first line that calls itself an error beats "make: *** Error 1".
std::optional<Reading> best_hint(const Sighting& sign, const StepOutput& step) {
  std::optional<Reading> best;
  for (const Sighting* line : step.lines) {
    // All that a compiler has printed is about its command.
    if (step.command == nullptr && !is_near(*line, sign, k_hint_reach)) {
      continue;
    }
    std::optional<Reading> reading = read_sighting(*line, step);
    if (reading && reading->role == LineRole::hint &&
        (!best || strength_of(*reading) > strength_of(*best))) {
      best = std::move(reading);
    }
  }
  return best;
}

std::optional<Reading> choose(const StepOutput& step) {
  std::optional<Reading> best;
  for (const Sighting* line : step.lines) {
    const Strength to_beat = best ? strength_of(*best) : Strength::sign;
    if (to_beat == Strength::cause ||
        (to_beat >= Strength::summary && !is_near(*line, *best->sighting, k_verdict_reach))) {
      break;
    }
    std::optional<Reading> reading;
    if (line->role != LineRole::hint) {
      reading = read_sighting(*line, step);
    }
    // Of mere signs the first counts, since the others follow from it.
    if (reading && reading->role != LineRole::hint &&
        (!best || strength_of(*reading) > std::max(to_beat, Strength::named_sign))) {
      best = std::move(reading);
    }
  }
  if (best && strength_of(*best) == Strength::sign) {
    if (std::optional<Reading> hint = best_hint(*best->sighting, step)) {
      return hint;
    }
  }
  return best;
}

// The lines of a diagnosis, in the order of the log and each text once.
class Excerpt {
public:
  // False if it has that text already.
  bool add(const OutputLine& line) {
    std::string text = with_names_demangled(trim(without_tags(line.text)));
    if (text.size() > k_max_quoted) {
      text = masked(text).substr(0, k_max_quoted) + "...";
    }
    const auto is_same = [&](const auto& entry) { return entry.second == text; };
    if (text.empty() || std::ranges::any_of(m_lines, is_same)) {
      return false;
    }
    m_lines.emplace(line.number, std::move(text));
    return true;
  }

  Words lines() const {
    const auto texts = llvm::make_second_range(m_lines);
    return {texts.begin(), texts.end()};
  }

private:
  std::multimap<size_t, std::string> m_lines;
};

// What a build tool prints between messages.
bool starts_something_else(std::string_view text) {
  const std::string_view first_word = text.substr(0, text.find_first_of(" [:"));
  return text.starts_with('[') || contains(text, "% ") ||
         listed("make gmake ninja FAILED -- ==> collect2 Call", first_word);
}

// A message goes on up to the next error, or to the build tool's next line.
void add_whole_message(const Sighting& sighting, const Sightings& lines, Excerpt& excerpt) {
  if (!sighting.before.empty() && trim(sighting.before.back()->text).ends_with(':')) {
    excerpt.add(*sighting.before.back());
  }
  excerpt.add(sighting.line);

  const auto next_error = std::ranges::find_if(lines, [&](const Sighting* later) {
    return later->position > sighting.position && later->is_error();
  });
  const size_t end = next_error == lines.end() ? SIZE_MAX : (*next_error)->line.number;
  size_t added = 0;
  for (const auto& below : sighting.after) {
    const std::string_view text = trim(without_tags(below->text));
    const bool is_next_place = text.ends_with(':') && !contains(text, " ");
    if (added == k_max_continuation || below->number >= end || is_next_place ||
        starts_something_else(text)) {
      break;
    }
    added += static_cast<size_t>(excerpt.add(*below));
  }
}

// Other ranks and files with this cause, and other symbols that the same link lacks.
void add_similar(const Reading& first, const StepOutput& step, Diagnosis& diagnosis,
                 Excerpt& excerpt) {
  size_t quoted = 0;
  std::set<std::string> providers = {
      std::string(value_in(first.captures, "provider").value_or(""))};
  for (const Sighting* other : step.lines) {
    const auto is_same_kind = [&](const CatalogueEntry* entry) {
      return first.entry != nullptr && entry->kind == first.entry->kind;
    };
    const bool is_same_hazard =
        first.entry == nullptr && other->hazard.symptom == first.sighting->hazard.symptom;
    const bool is_similar = is_same_hazard || std::ranges::any_of(other->entries, is_same_kind);
    if (!is_similar || other == first.sighting) {
      continue;
    }
    if (quoted < k_max_similar && excerpt.add(other->line)) {
      ++quoted;
    }
    diagnosis.errors.push_back(error_line_of(*other));
    if (first.look != Look::symbol) {
      continue;
    }
    Reading further = read_sighting(*other, step, Guesses::left_out).value_or(Reading{});
    const std::string& provider = further.captures["provider"];
    if (!provider.empty() && providers.insert(provider).second &&
        further.advice.fix != first.advice.fix) {
      const std::string& option = further.captures["option"];
      diagnosis.further_fixes.push_back(formatted("The link also lacks {}{}.", provider,
                                                  option.empty() ? "" : ": add " + option));
    }
  }
}

std::optional<Diagnosis> diagnose(const StepOutput& step) {
  const std::optional<Reading> first = choose(step);
  if (!first) {
    return std::nullopt;
  }
  const Sighting& sighting = *first->sighting;
  Diagnosis diagnosis = {.advice = first->advice,
                         .role = first->role,
                         .look = first->look,
                         .captures = first->captures,
                         .is_hazard = first->entry == nullptr,
                         .errors = {error_line_of(sighting)},
                         .place = error_line_of(sighting).place()};
  if (step.command != nullptr) {
    diagnosis.command = step.command->as_run();
    diagnosis.directory = step.command->directory;
  }
  if (first->advice.likely) {
    const std::optional<Reading> plainer = read_sighting(sighting, step, Guesses::left_out);
    if (plainer && plainer->role == LineRole::cause) {
      diagnosis.plainer = plainer->advice;
    }
  }

  Excerpt excerpt;
  // A verdict says little by itself.
  if (strength_of(*first) != Strength::cause) {
    size_t quoted = 0;
    for (const Sighting* line : step.lines) {
      // A program's ordinary output may well speak of errors before it crashes.
      const bool is_chatter = line->role == LineRole::hint && first->role == LineRole::verdict &&
                              sighting.sign == nullptr;
      if (!is_chatter && quoted < k_max_similar && is_near(*line, sighting, k_hint_reach)) {
        quoted += static_cast<size_t>(excerpt.add(line->line));
      }
    }
    for (const auto& above : llvm::ArrayRef(sighting.before).take_back(k_lead_in)) {
      if (!above->is_harmless) {
        excerpt.add(*above);
      }
    }
  }
  add_whole_message(sighting, step.lines, excerpt);
  for (const auto& line : first->supporting) {
    excerpt.add(*line);
  }
  if (first->role == LineRole::cause) {
    add_similar(*first, step, diagnosis, excerpt);
  }
  diagnosis.output = excerpt.lines();
  return diagnosis;
}

bool is_bare_sign(const Diagnosis& diagnosis) {
  return diagnosis.role == LineRole::follower || diagnosis.role == LineRole::ignored;
}

// The first is the one to blame.
std::vector<Diagnosis> weighed_causes(const Scanner& scanner, size_t since) {
  std::map<Weight, std::vector<Diagnosis>> found;
  bool ends_in_ignored_error = false;
  for (const FailedStep& step : failed_steps_in(scanner, since)) {
    std::optional<Diagnosis> diagnosis;
    if (found[step.weight].size() < k_max_steps) {
      diagnosis = diagnose({scanner, step.lines, step.command});
    }
    if (!diagnosis || (step.weight == Weight::ignored && is_bare_sign(*diagnosis))) {
      continue;
    }
    ends_in_ignored_error = step.weight == Weight::ignored && diagnosis->role <= LineRole::error &&
                            step.lines.back()->step == scanner.steps();
    diagnosis->doing = doing_of(step);
    found[step.weight].push_back(std::move(*diagnosis));
  }
  std::vector<Diagnosis> causes = std::move(found[Weight::fatal]);
  std::ranges::sort(causes, {}, [](const Diagnosis& cause) {
    return std::pair(is_bare_sign(cause), cause.errors.front().number);
  });
  const bool is_explained = !causes.empty() && !causes.front().may_follow_from_another();
  const bool is_bare = causes.empty()
                           ? ends_in_ignored_error
                           : is_bare_sign(causes.front()) && causes.front().doing.empty();

  // Of ignored failures, the last link is the program's, and the others may be of optional tools.
  std::vector<Diagnosis>& ignored = found[Weight::ignored];
  if (is_bare && !ignored.empty()) {
    const auto link =
        std::find_if(ignored.rbegin(), ignored.rend(), std::mem_fn(&Diagnosis::is_about_a_link));
    causes.insert(causes.begin(), link == ignored.rend() ? ignored.front() : *link);
  }
  // A tool that could not even start may well be why a later step lacks a file.
  const auto unstarted = std::ranges::find_if(
      ignored, [](const Diagnosis& cause) { return cause.advice.id == "program-missing"; });
  if (!is_bare && !causes.empty() && unstarted != ignored.end()) {
    const bool lacks_file = !is_explained || causes.front().look == Look::header;
    causes.insert(lacks_file ? causes.begin() : causes.end(), *unstarted);
  }
  const std::vector<Diagnosis>& compiles = found[Weight::compile];
  causes.insert(is_explained ? causes.end() : causes.begin(), compiles.begin(), compiles.end());
  return causes;
}

// The last line of a recorded command's output, in words that a signature knows.
std::string ending_of(const Record& record) {
  const std::string_view program = file_name(record.as_run().front());
  if (record.signal != 0) {
    return formatted("{} terminated with signal {}", program, record.signal);
  }
  return formatted("{} returned {} exit status", program, record.exit_status);
}

} // namespace

std::vector<Diagnosis> causes_in(const Scanner& scanner) {
  std::vector<Diagnosis> all = weighed_causes(scanner, scanner.restart());
  if (all.empty() && scanner.restart() > 0 && !scanner.ends_with_success()) {
    all = weighed_causes(scanner, 0);
  }
  std::vector<Diagnosis> causes;
  for (Diagnosis& next : all) {
    const auto same = std::ranges::find_if(causes, [&](const Diagnosis& earlier) {
      return earlier.advice.id == next.advice.id && earlier.advice.why == next.advice.why;
    });
    if (same != causes.end() && !is_bare_sign(next) && next.advice.id != k_unknown_cause) {
      append(same->errors, next.errors);
    } else if (causes.empty() || !next.may_follow_from_another()) {
      next.order = causes.size();
      causes.push_back(std::move(next));
    }
  }
  return causes;
}

Conclusion conclusion_of(const Scanner& scanner) {
  Conclusion conclusion = {.ending = scanner.ends_with_success() ? Ending::well : Ending::unknown,
                           .last_lines = scanner.last_lines(),
                           .named_logs = scanner.named_logs()};
  for (const Sighting& sighting : scanner.sightings()) {
    if (sighting.is_error()) {
      conclusion.passed_over = formatted("line {}: {}", sighting.line.number,
                                         masked(sighting.plain).substr(0, k_max_quoted));
    }
  }
  return conclusion;
}

std::optional<Diagnosis> diagnose_command(const Record& record, const Catalogue& catalogue,
                                          HazardFinder find_hazard) {
  const std::string_view spec = value_in(record.environment, k_spack_spec_variable).value_or("");
  Scanner scanner(catalogue,
                  spec.empty() ? spack_package_in(record.directory) : package_of_spec(spec));
  scanner.take_command(record);
  size_t number = 0;
  for (const std::string& line : split(without_colours(record.diagnostics), "\r\n")) {
    scanner.take(line, ++number, find_hazard(line));
  }
  scanner.take(ending_of(record), ++number);

  const auto lines = llvm::make_pointer_range(scanner.sightings());
  std::optional<Diagnosis> diagnosis = diagnose({scanner, {lines.begin(), lines.end()}, &record});
  if (diagnosis) {
    diagnosis->doing =
        record.output.empty() ? "compiling " + record.main_file() : "making " + record.output;
  }
  return diagnosis;
}

} // namespace flagman
