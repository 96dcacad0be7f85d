#include "inspecting/stats/savings.hpp"

#include "planning/cmake/cmake.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <cmath>

namespace flagman {
namespace {

// How many times as fast overlap makes a compile.
struct OverlapGain {
  double with_one_idle_core = 1;
  double with_more = 1;
};
constexpr OverlapGain k_light_file = {1.35, 1.35};
constexpr OverlapGain k_file_of_large_kernels = {1.7, 2.5};

constexpr double k_host_only_speedup = 2.5;

// Release 1.1.0 could keep an object, which it touched at once and recorded with its earlier times.
bool ran_when_recorded(const Record& record) {
  if (record.release != "1.1.0" || record.step != Step::compile) {
    return true;
  }
  const std::optional<FileStatus> output = file_status(join_path(record.directory, record.output));
  return !output || std::abs(output->modified - record.start) >= record.wall_seconds / 4;
}

// Older records have no field for the shortcuts, but show the compiler and the cores that it used.
bool went_to_host(const Record& record) {
  const Family family = compiler_from_name(record.as_run(record.main_file()).front()).family;
  return record.host_only == Shortcut::taken || family == Family::gcc || family == Family::clang;
}

bool overlapped(const Record& record) {
  if (record.overlap != Shortcut::not_tried) {
    return record.overlap == Shortcut::taken;
  }
  return record.cpu_seconds > 1.1 * record.wall_seconds;
}

// CMake puts objects in a directory that is named after their target.
std::string target_of(const Record& record) {
  std::string_view target = cmake_target_in(record.output);
  for (size_t i = 0; target.empty() && record.is_link() && i < record.asked.size(); ++i) {
    target = cmake_target_in(record.asked[i]);
  }
  return std::string(target);
}

double overlap_seconds(const Timeline& timeline, size_t cores, OverlapGain gain) {
  double seconds = 0;
  for (const Stretch& stretch : timeline.stretches) {
    const size_t idle = cores - std::min(cores, stretch.commands);
    const double share_that_gains =
        static_cast<double>(std::min(stretch.that_could_overlap, idle)) /
        static_cast<double>(stretch.commands);
    const double speedup =
        idle > stretch.that_could_overlap ? gain.with_more : gain.with_one_idle_core;
    seconds += stretch.seconds * share_that_gains * (1 - (1 / speedup));
  }
  return seconds;
}

void add_budget(Savings& savings, std::span<const Cost> costs, size_t cores, uint64_t memory) {
  std::vector<uint64_t> peaks;
  double seconds = 0;
  double longest = 0;
  double byte_seconds = 0;
  for (const Cost& cost : costs) {
    peaks.push_back(cost.peak_memory);
    seconds += cost.wall_seconds;
    longest = std::max(longest, cost.wall_seconds);
    byte_seconds += cost.wall_seconds * static_cast<double>(cost.peak_memory);
  }
  std::ranges::sort(peaks, std::greater());
  size_t largest_that_fit = 0;
  for (uint64_t sum = 0; largest_that_fit < peaks.size(); ++largest_that_fit) {
    sum += peaks[largest_that_fit];
    if (sum > memory) {
      break;
    }
  }
  if (largest_that_fit == peaks.size() || byte_seconds == 0) {
    savings.jobs_without_budget = savings.jobs_with_budget = cores;
    return;
  }
  const double average_that_fit = static_cast<double>(memory) / (byte_seconds / seconds);
  savings.jobs_without_budget = std::clamp<size_t>(largest_that_fit, 1, cores);
  savings.jobs_with_budget =
      std::max(static_cast<size_t>(std::min(average_that_fit, static_cast<double>(cores))),
               savings.jobs_without_budget);
  const auto elapsed = [&](size_t jobs) {
    return std::max(seconds / static_cast<double>(jobs), longest);
  };
  savings.budget_seconds = elapsed(savings.jobs_without_budget) - elapsed(savings.jobs_with_budget);
}

} // namespace

Cost cost_of(const Record& record) {
  const std::string output =
      record.output.empty() ? "" : absolute_path(record.directory, record.output);
  const bool goes_by_output = record.sources.size() > 1 && !output.empty();
  return {.file = goes_by_output ? output : absolute_path(record.directory, record.main_file()),
          .output = output,
          .sources = record.sources.size(),
          .step = std::string(name_of(record.step)),
          .target = target_of(record),
          .host = record.host,
          .start = record.start,
          .wall_seconds = record.wall_seconds,
          .cpu_seconds = record.cpu_seconds,
          .peak_memory = record.peak_memory,
          .ran_then = ran_when_recorded(record),
          .failed = record.failed(),
          .is_cached = has_match(record.chain, "*ccache")};
}

Cost cost_of(const Record& record, QuickSearch& search) {
  const std::string& file = record.main_file();
  Cost cost = cost_of(record);
  cost.went_through_nvcc =
      record.step == Step::compile && record.toolchain.compiler.family == Family::nvcc &&
      named<Language>(record.language) == Language::cuda && !went_to_host(record);
  if (!cost.went_through_nvcc) {
    return cost;
  }
  cost.could_overlap = !overlapped(record);
  if (extension(file) != ".cu" && record.host_only == Shortcut::not_tried && cost.sources == 1 &&
      is_regular_file(cost.file)) {
    const Command command = Command::parse(record.as_run(file), Dialect::nvcc);
    cost.could_leave_nvcc = search.need_of(file, command, record.directory).empty();
  }
  return cost;
}

Savings savings_of(std::span<const Cost> costs, const Timeline& timeline, size_t cores,
                   uint64_t memory) {
  Savings savings = {.overlap_seconds = overlap_seconds(timeline, cores, k_light_file),
                     .most_overlap_seconds =
                         overlap_seconds(timeline, cores, k_file_of_large_kernels)};
  for (const Cost& cost : costs) {
    savings.overlap_files += static_cast<size_t>(cost.could_overlap);
    if (cost.could_leave_nvcc) {
      savings.host_only_files += 1;
      savings.host_only_cpu_seconds += cost.cpu_seconds * (1 - (1 / k_host_only_speedup));
    }
  }
  add_budget(savings, costs, cores, memory);
  return savings;
}

} // namespace flagman
