#include "support/process/children.hpp"

#include "support/process/process_tree.hpp"

#include <algorithm>
#include <cmath>

#include <poll.h>
#include <sys/wait.h>

namespace flagman {
namespace {

// The kernel reports only the largest single process, so the sum has to be sampled.
constexpr double k_sample_seconds = 0.1;

int milliseconds_of(double seconds) {
  return static_cast<int>(std::ceil(std::max(seconds, 0.0) * 1000));
}

} // namespace

Children::~Children() {
  while (!m_running.empty()) {
    stop(m_running.front().tag);
  }
}

Status Children::start(size_t tag, const Process& process) {
  Child& child = m_running.emplace_back(tag, process.capture);
  if (Status failure = child.keeper.start(process, m_signals, child.channel.streams())) {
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

void Children::sleep_until_event(double seconds) {
  std::vector<pollfd> events = {{m_signals.descriptor(), POLLIN, 0}};
  for (const Child& child : m_running) {
    events.push_back({child.channel.descriptor(), POLLIN, 0});
  }
  poll(events.data(), events.size(), milliseconds_of(std::min(seconds, m_next_sample - now())));
}

void Children::sample_memory() {
  if (now() >= m_next_sample) {
    m_memory = memory_of_descendants();
    m_peak_memory = std::max(m_peak_memory, m_memory);
    m_next_sample = now() + k_sample_seconds;
  }
}

std::optional<Children::Ended> Children::wait(double seconds) {
  if (std::ranges::none_of(m_running, &Child::has_ended)) {
    sleep_until_event(seconds);
    sample_memory();
  }
  if (const int signal = m_signals.take_stop()) {
    interrupt_all(signal);
  }
  for (Child& child : m_running) {
    if (!child.has_ended && child.keeper.collect(child.outcome)) {
      child.has_ended = true;
      if (child.outcome.signal != 0) {
        end_tree(child, SIGTERM); // a driver that has crashed leaves its passes behind
      }
    } else if (!child.has_ended && child.deadline > 0 && now() > child.deadline) {
      end_tree(child, SIGKILL);
      child.outcome.signal = SIGKILL;
      child.outcome.timed_out = true;
    }
    child.channel.drain(child.outcome);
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
  const std::vector<int> stopped =
      end_descendants(signal, others, [&] { child.channel.drain(child.outcome); });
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

void Children::interrupt_all(int signal) {
  for (Child& child : m_running) {
    end_tree(child, signal);
    child.outcome.exit_status = 0;
    child.outcome.signal = signal;
    child.outcome.interrupted = true;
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
  child->channel.release(child->outcome);
}

int sleep_unless_stopped(double seconds, const HeldSignals& signals) {
  pollfd arrival = {signals.descriptor(), POLLIN, 0};
  poll(&arrival, 1, milliseconds_of(seconds));
  return signals.take_stop();
}

} // namespace flagman
