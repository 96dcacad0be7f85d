#include "inspecting/stats/jumps.hpp"

#include "inspecting/diff/roots.hpp"
#include "planning/config/speed.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace flagman {
namespace {

struct Threshold {
  double factor = 1;
  double amount = 0;

  bool is_passed(double before, double after) const {
    return after >= before * factor && after - before >= amount;
  }
};

// A compile that shares its core with another takes over half as much CPU time again.
constexpr auto k_cpu_thresholds = std::to_array<Threshold>({{3, 0.25}, {2, 1}, {1.75, 30}});
// For a compiler that waits, or that works on another host. The factor is on top of the build's.
constexpr Threshold k_wall_threshold = {3, 1};
constexpr Threshold k_memory_threshold = {1.5, 50 * k_mebibyte};
// Clang takes 50 MiB more than GCC for any file at all.
constexpr double k_most_general_growth = 100 * k_mebibyte;

bool ran_twice(const Rerun& rerun) {
  return rerun.before.start != rerun.after.start && rerun.before.wall_seconds > 0 &&
         !rerun.before.failed && !rerun.after.failed;
}

// The median over the commands that ran twice, if there are enough of them.
std::optional<double> typical(std::span<const Rerun> reruns, double (*measure)(const Rerun&)) {
  std::vector<double> values;
  for (const Rerun& rerun : reruns) {
    if (ran_twice(rerun)) {
      values.push_back(measure(rerun));
    }
  }
  std::ranges::sort(values);
  return values.size() < 3 ? std::nullopt : std::optional(values[(values.size() - 1) / 2]);
}

double slowdown_of(const Rerun& rerun) {
  return rerun.after.wall_seconds / rerun.before.wall_seconds;
}

double growth_of(const Rerun& rerun) {
  return static_cast<double>(rerun.after.peak_memory) -
         static_cast<double>(rerun.before.peak_memory);
}

Roots roots_of(std::span<const Cost> before, std::span<const Cost> after) {
  std::unordered_map<std::string_view, const Cost*> by_name;
  for (const Cost& cost : before) {
    by_name.emplace(file_name(cost.file), &cost);
  }
  std::vector<Roots::PathPair> files;
  std::vector<Roots::PathPair> outputs;
  for (const Cost& cost : after) {
    if (const auto other = by_name.find(file_name(cost.file)); other != by_name.end()) {
      if (cost.sources == 1) {
        files.emplace_back(other->second->file, cost.file);
      }
      outputs.emplace_back(other->second->output, cost.output);
    }
  }
  Roots roots;
  roots.add_likeliest(files);
  roots.add_likeliest(outputs);
  return roots;
}

} // namespace

std::vector<Rerun> reruns_of(std::span<const Cost> before, std::span<const Cost> after) {
  const Roots roots = roots_of(before, after);
  const auto key_of = [&](const Cost& cost) {
    return formatted("{}\n{}\n{}", roots.hide_in(cost.file), roots.hide_in(cost.output), cost.step);
  };
  std::unordered_map<std::string, const Cost*> by_key;
  std::unordered_multimap<std::string, const Cost*> by_file;
  for (const Cost& cost : before) {
    by_key[key_of(cost)] = &cost;
    by_file.emplace(roots.hide_in(cost.file) + cost.step, &cost);
  }
  std::vector<Rerun> reruns;
  for (const Cost& cost : after) {
    const Cost* earlier = by_key[key_of(cost)];
    const std::string file = roots.hide_in(cost.file) + cost.step;
    if (earlier == nullptr && by_file.count(file) == 1) { // its object has moved
      earlier = by_file.find(file)->second;
    }
    if (earlier != nullptr && !earlier->failed && !cost.failed) {
      reruns.push_back({*earlier, cost});
    }
  }
  return reruns;
}

std::vector<Jump> jumps_in(std::span<const Rerun> reruns) {
  // A busy machine or another compiler is no file's doing.
  const double slowdown = std::max(typical(reruns, slowdown_of).value_or(1), 1.0);
  const double growth =
      std::clamp(typical(reruns, growth_of).value_or(0), 0.0, k_most_general_growth);
  std::vector<Jump> jumps;
  for (const Rerun& rerun : reruns) {
    const Cost& before = rerun.before;
    const Cost& after = rerun.after;
    const bool in_cpu = std::ranges::any_of(k_cpu_thresholds, [&](const Threshold& threshold) {
      return threshold.is_passed(before.cpu_seconds, after.cpu_seconds);
    });
    const bool in_wall =
        k_wall_threshold.is_passed(before.wall_seconds * slowdown, after.wall_seconds);
    const bool in_memory = k_memory_threshold.is_passed(
        static_cast<double>(before.peak_memory) + growth, static_cast<double>(after.peak_memory));
    if (ran_twice(rerun) && (in_cpu || in_wall || in_memory)) {
      jumps.push_back({rerun, in_cpu || in_wall, in_memory});
    }
  }
  std::ranges::sort(jumps, {}, [](const Jump& jump) {
    return std::pair(jump.before.wall_seconds - jump.after.wall_seconds, jump.after.file);
  });
  return jumps;
}

std::string figures_of(const Jump& jump) {
  Words figures;
  if (jump.in_time) {
    figures.push_back(
        formatted("{:.2f} s -> {:.2f} s", jump.before.wall_seconds, jump.after.wall_seconds));
  }
  if (jump.in_memory) {
    figures.push_back(formatted("{} -> {}", size_text(jump.before.peak_memory),
                                size_text(jump.after.peak_memory)));
  }
  if (jump.before.is_cached) {
    figures.emplace_back("unless the cache had it before");
  }
  return join(figures, ", ");
}

void write_jump(JsonWriter& json, const Jump& jump) {
  json.field("step", jump.after.step);
  json.field("in_time", jump.in_time);
  json.field("in_memory", jump.in_memory);
  for (const auto& [key, cost] : {std::pair("before", &jump.before), {"after", &jump.after}}) {
    json.key(key).object([&, cost = cost] {
      json.field("wall_seconds", cost->wall_seconds);
      json.field("cpu_seconds", cost->cpu_seconds);
      json.field("peak_memory", cost->peak_memory);
      json.field("cached", cost->is_cached);
    });
  }
}

} // namespace flagman
