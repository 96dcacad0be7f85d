#include "catch.hpp"
#include "inspecting/stats/savings.hpp"

#include <cmath>

namespace flagman {
namespace {

constexpr uint64_t k_gibibyte = uint64_t{1} << 30;

Cost ran(std::string file, double start, double end, uint64_t gibibytes = 1) {
  return {.file = std::move(file),
          .start = start,
          .wall_seconds = end - start,
          .cpu_seconds = end - start,
          .peak_memory = gibibytes * k_gibibyte};
}

TEST_CASE("A timeline leaves out pauses, and finds what the build waited on") {
  const std::vector<Cost> costs = {ran("a", 100, 104), ran("b", 100, 104), ran("c", 100, 104, 3),
                                   ran("slow", 100, 110), ran("link", 500, 502)};
  const Timeline timeline(costs);
  CHECK(timeline.elapsed_seconds == 12);
  CHECK(timeline.average_commands == 2);
  CHECK(timeline.most_commands == 4);
  CHECK(timeline.most_memory == 6 * k_gibibyte);
  CHECK(timeline.tail_seconds == 8);
  const std::vector<Cost> tail = costs_in_tail(costs, timeline);
  REQUIRE(tail.size() == 2);
  CHECK((tail[0].file == "slow" && tail[0].wall_seconds == 6));
  CHECK(tail[1].file == "link");
}

TEST_CASE("A serial build has no tail, and an empty one no time") {
  const std::vector<Cost> costs = {ran("a", 1, 2), ran("b", 2, 3)};
  CHECK(Timeline(costs).most_commands == 1);
  CHECK(costs_in_tail(costs, Timeline(costs)).empty());
  CHECK(Timeline(std::vector<Cost>{}).elapsed_seconds == 0);
}

TEST_CASE("Overlap saves only while a core is idle") {
  std::vector<Cost> costs = {ran("a", 0, 10), ran("b", 0, 23)};
  costs[0].could_overlap = costs[1].could_overlap = true;
  const auto saved = [&](size_t cores) {
    return savings_of(costs, Timeline(costs), cores, k_gibibyte).overlap_seconds;
  };
  CHECK(saved(1) == 0);
  CHECK(std::round(saved(2)) == 3);
  CHECK(saved(4) > saved(2));
}

TEST_CASE("Files of large kernels gain more from overlap, and more still from many cores") {
  std::vector<Cost> costs = {ran("a", 0, 17)};
  costs[0].could_overlap = true;
  const auto on = [&](size_t cores) { return savings_of(costs, Timeline(costs), cores, 0); };
  CHECK(on(1).most_overlap_seconds == 0);
  CHECK(std::round(on(2).most_overlap_seconds) == 7);
  CHECK(std::round(on(16).most_overlap_seconds) == 10);
  CHECK(on(2).overlap_seconds < on(2).most_overlap_seconds);
  CHECK(on(16).overlap_seconds == on(2).overlap_seconds);
}

TEST_CASE("A budget saves where a few large files force a low -j on all") {
  std::vector<Cost> costs(60, ran("small", 0, 10));
  costs.insert(costs.end(), 4, ran("large", 0, 10, 7));
  const Savings tight = savings_of(costs, Timeline(costs), 8, 16 * k_gibibyte);
  CHECK(tight.jobs_without_budget == 2);
  CHECK(tight.jobs_with_budget == 8);
  CHECK(tight.budget_seconds == 320 - 80);
  CHECK(savings_of(costs, Timeline(costs), 8, 64 * k_gibibyte).budget_seconds == 0);
}

} // namespace
} // namespace flagman
