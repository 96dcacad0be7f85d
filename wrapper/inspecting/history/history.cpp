#include "inspecting/history/history.hpp"

#include "inspecting/ingest/fortran_steps.hpp"
#include "inspecting/stats/savings.hpp"
#include "support/console.hpp"

#include <algorithm>

namespace flagman {
namespace {

// A hit in a cache takes a small part of the compile's time.
constexpr double k_share_of_a_hit = 1.0 / 3;

class Chronicler {
public:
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
        TRY_STATUS(joiner.take(record));
      }
    }
    TRY_STATUS(joiner.finish());

    BuildSummary& summary = m_current.summary;
    summary.elapsed_seconds = Timeline(m_current.costs).elapsed_seconds;
    summary.jumps = jumps_in(m_current.reruns);
    summary.changes = TRY(changes());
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
    bool is_in_changes = false;
  };

  // The build that is being read.
  struct Current {
    BuildSummary summary;
    Settings settings;
    std::vector<Cost> costs;
    std::vector<Rerun> reruns;
    std::vector<Output*> changed;
    Words lines_before; // of those
  };

  void take(const Record& record) {
    BuildSummary& summary = m_current.summary;
    const Cost& cost = m_current.costs.emplace_back(cost_of(record));
    summary.cpu_seconds += cost.cpu_seconds;
    summary.commit = record.commit.empty() ? summary.commit : record.commit;
    add_settings(m_current.settings, record);
    if (record.failed()) {
      summary.failed.push_back(cost.file);
    } else if (record.step == Step::preprocess) {
      return;
    }
    ++(record.is_link() ? summary.links : summary.compiles);
    const auto [known, is_new] = m_outputs.try_emplace(record.key());
    Output& output = known->second;
    if (is_new) {
      summary.new_files.push_back(cost.file);
    } else {
      summary.compared += std::max<size_t>(record.sources.size(), 1);
    }
    take_cost(cost, output);
    const uint64_t recipe = recipe_of(record);
    if (std::exchange(output.recipe, recipe) == recipe) {
      return;
    }
    if (!is_new && !std::exchange(output.is_in_changes, true)) {
      m_current.changed.push_back(&output);
      m_current.lines_before.push_back(std::move(output.line));
    }
    output.line = line_to_compare(record);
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
  Result<std::vector<ChangeGroup>> changes() {
    Words lines_after;
    for (Output* output : m_current.changed) {
      output->is_in_changes = false;
      lines_after.push_back(output->line);
    }
    Snapshot before = Snapshot::of_records(m_current.lines_before);
    Snapshot after = Snapshot::of_records(lines_after);
    for (const auto& [topic, values] : m_current.settings) {
      const auto earlier = m_settings.find(topic);
      before.settings[topic] = earlier == m_settings.end() ? values : earlier->second;
      after.settings[topic] = values;
    }
    return TRY(find_difference(before, after, false)).groups;
  }

  Current m_current;
  std::unordered_map<std::string, Output> m_outputs; // by the records' keys
  Settings m_settings;
  std::string m_commit;
  Progress m_progress{"records read"};
};

} // namespace

Result<History> history_of(const std::string& journal) {
  const Builds builds = TRY(Builds::read(journal));
  History history = {.is_cut = builds.past.whole_from() > 0, .damaged = builds.past.damaged()};
  Chronicler chronicler;
  for (size_t index = 0; index < builds.all.size(); ++index) {
    BuildSummary summary = TRY(chronicler.summarize(builds.all[index]));
    summary.ago = builds.all.size() - 1 - index;
    if (index == builds.first_whole) { // what it replaced is not known
      summary.new_files.clear();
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
