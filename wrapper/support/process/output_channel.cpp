#include "support/process/output_channel.hpp"

#include "support/console.hpp"

#include <array>
#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

namespace flagman {
namespace {

// As after `> log 2>&1`, on a terminal and under Ninja. In /dev/null, order does not matter.
bool streams_lead_to_one_place() {
  struct stat output{};
  struct stat error{};
  if (fstat(STDOUT_FILENO, &output) != 0 || fstat(STDERR_FILENO, &error) != 0) {
    return false;
  }
  const bool is_same_file = output.st_dev == error.st_dev && output.st_ino == error.st_ino;
  return is_same_file && (!S_ISCHR(output.st_mode) || is_terminal(Stream::out));
}

} // namespace

OutputChannel::OutputChannel(Capture capture) : m_capture(capture) {
  if (capture == Capture::nothing) {
    return;
  }
  std::array<int, 2> ends{};
  if (capture != Capture::everything && is_terminal(Stream::error)) {
    open_terminal();
  } else if (pipe2(ends.data(), O_CLOEXEC) == 0) {
    m_reader = File(ends[0]);
    m_writer = File(ends[1]);
  }
  if (!m_writer || m_reader.descriptor() <= STDERR_FILENO) {
    // Out of descriptors, or started with a standard stream closed.
    m_reader = File();
    m_writer = File();
    return;
  }
  fcntl(m_reader.descriptor(), F_SETFL, O_NONBLOCK);
  if (capture == Capture::everything) {
    m_no_input = File(open("/dev/null", O_RDONLY | O_CLOEXEC));
  }
}

// A compiler colours and wraps its messages only if it writes to a terminal, so it is given one.
void OutputChannel::open_terminal() {
  m_reader = File(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!m_reader || unlockpt(m_reader.descriptor()) != 0) {
    return;
  }
  m_writer = File(open(ptsname(m_reader.descriptor()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios settings{};
  tcgetattr(m_writer.descriptor(), &settings);
  cfmakeraw(&settings);
  tcsetattr(m_writer.descriptor(), TCSANOW, &settings);
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  ioctl(m_writer.descriptor(), TIOCSWINSZ, &size);
}

Keeper::Streams OutputChannel::streams() const {
  Keeper::Streams streams = {.input = m_no_input.descriptor(), .error = m_writer.descriptor()};
  if (m_writer && (m_capture == Capture::everything || streams_lead_to_one_place())) {
    streams.output = m_writer.descriptor();
  }
  return streams;
}

void OutputChannel::drain(Outcome& outcome) {
  std::array<char, 4096> buffer; // NOLINT(cppcoreguidelines-pro-type-member-init)
  // Bounded, so that a compiler that never pauses cannot keep a signal waiting.
  for (int round = 0; m_reader && round < 256; ++round) {
    const ssize_t count = read(m_reader.descriptor(), buffer.data(), buffer.size());
    if (count <= 0) {
      if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
        m_reader = File();
      }
      return;
    }
    const std::string_view chunk(buffer.data(), static_cast<size_t>(count));
    if (m_capture == Capture::diagnostics) {
      pass_on(Stream::error, chunk);
    } else if (m_capture == Capture::held) {
      outcome.unshown += chunk;
    }
    // The first error and the last lines both matter, so the middle is what goes.
    outcome.output += chunk;
    if (outcome.output.size() > k_kept_output) {
      outcome.output.erase(k_kept_output / 2, k_kept_output / 4);
    }
  }
}

void OutputChannel::release(Outcome& outcome) {
  if (m_capture == Capture::held) {
    m_capture = Capture::diagnostics;
    show_held_output(outcome);
  }
}

void show_held_output(Outcome& outcome) {
  pass_on(Stream::error, outcome.unshown);
  outcome.unshown.clear();
}

} // namespace flagman
