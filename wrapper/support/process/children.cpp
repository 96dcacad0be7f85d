#include "support/process/children.hpp"

#include "support/console.hpp"
#include "support/process/process_tree.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

namespace flagman {
namespace {

// The kernel reports only the largest single process, so the sum has to be sampled.
constexpr double k_sample_seconds = 0.1;
constexpr double k_query_seconds = 30;

int milliseconds_of(double seconds) {
  return static_cast<int>(std::ceil(std::max(seconds, 0.0) * 1000));
}

// A compiler colours and wraps its messages only if it writes to a terminal, so it is given one.
void open_terminal(File& reader, File& writer, size_t columns) {
  reader = File(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!reader || unlockpt(reader.descriptor()) != 0) {
    return;
  }
  writer = File(open(ptsname(reader.descriptor()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios settings{};
  tcgetattr(writer.descriptor(), &settings);
  cfmakeraw(&settings);
  tcsetattr(writer.descriptor(), TCSANOW, &settings);
  winsize size = {.ws_col = static_cast<uint16_t>(columns)};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  ioctl(writer.descriptor(), TIOCSWINSZ, &size);
}

} // namespace

bool streams_lead_to_one_place() {
  struct stat output{};
  struct stat error{};
  if (fstat(STDOUT_FILENO, &output) != 0 || fstat(STDERR_FILENO, &error) != 0) {
    return false;
  }
  // In /dev/null, order does not matter.
  const bool is_same_file = output.st_dev == error.st_dev && output.st_ino == error.st_ino;
  return is_same_file && (!S_ISCHR(output.st_mode) || is_terminal(Stream::out));
}

size_t columns_of_error_stream() {
  constexpr size_t k_usual_columns = 80;
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  const size_t columns = size.ws_col > 0 ? size.ws_col : k_usual_columns;
  return is_terminal(Stream::error) ? columns : 0;
}

void Children::Child::open_channel(size_t columns) {
  if (capture == Capture::nothing) {
    return;
  }
  std::array<int, 2> ends{};
  if (capture != Capture::everything && (columns > 0 || is_terminal(Stream::error))) {
    open_terminal(reader, writer, columns);
  } else if (pipe2(ends.data(), O_CLOEXEC) == 0) {
    reader = File(ends[0]);
    writer = File(ends[1]);
  }
  if (!writer || reader.descriptor() <= STDERR_FILENO) {
    // Out of descriptors, or started with a standard stream closed.
    reader = File();
    writer = File();
    return;
  }
  fcntl(reader.descriptor(), F_SETFL, O_NONBLOCK);
}

void Children::Child::drain() {
  std::array<char, 4096> buffer; // NOLINT(cppcoreguidelines-pro-type-member-init)
  // Bounded, so that a compiler that never pauses cannot keep a signal waiting.
  for (int round = 0; reader && round < 256; ++round) {
    const ssize_t count = read(reader.descriptor(), buffer.data(), buffer.size());
    if (count <= 0) {
      if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
        reader = File();
      }
      return;
    }
    const std::string_view chunk(buffer.data(), static_cast<size_t>(count));
    if (capture == Capture::diagnostics) {
      pass_on(Stream::error, chunk);
    } else if (capture == Capture::held) {
      outcome.unshown += chunk;
    }
    // The first error and the last lines both matter, so the middle is what goes.
    outcome.output += chunk;
    if (outcome.output.size() > k_kept_output) {
      outcome.output.erase(k_kept_output / 2, k_kept_output / 4);
    }
  }
}

Children::~Children() {
  while (!m_running.empty()) {
    stop(m_running.front().tag);
  }
}

Status Children::start(size_t tag, const Process& process) {
  Child& child = m_running.emplace_back(Child{tag, process.capture});
  child.open_channel(process.columns);
  const bool is_silent = child.writer && process.capture == Capture::everything;
  const File no_input(is_silent ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1);
  const int channel = child.writer.descriptor();
  const bool takes_output = is_silent || (child.writer && streams_lead_to_one_place());
  const int output = takes_output && process.output < 0 ? channel : process.output;
  const Keeper::Streams streams = {no_input.descriptor(), output, channel};
  if (Status failure = child.keeper.start(process, m_signals, streams)) {
    m_running.pop_back();
    return failure;
  }
  child.outcome.stopped = {child.keeper.program_id()};
  if (process.time_limit > 0) {
    child.deadline = now() + process.time_limit;
  }
  if (m_next_sample == 0) {
    m_next_sample = now() + k_sample_seconds;
  }
  return success();
}

void Children::sleep_until_event() {
  std::vector<pollfd> events = {{m_signals.descriptor(), POLLIN, 0}};
  for (const Child& child : m_running) {
    events.push_back({child.reader.descriptor(), POLLIN, 0});
  }
  poll(events.data(), events.size(),
       milliseconds_of(std::min(k_sample_seconds, m_next_sample - now())));
  if (now() >= m_next_sample) {
    m_memory = memory_of_descendants();
    m_peak_memory = std::max(m_peak_memory, m_memory);
    m_next_sample = now() + k_sample_seconds;
  }
}

std::optional<Children::Ended> Children::wait() {
  if (std::ranges::none_of(m_running, &Child::has_ended)) {
    sleep_until_event();
  }
  if (const int signal = m_signals.take_stop()) {
    for (Child& child : m_running) {
      end_tree(child, signal);
      child.outcome.exit_status = 0;
      child.outcome.signal = signal;
      child.outcome.interrupted = true;
    }
  }
  for (Child& child : m_running) {
    if (!child.has_ended && child.keeper.collect(child.outcome)) {
      child.has_ended = true;
      if (child.outcome.signal != 0) {
        end_tree(child, SIGTERM); // a driver that has crashed leaves its passes behind
      }
    } else if (!child.has_ended && child.deadline > 0 && now() > child.deadline) {
      end_tree(child, SIGTERM); // srun must get the chance to cancel its step
      child.outcome.signal = SIGTERM;
      child.outcome.timed_out = true;
    }
    child.drain();
  }
  const auto ended = std::ranges::find_if(m_running, &Child::has_ended);
  if (ended == m_running.end()) {
    return std::nullopt;
  }
  return take(ended);
}

// What has lost its keeper is flagman's own child, so the tree is all that no other keeper holds.
void Children::end_tree(Child& child, int signal) {
  std::vector<int> others;
  for (const Child& other : m_running) {
    if (&other != &child && !other.has_ended) {
      others.push_back(other.keeper.id());
    }
  }
  const std::vector<int> stopped = end_descendants(signal, others, [&] { child.drain(); });
  append(child.outcome.stopped, stopped);
  while (!child.has_ended && !child.keeper.collect(child.outcome)) {
    kill(child.keeper.id(), SIGKILL); // its program is stuck in the kernel, or /proc is missing
    poll(nullptr, 0, 1);
  }
  child.has_ended = true;
  for (const int id : stopped) {
    waitpid(id, nullptr, WNOHANG);
  }
}

Children::Ended Children::take(Position child) {
  Ended ended = {child->tag, std::move(child->outcome)};
  ended.outcome.peak_memory = std::max(ended.outcome.peak_memory, m_peak_memory);
  m_running.erase(child);
  return ended;
}

Outcome Children::stop(size_t tag) {
  const auto child = std::ranges::find(m_running, tag, &Child::tag);
  if (!child->has_ended) {
    end_tree(*child, SIGTERM);
    child->outcome.signal = SIGTERM;
  }
  return take(child).outcome;
}

void Children::show_output(size_t tag) {
  const auto child = std::ranges::find(m_running, tag, &Child::tag);
  if (child->capture == Capture::held) {
    child->capture = Capture::diagnostics;
    show_held_output(child->outcome);
  }
}

void show_held_output(Outcome& outcome) {
  pass_on(Stream::error, outcome.unshown);
  outcome.unshown.clear();
}

int sleep_unless_stopped(double seconds, const HeldSignals& signals) {
  pollfd arrival = {signals.descriptor(), POLLIN, 0};
  poll(&arrival, 1, milliseconds_of(seconds));
  return signals.take_stop();
}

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

} // namespace flagman
