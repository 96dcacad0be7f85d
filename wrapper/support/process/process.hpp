// Running other programs.
//
// A child stays in flagman's process group, so that the terminal and a build tool that kills the
// group treat it as they would the bare compiler. A signal sent to flagman alone is passed on to
// every process below it, and if flagman is killed outright the child's keeper ends them.
#pragma once

#include "support/process/signals.hpp"
#include "support/system.hpp"

#include <functional>

namespace flagman {

enum class Capture : uint8_t {
  nothing, // the child has flagman's own streams
  // Standard error passes through flagman, which keeps its ends. So does standard output if both
  // lead to one place, where they have to arrive in the order that they were written in.
  diagnostics,
  held,       // the same, but none of it is shown yet
  everything, // nothing is shown and there is no input; both output streams are kept
};

struct Process {
  std::string path; // of the executable
  Words words;      // from argv[0] on
  VariableEdits environment;
  Capture capture = Capture::nothing;
  int output = -1;           // a descriptor that takes standard output, whatever is captured
  size_t columns = 0;        // unless 0, what is captured goes to a terminal this wide
  bool leaves_group = false; // so that even a SIGKILL for flagman's group reaches it as SIGTERM
  double time_limit = 0;     // seconds, after which it is killed; 0 for none
  std::string product;       // the file that it makes, to discard if flagman is killed outright
  // Removes the child's other files if either is killed outright, given the processes that ended.
  std::function<void(const std::vector<int>& stopped, bool is_flagman_gone)> clean_up_orphaned;
};

struct Outcome {
  int exit_status = 0;
  int signal = 0; // that ended the child, or that asked flagman to stop
  double cpu_seconds = 0;
  uint64_t peak_memory = 0; // bytes, summed over the processes that ran at one time
  std::string output;
  std::vector<int> stopped; // after a signal, the ids of the child and of all below it
  std::string unshown;      // all the output that is still held
  bool interrupted = false; // the signal was sent to flagman
  bool timed_out = false;

  bool succeeded() const { return exit_status == 0 && signal == 0; }
};

// The most of a child's output that is kept.
constexpr size_t k_kept_output = size_t{256} * 1024;

// Runs one program to its end. Children runs several at a time.
Result<Outcome> run(const Process& process, const HeldSignals& signals);

// What a short query such as `cc --version` prints, if it runs and succeeds.
std::optional<std::string> ask(Process process);

// Replaces flagman with the program. Returns only on failure.
Status become(const Process& process);

} // namespace flagman
