#include "support/process/keeper.hpp"

#include "support/process/process_tree.hpp"

#include <cerrno>
#include <ctime>

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace flagman {
namespace {

// The keeper's stack is the top of one block. Until its exec, the program uses the rest.
constexpr size_t k_stack_size = size_t{40} * 1024;
constexpr size_t k_frames_while_starting = 2048;

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
}

} // namespace

Status Keeper::start(const Process& process, const HeldSignals& signals, Streams streams) {
  const ProcessImage image(process);
  m_image = &image;
  m_signals = &signals;
  m_streams = streams;
  m_clean_up = process.clean_up_orphaned;
  m_flagman_id = getpid();
  // To start a script that lacks "#!", the C library copies the list of words onto the stack.
  m_stacks_size = k_stack_size + (process.words.size() * alignof(std::max_align_t));
  m_stacks = std::make_unique_for_overwrite<char[]>(m_stacks_size); // NOLINT(*-avoid-c-arrays)
  sem_init(&m_started, 0, 0);

  prctl(PR_SET_CHILD_SUBREAPER, 1); // what outlives a keeper stays below flagman
  m_id = clone(keep, &m_stacks[0] + m_stacks_size, CLONE_VM | CLONE_FILES | SIGCHLD, this);
  if (m_id > 0) {
    wait_for_start();
  } else {
    m_id = start_program(); // emulators refuse such a process, and a limit on tasks may
  }
  m_image = nullptr;
  if (m_failure != 0 && m_id > 0) {
    waitpid(m_id, nullptr, 0);
  }
  return m_failure == 0 ? success() : cannot_run(process.path, m_failure);
}

void Keeper::wait_for_start() {
  while (true) {
    const timespec next_look = {.tv_sec = time(nullptr) + 2, .tv_nsec = 0};
    if (sem_timedwait(&m_started, &next_look) == 0) {
      return;
    }
    siginfo_t killed{};
    waitid(P_PID, static_cast<id_t>(m_id), &killed, WEXITED | WNOHANG | WNOWAIT);
    if (killed.si_pid != 0) {
      return;
    }
  }
}

// As posix_spawn does it, which cannot ask for a signal on the parent's death.
int Keeper::start_program() {
  char* stack = &m_stacks[m_stacks_size - k_frames_while_starting];
  const int id = clone(become_program, stack, CLONE_VM | CLONE_VFORK | SIGCHLD, this);
  if (id < 0) {
    m_failure = errno;
  }
  m_program_id = id;
  return id;
}

int Keeper::become_program(void* keeper) {
  Keeper& self = *static_cast<Keeper*>(keeper);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  for (const auto& [given, stream] : {std::pair(self.m_streams.input, STDIN_FILENO),
                                      std::pair(self.m_streams.output, STDOUT_FILENO),
                                      std::pair(self.m_streams.error, STDERR_FILENO)}) {
    if (given >= 0) {
      dup2(given, stream);
    }
  }
  self.m_signals->restore_in_child();
  self.m_image->exec();
  self.m_failure = errno;
  return k_exit_not_found;
}

int Keeper::keep(void* keeper) {
  Keeper& self = *static_cast<Keeper*>(keeper);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGCHLD);
  const int program = self.start_program();
  sem_post(&self.m_started);
  if (program < 0 || self.wait_for_program()) {
    return 0;
  }
  // flagman is gone, so its memory is now the keeper's alone.
  const std::vector<int> stopped = end_descendants(SIGTERM);
  if (self.m_clean_up) {
    self.m_clean_up(stopped);
  }
  return 0;
}

// False if flagman ends first.
bool Keeper::wait_for_program() {
  prctl(PR_SET_NAME, k_keeper_name.data()); // NOLINT(*-stringview-data-usage): it is a literal
  // The program has joined flagman's group. If that is killed, what has left it must still be
  // ended, as the commands of a Ninja have.
  setpgid(0, 0);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  while (getppid() == m_flagman_id) {
    int status = 0;
    const int ended = waitpid(-1, &status, WNOHANG);
    if (ended == m_program_id) {
      m_status = status;
      return true;
    }
    siginfo_t arrival{};
    const int signal = ended > 0 ? 0 : sigwaitinfo(&all, &arrival);
    // What the program sends to its parent is meant for flagman.
    if (signal > 0 && signal != SIGCHLD && arrival.si_pid == m_program_id) {
      kill(m_flagman_id, signal);
    }
  }
  return false;
}

bool Keeper::collect(Outcome& outcome) const {
  int status = 0;
  rusage usage{};
  if (wait4(m_id, &status, WNOHANG, &usage) != m_id) {
    return false;
  }
  if (m_status != k_still_running) {
    status = m_status;
  } else if (m_id != m_program_id) {
    outcome.interrupted = true; // the keeper itself was killed
  }
  outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  outcome.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  outcome.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  outcome.peak_memory = static_cast<uint64_t>(usage.ru_maxrss) * 1024;
  return true;
}

} // namespace flagman
