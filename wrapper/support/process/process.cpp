#include "support/process/process.hpp"

#include "support/console.hpp"
#include "support/process/children.hpp"
#include "support/process/keeper.hpp"

#include <array>
#include <cerrno>

#include <unistd.h>

namespace flagman {
namespace {

constexpr double k_query_seconds = 30;

} // namespace

Result<Outcome> run(const Process& process, const HeldSignals& signals) {
  Children children(signals);
  TRY_STATUS(children.start(0, process));
  while (true) {
    if (std::optional<Children::Ended> ended = children.wait()) {
      return std::move(ended->outcome);
    }
  }
}

std::optional<std::string> ask(Process process) {
  process.capture = Capture::everything;
  process.time_limit = k_query_seconds;
  process.environment["LC_ALL"] = "C";
  const HeldSignals signals;
  const std::optional<Outcome> outcome = optional_of(run(process, signals));
  if (outcome && !outcome->timed_out &&
      has(std::array{SIGHUP, SIGINT, SIGQUIT, SIGTERM}, outcome->signal)) {
    static_cast<void>(raise(outcome->signal)); // it was meant for the whole launch
  }
  return outcome && outcome->succeeded() ? std::optional(outcome->output) : std::nullopt;
}

Status become(const Process& process) {
  TRY_STATUS(flush_output());
  const std::vector<char*> words = prepare_exec(process);
  // Unlike execv, this also starts a script that lacks "#!", as make and the shell do.
  execvp(process.path.c_str(), words.data());
  return cannot_run(process.path, errno);
}

} // namespace flagman
