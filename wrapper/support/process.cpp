#include "support/process.hpp"

#include "support/console.hpp"
#include "support/process_tree.hpp"

#include <array>
#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

namespace flagman {
namespace {

// How long a stopped compiler may take to remove its own temporary files.
constexpr double k_grace_seconds = 2;
constexpr double k_query_seconds = 30;

// The arrays that exec takes, built beforehand because a vfork child may not allocate.
class Image {
public:
  explicit Image(const Process& process) : m_path(process.path.c_str()) {
    for (const std::string& word : process.words) {
      m_words.push_back(const_cast<char*>(word.c_str()));
    }
    for (const auto& [name, value] : process.environment) {
      if (value) {
        m_settings.push_back(name + "=" + *value);
      }
    }
    for (char** setting = environ; *setting != nullptr; ++setting) {
      const std::string_view text = *setting;
      if (!process.environment.contains(text.substr(0, text.find('=')))) {
        m_environment.push_back(*setting);
      }
    }
    for (std::string& setting : m_settings) {
      m_environment.push_back(setting.data());
    }
    m_words.push_back(nullptr);
    m_environment.push_back(nullptr);
  }

  // Unlike execve, this also starts a script that lacks "#!", as make and the shell do.
  void exec() const { execvpe(m_path, m_words.data(), m_environment.data()); }

private:
  const char* m_path;
  Words m_settings;
  std::vector<char*> m_words;
  std::vector<char*> m_environment;
};

Status cannot_run(const Process& process, int reason) {
  errno = reason;
  return fail_with(reason == ENOENT ? k_exit_not_found : k_exit_cannot_run,
                   take_failure(fail_errno("run", process.path)).message);
}

struct Channel {
  File reader;
  File writer;
};

// A compiler colours and wraps its messages only if it writes to a terminal, so it is given one.
Channel open_terminal() {
  Channel channel = {.reader = File(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC))};
  if (channel.reader && unlockpt(channel.reader.descriptor()) == 0) {
    channel.writer =
        File(open(ptsname(channel.reader.descriptor()), O_RDWR | O_NOCTTY | O_CLOEXEC));
    termios settings{};
    tcgetattr(channel.writer.descriptor(), &settings);
    cfmakeraw(&settings);
    tcsetattr(channel.writer.descriptor(), TCSANOW, &settings);
    winsize size{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    ioctl(channel.writer.descriptor(), TIOCSWINSZ, &size);
  }
  return channel;
}

// Without a writer, the child keeps flagman's streams.
Channel open_channel(Capture capture) {
  Channel channel;
  std::array<int, 2> ends{};
  if (capture == Capture::diagnostics && is_terminal(Stream::error)) {
    channel = open_terminal();
  } else if (capture != Capture::nothing && pipe2(ends.data(), O_CLOEXEC) == 0) {
    channel = {File(ends[0]), File(ends[1])};
  }
  if (!channel.writer || channel.reader.descriptor() <= STDERR_FILENO) {
    return {}; // out of descriptors, or started with a standard stream closed
  }
  fcntl(channel.reader.descriptor(), F_SETFL, O_NONBLOCK);
  return channel;
}

// posix_spawn cannot ask for a signal on the parent's death, which is all that stops the compiler
// when flagman is killed outright.
// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
Result<pid_t> start(const Process& process, const HeldSignals& signals, int output) {
  const Image image(process);
  volatile int failure = 0;
  prctl(PR_SET_CHILD_SUBREAPER, 1); // orphans stay below flagman, where it can find them
  const pid_t child = vfork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (output >= 0) {
      dup2(output, STDERR_FILENO);
    }
    if (process.capture == Capture::everything) {
      dup2(output, STDOUT_FILENO);
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    }
    signals.restore_in_child();
    image.exec();
    failure = errno;
    _exit(k_exit_not_found);
  }
  if (child < 0) {
    return cannot_run(process, errno);
  }
  if (failure != 0) {
    waitpid(child, nullptr, 0);
    return cannot_run(process, failure);
  }
  return child;
}
// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)

// Takes what the child has written so far, and closes `reader` once no more can come.
void drain(File& reader, Capture capture, std::string& kept) {
  std::array<char, 4096> buffer; // NOLINT(cppcoreguidelines-pro-type-member-init)
  // Bounded, so that a compiler that never pauses cannot keep a signal waiting.
  for (int round = 0; reader && round < 256; ++round) {
    const ssize_t count = read(reader.descriptor(), buffer.data(), buffer.size());
    if (count <= 0) {
      if (count == 0 || errno != EAGAIN) {
        reader = File();
      }
      return;
    }
    const std::string_view chunk(buffer.data(), static_cast<size_t>(count));
    if (capture == Capture::diagnostics) {
      print_to_error(chunk);
    }
    // The first error and the last lines both matter, so the middle is what goes.
    kept += chunk;
    if (kept.size() > k_kept_output) {
      kept.erase(k_kept_output / 2, k_kept_output / 4);
    }
  }
}

void stop_descendants(int signal, File& reader, Capture capture, Outcome& outcome) {
  const double deadline = now() + k_grace_seconds;
  std::vector<int> alive = signal_descendants(signal);
  append(outcome.stopped, alive);
  while (!alive.empty() && now() < deadline + k_grace_seconds) {
    poll(nullptr, 0, 10);
    drain(reader, capture, outcome.output);
    alive = now() < deadline ? descendants() : signal_descendants(SIGKILL);
  }
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
}

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
}

} // namespace

Result<Outcome> run(const Process& process, const HeldSignals& signals) {
  Channel channel = open_channel(process.capture);
  const pid_t child = TRY(start(process, signals, channel.writer.descriptor()));
  // The writer stays open here. The child's end is what counts, not the stream's: a cache's server
  // may inherit the stream and outlive the build.
  const int patience = process.time_limit > 0 ? static_cast<int>(process.time_limit * 1000) : -1;
  Outcome outcome = {.stopped = {child}};
  int status = 0;
  rusage usage{};
  bool ended = false;
  while (!ended && outcome.signal == 0) {
    std::array<pollfd, 2> events = {
        {{signals.descriptor(), POLLIN, 0}, {channel.reader.descriptor(), POLLIN, 0}}};
    const bool silent = poll(events.data(), events.size(), patience) == 0;
    outcome.signal = silent ? SIGKILL : signals.take_stop();
    ended = wait4(child, &status, WNOHANG, &usage) == child;
    drain(channel.reader, process.capture, outcome.output);
  }
  if (outcome.signal != 0) {
    stop_descendants(outcome.signal, channel.reader, process.capture, outcome);
  } else if (WIFSIGNALED(status)) {
    outcome.signal = WTERMSIG(status);
    stop_descendants(SIGTERM, channel.reader, process.capture, outcome);
  } else {
    outcome.exit_status = WEXITSTATUS(status);
  }
  outcome.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  outcome.peak_memory = static_cast<uint64_t>(usage.ru_maxrss) * 1024;
  return outcome;
}

std::optional<std::string> ask(Process process) {
  process.capture = Capture::everything;
  process.time_limit = k_query_seconds;
  process.environment["LC_ALL"] = "C";
  const HeldSignals signals;
  const std::optional<Outcome> outcome = optional_of(run(process, signals));
  if (outcome && has(std::array{SIGHUP, SIGINT, SIGQUIT, SIGTERM}, outcome->signal)) {
    static_cast<void>(raise(outcome->signal)); // it was meant for the whole launch
  }
  return outcome && outcome->succeeded() ? std::optional(outcome->output) : std::nullopt;
}

Status become(const Process& process) {
  TRY_STATUS(flush_output());
  Image(process).exec();
  return cannot_run(process, errno);
}

} // namespace flagman
