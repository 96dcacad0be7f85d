#include "inspecting/history/history.hpp"

#include "inspecting/ingest/fortran_steps.hpp"
#include "inspecting/stats/savings.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// A hit in a cache takes a small part of the compile's time.
constexpr double k_share_of_a_hit = 1.0 / 3;

class Chronicler {
public:
  explicit Chronicler(const std::string& journal) : m_moves(journal) {}

  Result<BuildSummary> summarize(const Build& build) {
    m_current = {.summary = {.start = build.start, .is_timed = build.is_timed}};
    FortranStepJoiner joiner([&](Record& record) {
      take(record);
      return success();
    });
    Record record;
    for (const Past::Entry& entry : build.entries) {
      m_progress.step();
      if (parse_record(entry.line, record)) {
        m_moves.follow(record);
        take_departures(record);
        m_current.summary.commit = record.commit.empty() ? m_current.summary.commit : record.commit;
        TRY_STATUS(join_with_its_pass(record, joiner));
      }
    }
    TRY_STATUS(joiner.finish());

    BuildSummary& summary = m_current.summary;
    summary.elapsed_seconds = Timeline(m_current.costs).elapsed_seconds;
    summary.jumps = jumps_in(m_current.reruns);
    Difference difference = compare();
    summary.changes = std::move(difference.groups);
    summary.new_files = std::move(difference.only_in_b);
    // A build that failed may not have come to a source in its new target.
    summary.gone_files = summary.failed.empty() ? std::move(difference.only_in_a) : Words{};
    for (const auto& [key, output] : m_outputs) {
      summary.files += output.is_in_project ? output.files : 0;
    }
    summary.earlier_commit = m_commit;
    m_commit = summary.commit.empty() ? m_commit : summary.commit;
    m_settings = std::move(m_current.settings);
    return std::move(summary);
  }

private:
  // What is known of one output so far.
  struct Output {
    uint64_t recipe = 0;
    std::string line;
    std::optional<Cost> usual; // what its next command is measured against
    size_t files = 0;
    bool is_in_project = false;
  };

  // The build that is being read.
  struct Current {
    BuildSummary summary;
    Settings settings;
    std::vector<Cost> costs;
    std::vector<Rerun> reruns;
    // Each output that has changed, come or gone, with its line before; empty if it was not there.
    std::map<std::string, std::string> changed;
    std::unordered_map<std::string, uint64_t> commands; // the first for each output
  };

  // Ninja may compile Fortran that an earlier build has preprocessed.
  Status join_with_its_pass(Record& record, FortranStepJoiner& joiner) {
    if (record.step == Step::preprocess && is_ninja_fortran_intermediate(record.output)) {
      m_passes[record.key()] = record;
      return record.failed() ? joiner.take(record) : success();
    }
    if (const auto pass = m_passes.find(absolute_path(record.directory, record.main_file()));
        pass != m_passes.end()) {
      Record copy = pass->second;
      pass->second.wall_seconds = pass->second.cpu_seconds = 0; // they count once
      TRY_STATUS(joiner.take(copy));
    }
    return joiner.take(record);
  }

  void note_change(const std::string& key, const Output& output) {
    m_current.changed.try_emplace(key, output.is_in_project ? output.line : "");
  }

  void take_departures(const Record& record) {
    if (!record.departed) {
      return;
    }
    for (auto& [key, output] : m_outputs) {
      if (output.is_in_project == std::ranges::binary_search(*record.departed, key)) {
        note_change(key, output);
        output.is_in_project = !output.is_in_project;
      }
    }
  }

  // A makefile may move an object away, and compile its source again with other macros.
  void tell_from_earlier_ones(Record& record) {
    if (record.step != Step::compile || record.failed() || record.freshness.root.empty()) {
      return;
    }
    const uint64_t command = hash_of(join(record.asked, " "));
    while (m_current.commands.try_emplace(record.key(), command).first->second != command) {
      record.output += "'";
    }
  }

  void take(Record& record) {
    BuildSummary& summary = m_current.summary;
    const Cost& cost = m_current.costs.emplace_back(cost_of(record));
    summary.cpu_seconds += cost.cpu_seconds;
    add_settings(m_current.settings, record);
    if (record.failed()) {
      summary.failed.push_back(cost.file);
    }
    if (record.step != Step::preprocess || record.failed()) {
      ++(record.is_link() ? summary.links : summary.compiles);
    } else if (!makes_a_source(record)) {
      return;
    }
    tell_from_earlier_ones(record);
    const std::string key = record.key();
    Output& output = m_outputs[key];
    take_cost(cost, output);
    const uint64_t recipe = recipe_of(record);
    if (std::exchange(output.recipe, recipe) != recipe || !output.is_in_project) {
      note_change(key, output);
      output.line = line_to_compare(record);
      const auto batch = record.members.find(record.main_file());
      output.files = batch != record.members.end() ? batch->second.size()
                                                   : std::max<size_t>(record.sources.size(), 1);
      output.is_in_project = true;
    }
  }

  void take_cost(const Cost& cost, Output& output) {
    if (cost.failed || !m_current.summary.is_timed) {
      return;
    }
    if (output.usual) {
      m_current.reruns.push_back({*output.usual, cost});
    }
    const bool may_be_hit = cost.is_cached && output.usual &&
                            cost.wall_seconds < output.usual->wall_seconds * k_share_of_a_hit;
    if (!may_be_hit) {
      output.usual = cost;
    }
  }

  // The machine and the modules are compared with the last build's, so that each change shows once.
  // An output that has gone is compared with one that has come, as when a target is renamed.
  Difference compare() {
    Words lines_before;
    Words lines_after;
    for (const auto& [key, line] : m_current.changed) {
      lines_before.push_back(line);
      lines_after.push_back(m_outputs[key].is_in_project ? m_outputs[key].line : "");
    }
    Snapshot before = Snapshot::of_records(lines_before);
    Snapshot after = Snapshot::of_records(lines_after);
    for (const auto& [topic, values] : m_current.settings) {
      const auto earlier = m_settings.find(topic);
      before.settings[topic] = earlier == m_settings.end() ? values : earlier->second;
      after.settings[topic] = values;
    }
    return compare_commands(before, after);
  }

  Moves m_moves;
  Current m_current;
  std::unordered_map<std::string, Output> m_outputs; // by the records' keys
  std::unordered_map<std::string, Record> m_passes;  // likewise
  Settings m_settings;
  std::string m_commit;
  Progress m_progress{"records read"};
};

} // namespace

Result<History> history_of(const std::string& journal) {
  const Builds builds = TRY(Builds::read(journal));
  History history = {.is_cut = builds.past.whole_from() > 0, .damaged = builds.past.damaged()};
  Chronicler chronicler(journal);
  for (size_t index = 0; index < builds.all.size(); ++index) {
    BuildSummary summary = TRY(chronicler.summarize(builds.all[index]));
    summary.ago = builds.all.size() - 1 - index;
    if (index == builds.first_whole) { // what it replaced is not known
      summary.new_files.clear();
      summary.gone_files.clear();
      summary.changes.clear();
      summary.earlier_commit.clear();
    }
    if (index >= builds.first_whole) {
      history.builds.push_back(std::move(summary));
    }
  }
  std::ranges::reverse(history.builds);
  return history;
}

} // namespace flagman
