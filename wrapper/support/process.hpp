// Running other programs.
//
// A child stays in flagman's process group, so that the terminal and a build tool that kills the
// group treat it as they would the bare compiler. A signal sent to flagman alone is passed on to
// every process below it.
#pragma once

#include "support/signals.hpp"
#include "support/system.hpp"

namespace flagman {

enum class Capture : uint8_t {
  nothing,     // the child has flagman's own streams
  diagnostics, // standard error passes through flagman, which keeps its end
  everything,  // nothing is shown and there is no input; both output streams are kept
};

struct Process {
  std::string path; // of the executable
  Words words;      // from argv[0] on
  VariableEdits environment;
  Capture capture = Capture::nothing;
  double time_limit = 0; // seconds; 0 for none
};

struct Outcome {
  int exit_status = 0;
  int signal = 0; // that ended the child, or that asked flagman to stop
  double cpu_seconds = 0;
  uint64_t peak_memory = 0; // bytes
  std::string output;
  std::vector<int> stopped; // after a signal, the ids of the child and of all below it

  bool succeeded() const { return exit_status == 0 && signal == 0; }
};

// The most of a child's output that is kept.
constexpr size_t k_kept_output = size_t{256} * 1024;

Result<Outcome> run(const Process& process, const HeldSignals& signals);

// What a short query such as `cc --version` prints, if it runs and succeeds.
std::optional<std::string> ask(Process process);

// Replaces flagman with the program. Returns only on failure.
Status become(const Process& process);

} // namespace flagman
