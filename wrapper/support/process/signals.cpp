#include "support/process/signals.hpp"

#include <array>

#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

namespace flagman {
namespace {

constexpr std::array k_stop_signals = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                       SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

bool is_ignored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

} // namespace

// With SIGCHLD ignored the kernel would discard the compiler's exit status.
HeldSignals::HeldSignals() : m_ignored_children(std::signal(SIGCHLD, SIG_DFL) == SIG_IGN) {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : k_stop_signals) {
    sigaddset(&held, signal);
  }
  for (const int signal : {SIGCHLD, SIGPIPE, SIGXFSZ}) {
    sigaddset(&held, signal);
  }
  sigprocmask(SIG_BLOCK, &held, &m_original_mask);
  m_queue = File(signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK));
}

HeldSignals::~HeldSignals() {
  if (const int late = take_stop()) {
    static_cast<void>(raise(late));
  }
  sigprocmask(SIG_SETMASK, &m_original_mask, nullptr);
  if (m_ignored_children) {
    static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
  }
}

int HeldSignals::take_stop() const {
  signalfd_siginfo arrival{};
  while (read(descriptor(), &arrival, sizeof arrival) == sizeof arrival) {
    // A blocked signal is queued even if it is ignored, as SIGHUP is under nohup.
    const int signal = static_cast<int>(arrival.ssi_signo);
    if (has(k_stop_signals, signal) && !is_ignored(signal)) {
      return signal;
    }
  }
  return 0;
}

void HeldSignals::restore_in_child() const {
  if (m_ignored_children) {
    static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
  }
  sigprocmask(SIG_SETMASK, &m_original_mask, nullptr);
}

void die_by_signal(int signal) {
  const rlimit no_core{}; // flagman's core would overwrite the compiler's
  setrlimit(RLIMIT_CORE, &no_core);
  static_cast<void>(std::signal(signal, SIG_DFL));
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  static_cast<void>(raise(signal));
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  _exit(128 + signal);
}

} // namespace flagman
