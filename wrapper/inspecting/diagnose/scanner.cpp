#include "inspecting/diagnose/scanner.hpp"

#include "inspecting/diagnose/diagnosis.hpp"
#include "inspecting/diagnose/output_lines.hpp"
#include "inspecting/diagnose/spack_cures.hpp"
#include "inspecting/ingest/log_lines.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

// gfortran names the place ten lines above its message, and a backtrace runs far below a signal.
constexpr size_t k_lines_before = 15;
constexpr size_t k_lines_after = 30;
// Of one signature in one step. A thousand ranks add nothing to what the first of them said.
constexpr size_t k_max_alike = 40;
// Beyond this, those in the middle of the log go.
constexpr size_t k_max_sightings = 3000;
constexpr size_t k_max_line_size = 4000;
constexpr size_t k_recent_steps = 128;
constexpr size_t k_max_named_logs = 8;
constexpr size_t k_max_failed_targets = 1000;
// A script may well say a little more after its success.
constexpr size_t k_success_reach = 40;
constexpr size_t k_last_lines = 5;
constexpr size_t k_max_shown = 300;

uint64_t shape_of(std::string plain) {
  std::erase_if(plain, llvm::isDigit);
  return hash_of(plain);
}

std::string captured(const CatalogueEntry& entry, std::string_view plain, std::string_view name) {
  const Variables captures = entry.regex->captures_in(plain).value_or(Variables{});
  return std::string(value_in(captures, name).value_or(""));
}

} // namespace

Catalogue::Catalogue(std::vector<FailureKind> kinds) : m_kinds(std::move(kinds)) {
  for (const FailureKind& kind : m_kinds) {
    for (const FailureCase& owner : kind.cases) {
      for (const FailureSignature& signature : owner.signatures) {
        m_entries.push_back({&signature.regex, &kind, &owner});
      }
      for (const Regex& regex : owner.mentions) {
        m_entries.push_back({&regex, &kind, &owner, true});
      }
    }
  }
  std::ranges::sort(m_entries, {}, [](const CatalogueEntry& entry) {
    // Within one vector, addresses are in the order of the rule files.
    return std::tuple(entry.owner->role, entry.kind->general, entry.kind->id == k_unknown_cause,
                      entry.kind, entry.owner, entry.regex);
  });
}

std::vector<const CatalogueEntry*> Catalogue::occurring_in(std::string_view line) const {
  if (!m_set) {
    std::vector<const Regex*> all;
    std::ranges::transform(m_entries, std::back_inserter(all), &CatalogueEntry::regex);
    m_set.emplace(std::move(all));
  }
  std::vector<const CatalogueEntry*> found;
  for (const int index : m_set->occurring_in(line)) {
    found.push_back(&m_entries[static_cast<size_t>(index)]);
  }
  return found;
}

const FailureKind* Catalogue::find(std::string_view id) const {
  const auto found = std::ranges::find(m_kinds, id, &FailureKind::id);
  return found == m_kinds.end() ? nullptr : &*found;
}

void Scanner::take(std::string_view text, size_t number, HazardSign hazard) {
  if (trim(text).empty() || is_echoed_source(text)) {
    return;
  }
  follow_spack(text, m_spack_package);
  normalize(without_tags(text), m_plain);
  OutputLine line = {std::string(text.substr(0, k_max_line_size)), number, shape_of(m_plain)};
  std::vector<const CatalogueEntry*> entries = entries_fitting(m_plain);
  LineRole role = entries.empty() ? LineRole::unknown : entries.front()->owner->role;
  if (hazard.hazard != nullptr) {
    role = LineRole::cause;
  }
  line.is_harmless = role == LineRole::harmless;
  const bool says_little = line.is_harmless || role == LineRole::unknown || role == LineRole::hint;
  if (says_little && repeats(line)) {
    m_last_was_remembered = false;
    return;
  }
  if (role != LineRole::unknown && !line.is_harmless) {
    act_on({.line = line,
            .plain = m_plain,
            .role = role,
            .entries = std::move(entries),
            .hazard = hazard,
            .spack_package = m_spack_package});
  }
  remember(std::move(line));
}

void Scanner::take_command(const Record& command) {
  for (const std::string& word : command.as_run()) {
    if (!word.starts_with("-I") && !word.starts_with('/')) {
      entries_fitting(word); // it is no error, but may be what a case `mentions`
    }
  }
  // Ninja repeats the command below its FAILED.
  const bool is_repeat = !m_sightings.empty() && m_sightings.back().position + 1 == m_position &&
                         m_sightings.back().sign != nullptr &&
                         m_sightings.back().sign->owner->is_heading;
  if (is_repeat) {
    remember_step({command.output, command});
  } else {
    begin_step({command.output, command});
  }
}

void Scanner::finish() {
  if (m_open == LineRole::probe) {
    forget_from(m_open_since);
  }
}

bool Scanner::ends_with_success() const {
  return m_success && m_position - *m_success <= k_success_reach;
}

Words Scanner::last_lines() const {
  Words lines;
  const bool ends_in_command = !m_recent_steps.empty() && m_recent_steps.back()->command;
  const size_t since = ends_in_command ? m_position - m_step_position : m_position;
  if (ends_in_command && since < k_last_lines) {
    lines.push_back(shell_line(masked(m_recent_steps.back()->command.value_or(Record{}).asked)));
  }
  for (size_t left = std::min({since, k_last_lines, m_recent.size()}); left > 0; --left) {
    lines.push_back(masked(trim(m_recent[m_recent.size() - left]->text)));
  }
  for (std::string& line : lines) {
    line = line.size() > k_max_shown ? line.substr(0, k_max_shown) + "..." : line;
  }
  return lines;
}

std::vector<const CatalogueEntry*> Scanner::entries_fitting(std::string_view plain) {
  const auto occurs = [&](const Regex& regex) { return regex.occurs_in(plain); };
  std::vector<const CatalogueEntry*> fitting;
  for (const CatalogueEntry* entry : m_catalogue.occurring_in(plain)) {
    if (entry->is_mention) {
      m_mentioned.insert(entry->owner);
    } else if (std::ranges::none_of(entry->owner->except, occurs)) {
      fitting.push_back(entry);
    }
  }
  return fitting;
}

bool Scanner::is_echoed_source(std::string_view text) {
  if (m_is_in_dump && text.starts_with('|')) {
    return true;
  }
  m_is_in_dump = text.ends_with("failed program was:");
  const bool is_marker = is_marker_line(text);
  // Source without a gutter is known only by the marks below it.
  if (is_marker && m_last_was_remembered &&
      !place_in_message(without_tags(m_recent.back()->text))) {
    forget_from(--m_position);
    for (Sighting& earlier : llvm::reverse(m_sightings)) {
      if (earlier.after.empty() || earlier.after.back() != m_recent.back()) {
        break;
      }
      earlier.after.pop_back();
    }
    m_recent.pop_back();
  }
  if (is_marker || has_source_gutter(text)) {
    m_last_was_remembered = false;
    return true;
  }
  return false;
}

// A line that ends in a colon leads up to the next, as gfortran's places do.
bool Scanner::repeats(const OutputLine& line) const {
  const auto is_alike = [&](const auto& earlier) { return earlier->shape == line.shape; };
  const size_t in_this_step = std::min(m_position - m_step_position, m_recent.size());
  return !m_plain.ends_with(':') && !m_plain.ends_with(',') && !m_plain.starts_with("File \"") &&
         std::any_of(m_recent.end() - static_cast<ptrdiff_t>(in_this_step), m_recent.end(),
                     is_alike);
}

void Scanner::act_on(Sighting sighting) {
  const LineRole role = sighting.role;
  for (const CatalogueEntry* entry : sighting.entries) {
    if (entry->owner->role == LineRole::pointer && m_named_logs.size() < k_max_named_logs) {
      m_named_logs.push_back(captured(*entry, sighting.plain, "log"));
    }
    if (sighting.sign == nullptr &&
        (entry->owner->is_final || entry->owner->role == LineRole::ignored)) {
      sighting.sign = entry;
      sighting.target = captured(*entry, sighting.plain, "target");
    }
  }
  if (role == LineRole::probe || role == LineRole::step || role == LineRole::success) {
    if (role == LineRole::success && !m_has_failed) {
      forget_from(0);
    } else if (m_open != LineRole::unknown) {
      forget_from(m_open_since);
    }
    m_open = role == LineRole::success ? LineRole::unknown : role;
    m_open_since = m_position;
    begin_step({});
    m_success = role == LineRole::success ? std::optional(m_position) : std::nullopt;
  } else if (role == LineRole::progress) {
    begin_step({captured(*sighting.entries.front(), sighting.plain, "target")});
  } else if (role != LineRole::pointer) {
    keep(std::move(sighting));
  }
}

void Scanner::begin_step(LogStep step) {
  ++m_steps;
  m_step_position = m_position;
  step.position = m_position;
  m_last_was_remembered = false;
  m_success.reset();
  m_counts.clear();
  if (m_failed_targets.contains(step.subject)) {
    m_restart = m_steps;
    m_has_failed = false;
    m_failed_targets.clear();
  }
  remember_step(std::move(step));
}

void Scanner::remember_step(LogStep step) {
  if (m_recent_steps.size() == k_recent_steps) {
    m_recent_steps.pop_front();
  }
  m_recent_steps.push_back(std::make_shared<LogStep>(std::move(step)));
  m_shared_steps.reset();
}

void Scanner::keep(Sighting sighting) {
  m_success.reset();
  const void* kind = sighting.hazard.symptom;
  if (kind == nullptr) {
    kind = sighting.entries.front();
  }
  if (sighting.sign != nullptr) {
    m_counts.clear();
  } else if (sighting.role != LineRole::hint && ++m_counts[kind] > k_max_alike) {
    return;
  }
  if (sighting.sign != nullptr && sighting.role != LineRole::ignored) {
    // configure stops over the last check only if it speaks of something that it lacks.
    if (m_open == LineRole::probe && sighting.entries.front()->kind->id == "setup-refused") {
      forget_from(m_open_since);
    }
    m_open = LineRole::unknown;
    m_has_failed = true;
    // Directories share the names of their objects, unless CMake has named them.
    if (contains(sighting.target, "/") && m_failed_targets.size() < k_max_failed_targets) {
      m_failed_targets.insert(sighting.target);
    }
  }
  if (m_sightings.size() == k_max_sightings) {
    const size_t newest = m_sightings[k_max_sightings * 5 / 6].position;
    std::erase_if(m_sightings, [&](const Sighting& old) {
      return old.role == LineRole::hint && old.position < newest;
    });
    if (constexpr size_t third = k_max_sightings / 3; m_sightings.size() > 2 * third) {
      m_sightings.erase(m_sightings.begin() + third, m_sightings.end() - third);
    }
  }
  if (!m_shared_steps) {
    m_shared_steps = std::make_shared<RecentSteps>(m_recent_steps.begin(), m_recent_steps.end());
  }
  sighting.before.assign(m_recent.begin(), m_recent.end());
  sighting.position = m_position;
  sighting.step = m_steps;
  sighting.recent_steps = m_shared_steps;
  m_sightings.push_back(std::move(sighting));
}

void Scanner::remember(OutputLine line) {
  if (m_recent.size() == k_lines_before) {
    m_recent.pop_front();
  }
  m_recent.push_back(std::make_shared<OutputLine>(std::move(line)));
  for (Sighting& earlier : llvm::reverse(m_sightings)) {
    if (m_position - earlier.position > k_lines_after) {
      break;
    }
    if (earlier.position < m_position) {
      earlier.after.push_back(m_recent.back());
    }
  }
  ++m_position;
  m_last_was_remembered = true;
}

void Scanner::forget_from(size_t position) {
  while (!m_sightings.empty() && m_sightings.back().position >= position) {
    m_sightings.pop_back();
  }
}

} // namespace flagman
