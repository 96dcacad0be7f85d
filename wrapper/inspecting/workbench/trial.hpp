// The launcher's part in `flagman bisect` and `flagman retest`.
//
// Those run the build's own tool with FLAGMAN_TRIAL naming their directory. A launch below them
// then differs from an ordinary one in four ways:
//
//   - The trial's rule file adds rules, or disables some.
//   - The record goes to the trial's journal, and not to the build's.
//   - Each file that is about to be overwritten is backed up.
//   - An object is compiled into a store, unless it is there already, and is copied to its place.
//     If the trial has changed its command, the copy is dated 1970. Whenever the trial is killed,
//     the next ordinary build therefore takes it to be out of date.
#pragma once

#include "inspecting/workbench/object_store.hpp"
#include "running/supervisor/supervisor.hpp"
#include "state/outdating.hpp"

namespace flagman {

inline constexpr std::string_view k_trial_variable = "FLAGMAN_TRIAL";

// Later than an outdated file, or make would see no reason to make that from a trial's output.
constexpr int k_trial_output_time = k_outdated_time + 1;

// What the owner tells the launches below it.
struct TrialSettings {
  enum class Mode : uint8_t {
    unknown,
    ordinary, // outputs are backed up, and then written as usual
    compile,  // objects go to the store alone
    swap,     // objects also take their places in the build
    // The same, but a program keeps the present date until the rebuild has ended. Otherwise make
    // would not run a generator that a trial has changed.
    swap_and_generate,
  };

  Mode mode = Mode::unknown;
  // The owner, as other hosts that share the directory can tell it apart.
  std::string host;
  std::string process; // its directory in /proc
  Words outputs;       // of the commands that the trial is known to change

  static Result<TrialSettings> read(const std::string& path);
  Status write(const std::string& path) const;
  // False for an owner on another host, which cannot be seen from here.
  bool has_ended() const;
};

constexpr auto names_of(TrialSettings::Mode) {
  return std::to_array<std::string_view>({"", "ordinary", "compile", "swap", "swap-and-generate"});
}

class Trial {
public:
  // Nothing unless FLAGMAN_TRIAL is set. Fails once the owner has ended.
  static Result<std::optional<Trial>> inherited();

  std::string journal() const { return m_paths.journal; }
  // The trial's rules take the place that they would have at the end of the project's file.
  Status amend(Policy& policy, const CommandSummary& summary, std::string_view directory) const;
  // In place of Supervisor::run_plan.
  Result<Outcome> run(const Plan& plan, Supervisor& supervisor, LiveFacts& facts) const;

private:
  bool changes(const Plan& plan, std::string_view directory) const;

  Trial(TrialPaths paths, TrialSettings settings)
      : m_paths(std::move(paths)), m_settings(std::move(settings)) {}

  TrialPaths m_paths;
  TrialSettings m_settings;
};

// Has `job` write its output to `path`, with no other change to its command.
void redirect_output(Job& job, const std::string& path);

} // namespace flagman
