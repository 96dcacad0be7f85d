#include "inspecting/stats/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

namespace flagman {
namespace {

// Steps, in the order of a number that each comes with.
using StepQueue = std::set<std::pair<double, size_t>>;

size_t take_first(StepQueue& queue) {
  return queue.extract(queue.begin()).value().second;
}

} // namespace

Schedule schedule_on(size_t cores, std::span<const ScheduledStep> steps) {
  std::vector<std::vector<size_t>> users(steps.size());
  std::vector<size_t> unmet(steps.size());
  StepQueue waiting;
  StepQueue ready;
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const size_t need : steps[i].needs) {
      users[need].push_back(i);
    }
    unmet[i] = steps[i].needs.size();
    (unmet[i] == 0 ? ready : waiting).emplace(steps[i].rank, i);
  }
  Schedule schedule;
  StepQueue running; // by their ends
  std::vector<std::optional<size_t>> last_need(steps.size());
  std::optional<size_t> last;
  for (size_t ended = 0; ended < steps.size(); ++ended) {
    if (ready.empty() && running.empty()) {
      ready.insert(waiting.extract(waiting.begin()));
    }
    while (!ready.empty() && running.size() < std::max<size_t>(cores, 1)) {
      const size_t next = take_first(ready);
      running.emplace(schedule.seconds + steps[next].seconds, next);
    }
    schedule.seconds = running.begin()->first;
    const size_t step = take_first(running);
    for (const size_t user : users[step]) {
      if (--unmet[user] == 0 && waiting.erase({steps[user].rank, user}) > 0) {
        ready.emplace(steps[user].rank, user);
        last_need[user] = step;
      }
    }
    last = step;
  }
  for (; last; last = last_need[*last]) {
    schedule.path.push_back(*last);
  }
  std::ranges::reverse(schedule.path);
  return schedule;
}

Scaling scaling_of(std::span<const ScheduledStep> steps, size_t cores) {
  Scaling scaling = {.shortest = schedule_on(steps.size(), steps)};
  if (scaling.shortest.seconds <= 0) {
    return scaling;
  }
  double work = 0;
  for (const ScheduledStep& step : steps) {
    work += step.seconds;
  }
  // The same times, added in another order, may differ in their last bits.
  constexpr double rounding = 1e-9;
  scaling.deciding_cores =
      static_cast<size_t>(std::ceil(std::max(work / scaling.shortest.seconds - rounding, 1.0)));
  for (const size_t count : std::set{cores, 2 * cores, 4 * cores, scaling.deciding_cores}) {
    scaling.rows.push_back({count, schedule_on(count, steps).seconds});
  }
  return scaling;
}

} // namespace flagman
