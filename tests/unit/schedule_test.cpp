#include "catch.hpp"
#include "inspecting/stats/schedule.hpp"
#include "support/text.hpp"

#include <random>

namespace flagman {
namespace {

using Path = std::vector<size_t>;

TEST_CASE("The longest path need not hold the slowest step") {
  const std::vector<ScheduledStep> steps = {{10, 0}, {6, 1}, {7, 2, {1}}, {2, 3, {0, 2}}};
  const Scaling scaling = scaling_of(steps, 1);
  CHECK(scaling.shortest.seconds == 15);
  CHECK(scaling.shortest.path == Path{1, 2, 3});
  CHECK(scaling.deciding_cores == 2);
  REQUIRE(scaling.rows.size() == 3);
  CHECK((scaling.rows[0].cores == 1 && scaling.rows[0].seconds == 25));
  CHECK((scaling.rows[2].cores == 4 && scaling.rows[2].seconds == 15));
}

TEST_CASE("A long step that starts last holds a build up") {
  std::vector<ScheduledStep> steps = {{5, 1}, {5, 2}, {10, 3}};
  CHECK(schedule_on(2, steps).seconds == 15);
  steps.back().rank = 0;
  CHECK(schedule_on(2, steps).seconds == 10);
}

TEST_CASE("A circle of needs is broken at its first step, and no steps take no time") {
  const std::vector<ScheduledStep> steps = {{1, 5, {1}}, {2, 4, {0}}, {4, 6, {0}}};
  CHECK(schedule_on(3, steps).path == Path{1, 0, 2});
  CHECK(schedule_on(3, steps).seconds == 7);
  CHECK(scaling_of({}, 4).rows.empty());
}

TEST_CASE("Any schedule lies between the longest path and Graham's bound") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::vector<ScheduledStep> steps(1 + (random() % 20));
    std::vector<double> ends;
    double work = 0;
    for (ScheduledStep& step : steps) {
      step = {static_cast<double>(random() % 10), static_cast<double>(random() % 10)};
      double start = 0;
      for (size_t count = ends.empty() ? 0 : random() % 3; count > 0; --count) {
        step.needs.push_back(random() % ends.size());
        start = std::max(start, ends[step.needs.back()]);
      }
      ends.push_back(start + step.seconds);
      work += step.seconds;
    }
    const double longest = std::ranges::max(ends);
    const Schedule shortest = scaling_of(steps, 1).shortest;
    CHECK(shortest.seconds == longest);
    double on_path = 0;
    for (size_t i = 0; i < shortest.path.size(); ++i) {
      on_path += steps[shortest.path[i]].seconds;
      CHECK((i == 0 || has(steps[shortest.path[i]].needs, shortest.path[i - 1])));
    }
    CHECK(on_path == longest);
    const size_t cores = 1 + (random() % 4);
    const double share = work / static_cast<double>(cores);
    CHECK(schedule_on(cores, steps).seconds >= std::max(share, longest));
    CHECK(schedule_on(cores, steps).seconds <= share + longest);
  }
}

} // namespace
} // namespace flagman
