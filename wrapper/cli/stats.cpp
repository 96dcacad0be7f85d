#include "cli/common.hpp"
#include "inspecting/ingest/recorded_build.hpp"
#include "inspecting/stats/savings.hpp"
#include "running/memory/memory_ledger.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/process/cores.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>

namespace flagman {
namespace {

struct Statistics {
  size_t commands = 0;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  Timeline timeline;
  std::vector<TargetCost> targets;
  std::vector<Cost> slowest;
  std::vector<Cost> largest;
  std::vector<Cost> last;
  // The savings are for a machine with these.
  size_t cores = 0;
  uint64_t memory = 0;
  Savings savings;
};

template <typename Measure>
std::vector<Cost> highest(const std::vector<Cost>& costs, size_t count, Measure Cost::* measure) {
  std::vector<Cost> top(std::min(count, costs.size()));
  std::ranges::partial_sort_copy(costs, top, std::greater(), measure, measure);
  return top;
}

// FLAGMAN_MEMORY's budget, or else what `auto` would come to.
Result<uint64_t> memory_to_assume() {
  Speedups unused;
  MemoryBudget budget;
  TRY_STATUS(apply_speed_variables(unused, budget));
  if (budget.kind == MemoryBudget::Kind::none) {
    budget.kind = MemoryBudget::Kind::automatic;
  }
  return budget_bytes(budget);
}

Result<Statistics> statistics_of(const std::vector<Cost>& costs, size_t top) {
  Statistics all = {.commands = costs.size(), .timeline = Timeline(costs)};
  for (const Cost& cost : costs) {
    all.wall_seconds += cost.wall_seconds;
    all.cpu_seconds += cost.cpu_seconds;
  }
  all.targets = costs_by_target(costs);
  all.targets.resize(std::min(top, all.targets.size()));
  all.slowest = highest(costs, top, &Cost::wall_seconds);
  all.largest = highest(costs, top, &Cost::peak_memory);
  all.last = costs_in_tail(costs, all.timeline);
  all.last.resize(std::min(top, all.last.size()));
  all.cores = usable_cores();
  all.memory = TRY(memory_to_assume());
  all.savings = savings_of(costs, all.timeline, all.cores, all.memory);
  return all;
}

void print_title(std::string_view title) {
  print_line("\n{}", styled(Stream::out, Style::bold, title));
}

void print_costs(std::string_view title, const std::vector<Cost>& costs) {
  const std::string here = join_path(optional_of(working_directory()).value_or("/"), "");
  print_title(title);
  for (const Cost& cost : costs) {
    print_line("{:9.2f} s {:7} MiB  {}{}", cost.wall_seconds, cost.peak_memory / k_mebibyte,
               cost.file.substr(cost.file.starts_with(here) ? here.size() : 0),
               cost.step == "compile" ? "" : formatted(" ({})", cost.step));
  }
}

void print_targets(const std::vector<TargetCost>& targets) {
  if (targets.empty() || (targets.size() == 1 && targets.front().name.empty())) {
    return;
  }
  print_title("By target");
  for (const TargetCost& target : targets) {
    print_line("{:9.2f} s {:9.2f} s of CPU  {} ({})", target.wall_seconds, target.cpu_seconds,
               target.name.empty() ? "in no target" : target.name,
               counted(target.commands, "command"));
  }
}

void print_savings(const Statistics& all) {
  const Savings& savings = all.savings;
  print_title(formatted("What each switch would save, with {} and {}", counted(all.cores, "core"),
                        size_text(all.memory)));
  std::string overlap = "nothing: no file went through nvcc step by step";
  if (savings.overlap_files > 0) {
    overlap = formatted("about {:.1f} s of the elapsed time, over {}", savings.overlap_seconds,
                        counted(savings.overlap_files, "file"));
  }
  std::string host_only = "nothing: no plain C++ file went through nvcc";
  if (savings.host_only_files > 0) {
    host_only = formatted("up to {:.1f} s of CPU time, over {} with no sign of device code",
                          savings.host_only_cpu_seconds, counted(savings.host_only_files, "file"));
  }
  std::string memory = formatted("nothing: -j{} fits as it is", all.cores);
  if (savings.jobs_without_budget < all.cores) {
    memory =
        formatted("about {:.1f} s: only -j{} is safe without a budget, which runs {} at a time",
                  savings.budget_seconds, savings.jobs_without_budget, savings.jobs_with_budget);
  }
  print_line("  overlap    {}\n  host-only  {}\n  memory     {}", overlap, host_only, memory);
}

void print_text(const Statistics& all) {
  const Timeline& timeline = all.timeline;
  print_line("{} took {:.1f} s in all, and {:.1f} s of CPU time.", counted(all.commands, "command"),
             all.wall_seconds, all.cpu_seconds);
  print_line(
      "{:.1f} s elapsed, with {:.1f} at a time on average and {} at most, which held up to {}.",
      timeline.elapsed_seconds, timeline.average_commands, timeline.most_commands,
      size_text(timeline.most_memory));
  print_targets(all.targets);
  print_costs("Slowest", all.slowest);
  print_costs("Largest in memory", all.largest);
  if (!all.last.empty()) {
    print_costs(
        formatted("Waited on for the last {:.1f} s, with half or more of the job slots idle",
                  timeline.tail_seconds),
        all.last);
  }
  print_savings(all);
}

void write_costs(JsonWriter& json, const std::vector<Cost>& costs) {
  json.objects(costs, [&](const Cost& cost) {
    json.field("file", cost.file);
    json.field("step", cost.step);
    json.field("wall_seconds", cost.wall_seconds);
    json.field("cpu_seconds", cost.cpu_seconds);
    json.field("peak_memory", cost.peak_memory);
  });
}

void write_savings(JsonWriter& json, const Statistics& all) {
  json.key("overlap").object([&] {
    json.field("cores", all.cores);
    json.field("files", all.savings.overlap_files);
    json.field("elapsed_seconds", all.savings.overlap_seconds);
  });
  json.key("host_only").object([&] {
    json.field("files", all.savings.host_only_files);
    json.field("cpu_seconds", all.savings.host_only_cpu_seconds);
  });
  json.key("memory").object([&] {
    json.field("budget", all.memory);
    json.field("jobs_without_budget", all.savings.jobs_without_budget);
    json.field("jobs_with_budget", all.savings.jobs_with_budget);
    json.field("elapsed_seconds", all.savings.budget_seconds);
  });
}

void write_statistics(JsonWriter& json, const Statistics& all) {
  json.field("commands", all.commands);
  json.field("wall_seconds", all.wall_seconds);
  json.field("cpu_seconds", all.cpu_seconds);
  json.field("elapsed_seconds", all.timeline.elapsed_seconds);
  json.field("average_at_a_time", all.timeline.average_commands);
  json.field("most_at_a_time", all.timeline.most_commands);
  json.field("most_memory", all.timeline.most_memory);
  json.key("targets").objects(all.targets, [&](const TargetCost& target) {
    json.field("name", target.name);
    json.field("commands", target.commands);
    json.field("wall_seconds", target.wall_seconds);
    json.field("cpu_seconds", target.cpu_seconds);
  });
  write_costs(json.key("slowest"), all.slowest);
  write_costs(json.key("largest"), all.largest);
  json.field("tail_seconds", all.timeline.tail_seconds);
  write_costs(json.key("tail"), all.last);
  json.key("savings").object([&] { write_savings(json, all); });
}

// In the Trace Event format, which Perfetto reads. Each host is a process, and each job slot a
// thread. `costs` are in the order of their starts.
std::string trace_of(std::span<const Cost> costs) {
  const auto microseconds = [](double seconds) { return std::llround(seconds * 1e6); };
  Words hosts;
  std::map<std::string, std::vector<double>> busy_until;
  JsonWriter json(2);
  const auto write_events = [&] {
    for (const Cost& cost : costs) {
      if (!has(hosts, cost.host)) {
        hosts.push_back(cost.host);
        json.object([&] {
          json.field("name", "process_name");
          json.field("ph", "M");
          json.field("pid", hosts.size());
          json.key("args").object([&] { json.field("name", cost.host); });
        });
      }
      std::vector<double>& slots = busy_until[cost.host];
      const auto slot = static_cast<size_t>(
          std::ranges::find_if(slots, [&](double end) { return end <= cost.start; }) -
          slots.begin());
      slots.resize(std::max(slots.size(), slot + 1));
      slots[slot] = cost.start + cost.wall_seconds;
      json.object([&] {
        json.field("name", file_name(cost.file));
        json.field("cat", cost.step);
        json.field("ph", "X");
        json.field("ts", microseconds(cost.start - costs.front().start));
        json.field("dur", microseconds(cost.wall_seconds));
        json.field("pid", std::ranges::find(hosts, cost.host) - hosts.begin() + 1);
        json.field("tid", slot + 1);
        json.key("args").object([&] {
          json.field("file", cost.file);
          json.field("cpu_seconds", cost.cpu_seconds);
          json.field("peak_memory", cost.peak_memory);
        });
      });
    }
  };
  json.object([&] { json.key("traceEvents").array(write_events); });
  return json.take();
}

Result<std::vector<Cost>> read_costs(const std::string& build) {
  std::vector<Cost> costs;
  QuickSearch search;
  Progress progress("records read");
  TRY(read_recorded_build(TRY(find_journal(build)), [&](const Record& record) {
    progress.step();
    costs.push_back(cost_of(record, search));
    return success();
  }));
  std::ranges::sort(costs, {}, &Cost::start);
  return costs;
}

Result<int> run(const Arguments& arguments) {
  size_t top = 10;
  if (arguments.has("top") && !llvm::to_integer(arguments.value("top"), top, 10)) {
    return fail(R"(--top takes a number, not "{}")", arguments.value("top"));
  }
  const std::vector<Cost> costs =
      TRY(read_costs(arguments.operands.empty() ? "" : arguments.operands.front()));
  if (arguments.has("trace")) {
    TRY_STATUS(replace_file(arguments.value("trace"), trace_of(costs)));
  }
  const Statistics all = TRY(statistics_of(costs, top));
  if (arguments.wants_json()) {
    print_json(2, [&](JsonWriter& json) { write_statistics(json, all); });
  } else {
    print_text(all);
  }
  return 0;
}

} // namespace

Subcommand stats_subcommand() {
  return {.operands = "[BUILD]",
          .summary = "Show where a recorded build's time and memory went, and what the speed "
                     "switches would save",
          .example = "flagman stats build --trace build.trace.json",
          .options = {{"top", "N", "how many of each to list, instead of 10"},
                      {"trace", "FILE", "also write a trace for Perfetto"},
                      k_format_option},
          .max_operands = 1,
          .run = run};
}

} // namespace flagman
