#include "inspecting/stats/timeline.hpp"

#include <algorithm>
#include <map>

namespace flagman {
namespace {

struct Event {
  double time = 0;
  bool is_start = false;
  const Cost* cost = nullptr;
};

std::vector<Stretch> stretches_of(std::span<const Cost> costs) {
  std::vector<Event> events;
  for (const Cost& cost : costs) {
    if (cost.ran_then && cost.end() > cost.start) {
      events.push_back({cost.start, true, &cost});
      events.push_back({cost.end(), false, &cost});
    }
  }
  std::ranges::sort(events, {}, &Event::time);
  std::vector<Stretch> stretches;
  Stretch current;
  for (const Event& event : events) {
    current.seconds = event.time - current.start;
    if (current.commands > 0 && current.seconds > 0) {
      stretches.push_back(current);
    }
    current.start = event.time;
    if (event.is_start) {
      current.commands += 1;
      current.that_could_overlap += static_cast<size_t>(event.cost->could_overlap);
      current.memory += event.cost->peak_memory;
    } else {
      current.commands -= 1;
      current.that_could_overlap -= static_cast<size_t>(event.cost->could_overlap);
      current.memory -= event.cost->peak_memory;
    }
  }
  return stretches;
}

} // namespace

std::string Cost::remark() const {
  if (sources > 1) {
    return output.empty() ? formatted(" and {}", counted(sources - 1, "more source"))
                          : formatted(" ({} sources)", sources);
  }
  return step == "compile" ? "" : formatted(" ({})", step);
}

Timeline::Timeline(std::span<const Cost> costs) : stretches(stretches_of(costs)) {
  double command_seconds = 0;
  for (const Stretch& stretch : stretches) {
    elapsed_seconds += stretch.seconds;
    command_seconds += stretch.seconds * static_cast<double>(stretch.commands);
    most_commands = std::max(most_commands, stretch.commands);
    most_memory = std::max(most_memory, stretch.memory);
  }
  if (elapsed_seconds > 0) {
    average_commands = command_seconds / elapsed_seconds;
  }
  for (auto stretch = stretches.rbegin();
       stretch != stretches.rend() && 2 * stretch->commands <= most_commands; ++stretch) {
    tail_start = stretch->start;
    tail_seconds += stretch->seconds;
  }
}

std::vector<Cost> costs_in_tail(std::span<const Cost> costs, const Timeline& timeline) {
  std::vector<Cost> in_tail;
  for (const Cost& cost : costs) {
    if (timeline.tail_seconds > 0 && cost.ran_then && cost.end() > timeline.tail_start) {
      in_tail.push_back(cost);
      in_tail.back().wall_seconds = cost.end() - std::max(cost.start, timeline.tail_start);
    }
  }
  std::ranges::sort(in_tail, std::greater(), &Cost::wall_seconds);
  return in_tail;
}

std::vector<TargetCost> costs_by_target(std::span<const Cost> costs) {
  std::map<std::string_view, TargetCost> by_name;
  for (const Cost& cost : costs) {
    TargetCost& target = by_name[cost.target];
    target.name = cost.target;
    target.commands += 1;
    target.wall_seconds += cost.wall_seconds;
    target.cpu_seconds += cost.cpu_seconds;
  }
  std::vector<TargetCost> targets;
  targets.reserve(by_name.size());
  for (auto& [name, target] : by_name) {
    targets.push_back(std::move(target));
  }
  std::ranges::sort(targets, std::greater(), &TargetCost::wall_seconds);
  return targets;
}

} // namespace flagman
