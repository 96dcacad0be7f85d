#include "support/process/keeper.hpp"

#include "support/console.hpp"
#include "support/process/process_tree.hpp"

#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace flagman {
namespace {

constexpr int k_milliseconds_to_die = 200;

struct Start {
  int program_id = 0;
  int failure = 0; // errno, if the program could not be started
};

// False if the keeper has ended without telling.
template <typename Report>
bool receive(const File& pipe, Report& report) {
  return TEMP_FAILURE_RETRY(read(pipe.descriptor(), &report, sizeof report)) == sizeof report;
}

template <typename Report>
void send(const File& pipe, const Report& report) {
  llvm::consumeError(pipe.write({reinterpret_cast<const char*>(&report), sizeof report}));
}

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
}

// Gives this process the environment of `process`, and returns its words as exec takes them.
std::vector<char*> prepare_exec(const Process& process) {
  for (const auto& [name, value] : process.environment) {
    unsetenv(name.c_str()); // every copy of it, where setenv would replace only the first
    if (value) {
      setenv(name.c_str(), value->c_str(), 1);
    }
  }
  std::vector<char*> words(process.words.size() + 1);
  for (size_t i = 0; i < process.words.size(); ++i) {
    words[i] = const_cast<char*>(process.words[i].c_str());
  }
  return words;
}

// The failure to start `path`, with the exit status that a shell would give it.
Status cannot_run(const std::string& path, int reason) {
  errno = reason;
  return fail_with(reason == ENOENT ? k_exit_not_found : k_exit_cannot_run,
                   take_failure(fail_errno("run", path)).message);
}

// As posix_spawn does it, which cannot ask for a signal on the parent's death.
[[gnu::noinline]] Start start_program(const Process& process, const HeldSignals& signals,
                                      const Keeper::Streams& streams) {
  const std::vector<char*> words = prepare_exec(process); // a child of vfork may not allocate
  // If flagman's group is killed, what has left it must still be ended, as the commands of a Ninja
  // have. So the keeper leaves it first. But a group outside a container has no id to return by.
  const int group = getpgrp();
  if (group != 0) {
    setpgid(0, 0);
  }
  volatile int failure = 0;
  const int id = vfork();
  if (id == 0) {
    if (group != 0 || process.leaves_group) {
      setpgid(0, process.leaves_group ? 0 : group);
    }
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      if (streams[stream] >= 0) {
        dup2(streams[stream], stream);
      }
    }
    signals.restore_in_child();
    execvp(process.path.c_str(), words.data());
    failure = errno;
    _exit(k_exit_not_found);
  }
  const Start start = {id, id < 0 ? errno : failure};
  setpgid(0, 0);
  return start;
}

// The program's status, as wait() gives it. Nothing if flagman ends first.
std::optional<int> wait_for_program(int program_id, int flagman_id) {
  prctl(PR_SET_NAME, k_keeper_name.data()); // NOLINT(*-stringview-data-usage): it is a literal
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  while (getppid() == flagman_id) {
    int status = 0;
    const int ended = waitpid(-1, &status, WNOHANG);
    if (ended == program_id) {
      return status;
    }
    siginfo_t arrival{};
    const int signal = ended > 0 ? 0 : sigwaitinfo(&all, &arrival);
    // What the program sends to its parent is meant for flagman.
    if (signal > 0 && signal != SIGCHLD && arrival.si_pid == program_id) {
      kill(flagman_id, signal);
    }
  }
  return std::nullopt;
}

void clean_up_after_kill(const Process& process, int program_id, int flagman_id) {
  // A SIGKILL for the whole group may end the program a moment before it ends flagman.
  for (int waited = 0; waited < k_milliseconds_to_die && getppid() == flagman_id; ++waited) {
    poll(nullptr, 0, 1);
  }
  const bool is_flagman_gone = getppid() != flagman_id;
  // This comes first: while the processes end, the build may already be making the file again.
  if (is_flagman_gone) {
    discard_output(process.product);
  }
  std::vector<int> stopped = end_descendants(SIGTERM);
  stopped.push_back(program_id);
  if (process.clean_up_orphaned) {
    process.clean_up_orphaned(stopped, is_flagman_gone);
  }
}

[[noreturn]] void keep(const Process& process, const HeldSignals& signals, Keeper::Streams streams,
                       int flagman_id, const File& reports) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGCHLD);
  const Start start = start_program(process, signals, streams);
  send(reports, start);
  if (start.program_id < 0) {
    _exit(0);
  }
  const std::optional<int> status = wait_for_program(start.program_id, flagman_id);
  if (!status || (WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL)) {
    clean_up_after_kill(process, start.program_id, flagman_id);
  }
  if (status) {
    send(reports, *status);
  }
  _exit(0);
}

} // namespace

Status Keeper::start(const Process& process, const HeldSignals& signals, Streams streams) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return cannot_run(process.path, errno);
  }
  m_reports = File(ends[0]);
  File keepers_end(ends[1]);
  const int flagman_id = getpid();
  prctl(PR_SET_CHILD_SUBREAPER, 1); // what outlives a keeper stays below flagman
  m_id = fork();
  if (m_id == 0) {
    keep(process, signals, streams, flagman_id, keepers_end);
  }
  if (m_id < 0) {
    return cannot_run(process.path, errno);
  }
  keepers_end = File();
  Start start;
  if (receive(m_reports, start) && start.failure != 0) {
    waitpid(m_id, nullptr, 0);
    return cannot_run(process.path, start.failure);
  }
  m_program_id = start.program_id;
  return success();
}

bool Keeper::collect(Outcome& outcome) const {
  int status = 0;
  rusage usage{};
  if (wait4(m_id, &status, WNOHANG, &usage) != m_id) {
    return false;
  }
  if (!receive(m_reports, status)) {
    outcome.interrupted = true; // the keeper itself was killed
  }
  outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  outcome.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  outcome.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  outcome.peak_memory = static_cast<uint64_t>(usage.ru_maxrss) * 1024;
  return true;
}

Status become(const Process& process) {
  TRY_STATUS(flush_output());
  const std::vector<char*> words = prepare_exec(process);
  // Unlike execv, this also starts a script that lacks "#!", as make and the shell do.
  execvp(process.path.c_str(), words.data());
  return cannot_run(process.path, errno);
}

} // namespace flagman
