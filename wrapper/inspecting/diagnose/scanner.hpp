// Reads a tool's output line by line, and keeps the few lines that may tell why it failed.
//
// A log is a row of steps, each of which starts with a command or a line of progress. Healthy logs
// are full of errors: configure's probes fail on purpose, and so do some tests. The scanner forgets
// such lines once the run has gone on past them. It keeps a bounded number of lines, so a log of
// any size can be piped through it.
#pragma once

#include "planning/policy/failure.hpp"
#include "planning/policy/hazard.hpp"
#include "state/record.hpp"

#include <deque>
#include <set>

namespace flagman {

struct CatalogueEntry {
  const Regex* regex = nullptr;
  const FailureKind* kind = nullptr;
  const FailureCase* owner = nullptr; // the case that lists it
  bool is_mention = false;            // of `mentions`, not of `signatures`
};

// All known failures, with one automaton for their signatures. So a log takes time in step with its
// size, however many signatures there are.
class Catalogue {
public:
  explicit Catalogue(std::vector<FailureKind> kinds);
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;

  // The entries that occur in `line`, the most exact first.
  std::vector<const CatalogueEntry*> occurring_in(std::string_view line) const;
  // Null when no failure has that id.
  const FailureKind* find(std::string_view id) const;

private:
  std::vector<FailureKind> m_kinds;
  std::vector<CatalogueEntry> m_entries; // the most exact first
  mutable std::optional<RegexSet> m_set; // of the entries, made for the first line
};

// A hazard of severity "error" whose signature is in a line.
struct HazardSign {
  const Hazard* hazard = nullptr;
  const Symptom* symptom = nullptr;
};

struct OutputLine {
  std::string text;
  size_t number = 0;
  uint64_t shape = 0; // the same for lines that differ only in their numbers
  bool is_harmless = false;
};
// Echoed source is left out of these, and so is what merely repeats.
using Lines = std::vector<std::shared_ptr<const OutputLine>>;

struct LogStep {
  std::string subject; // the file that it makes or compiles; may be empty
  std::optional<Record> command;
  size_t position = 0; // how many lines were kept before it
};
// The newest last. In a parallel build, the one that failed need not be the last that was printed.
using RecentSteps = std::vector<std::shared_ptr<const LogStep>>;

// A line that some signatures fit.
struct Sighting {
  OutputLine line;
  std::string plain; // as the signatures saw it
  LineRole role = LineRole::unknown;
  std::vector<const CatalogueEntry*> entries; // the most exact first
  HazardSign hazard;
  // The entry by which a build tool says that a step has failed; null for a tool's own message.
  const CatalogueEntry* sign = nullptr;
  std::string target; // of that step
  Lines before;
  Lines after;
  size_t position = 0; // how many lines were kept before it
  size_t step = 0;     // how many steps began before it
  std::shared_ptr<const RecentSteps> recent_steps;
  std::string spack_package; // that was being built; empty outside Spack

  bool is_error() const { return role == LineRole::cause || role == LineRole::error; }
};

class Scanner {
public:
  // A log says by itself which package Spack is building, but a command's output does not.
  explicit Scanner(const Catalogue& catalogue, std::string spack_package = "")
      : m_catalogue(catalogue), m_spack_package(std::move(spack_package)) {}

  void take(std::string_view text, size_t number, HazardSign hazard = {});
  void take_command(const Record& command);
  // Call after the last line.
  void finish();

  // In the order of the log.
  const std::vector<Sighting>& sightings() const { return m_sightings; }
  bool has_mention_of(const FailureCase& owner) const { return m_mentioned.contains(&owner); }
  size_t steps() const { return m_steps; }
  // The step at which a build that had failed was started again; 0 if none was.
  size_t restart() const { return m_restart; }
  // The logs that this one names.
  const Words& named_logs() const { return m_named_logs; }
  // Whether nearly the last thing that it says is that all went well.
  bool ends_with_success() const;
  Words last_lines() const;

private:
  std::vector<const CatalogueEntry*> entries_fitting(std::string_view plain);
  bool is_echoed_source(std::string_view text);
  bool repeats(const OutputLine& line) const;
  void act_on(Sighting sighting);
  void begin_step(LogStep step);
  void remember_step(LogStep step);
  void keep(Sighting sighting);
  void remember(OutputLine line);
  void forget_from(size_t position);

  const Catalogue& m_catalogue;
  std::string m_spack_package;
  std::vector<Sighting> m_sightings;
  std::set<const FailureCase*> m_mentioned;
  std::map<const void*, size_t> m_counts; // of each signature or symptom, in this step
  Words m_named_logs;

  std::deque<std::shared_ptr<const OutputLine>> m_recent;
  size_t m_position = 0;
  std::string m_plain;
  bool m_last_was_remembered = false;
  bool m_is_in_dump = false; // of a probe's source, in config.log

  std::deque<std::shared_ptr<const LogStep>> m_recent_steps;
  std::shared_ptr<const RecentSteps> m_shared_steps; // the same, once a sighting has needed them
  size_t m_steps = 0;
  size_t m_step_position = 0;
  std::set<std::string> m_failed_targets;
  size_t m_restart = 0;

  LineRole m_open = LineRole::unknown; // probe or step, while one is under way
  size_t m_open_since = 0;             // its position
  std::optional<size_t> m_success;     // the position of one that no step or error has followed
  bool m_has_failed = false;           // a line that is `final` has been seen
};

} // namespace flagman
