#include "cli/common.hpp"
#include "inspecting/ingest/recorded_build.hpp"
#include "inspecting/stats/build_order.hpp"
#include "inspecting/stats/jumps.hpp"
#include "inspecting/stats/kokkos_users.hpp"
#include "inspecting/stats/savings.hpp"
#include "inspecting/stats/trace_events.hpp"
#include "planning/toolchain/disk_facts.hpp"
#include "running/memory/memory_ledger.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/process/cores.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

// What stats keeps of the records, in the order in which it read them.
struct MeasuredBuild {
  std::vector<Cost> costs;
  BuildOrder order;
  std::vector<KokkosUser> kokkos_users;
};

struct Statistics {
  size_t commands = 0;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  Timeline timeline;
  std::vector<TargetCost> targets;
  std::vector<Cost> slowest;
  std::vector<Cost> largest;
  std::vector<Cost> last;
  HeaderCost headers;
  std::vector<Cost> longest_path;
  std::vector<Cost> shown_of_path; // the slowest, where there are too many
  // The scaling and the savings are for a machine with these.
  size_t cores = 0;
  uint64_t memory = 0;
  Scaling scaling;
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

Result<Statistics> statistics_of(const MeasuredBuild& build, size_t top) {
  const std::vector<Cost>& costs = build.costs;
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
  all.headers = header_cost_of(build.kokkos_users);
  all.headers.ways.resize(std::min(top, all.headers.ways.size()));
  all.cores = usable_cores();
  all.scaling = scaling_of(build.order.steps(), all.cores);
  for (const size_t step : all.scaling.shortest.path) {
    if (step < costs.size()) { // the others are archives
      all.longest_path.push_back(costs[step]);
    }
  }
  all.shown_of_path = all.longest_path.size() > top
                          ? highest(all.longest_path, top, &Cost::wall_seconds)
                          : all.longest_path;
  all.memory = TRY(memory_to_assume());
  all.savings = savings_of(costs, all.timeline, all.cores, all.memory);
  return all;
}

void print_title(std::string_view title) {
  print_line("\n{}", styled(Stream::out, Style::bold, title));
}

void print_costs(std::string_view title, const std::vector<Cost>& costs) {
  print_title(title);
  for (const Cost& cost : costs) {
    print_line("{:9.2f} s {:7} MiB  {}{}", cost.wall_seconds, cost.peak_memory / k_mebibyte,
               from_here(cost.file), cost.remark());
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

void print_scaling(const Statistics& all) {
  const Scaling& scaling = all.scaling;
  if (scaling.rows.empty()) {
    return;
  }
  print_costs(formatted("The longest path: no number of cores takes the build below {:.1f} s",
                        scaling.shortest.seconds),
              all.shown_of_path);
  if (const size_t more = all.longest_path.size() - all.shown_of_path.size(); more > 0) {
    print_line("  and {}.", counted(more, "more command"));
  }
  print_line("  From {} on, this takes longer than an even share of all the work.",
             counted(scaling.deciding_cores, "core"));
  print_title("Elapsed time, computed from the recorded times and order");
  for (const auto& [cores, seconds] : scaling.rows) {
    print_line("{:9.2f} s on {}", seconds, counted(cores, "core"));
  }
}

// Such as "pointers.h:12 -> types.h:18 includes Kokkos_Core.hpp".
std::string text_of(const IncludeChain& chain) {
  Words places;
  for (const auto& [file, line] : chain.lines) {
    places.push_back(formatted("{}:{}", file_name(file), line));
  }
  return formatted("{} includes {}", places.empty() ? "the source itself" : join(places, " -> "),
                   chain.header);
}

void print_headers(const Statistics& all) {
  const HeaderCost& headers = all.headers;
  if (headers.files_without_kernel == 0 || all.cpu_seconds <= 0) {
    return;
  }
  print_title("Files that parse Kokkos but have no kernel of their own");
  print_line(
      "  {} of the {} that parse it took {:.1f} s of CPU time, which is {:.0f}% of the build's.",
      headers.files_without_kernel, headers.files, headers.cpu_seconds,
      100 * headers.cpu_seconds / all.cpu_seconds);
  for (const HeaderCost::Way& way : headers.ways) {
    print_line("  In {}, {}", counted(way.files, "file"), text_of(way.chain));
  }
  if (headers.unity_files > 0) {
    print_line("  A unity build of {}, {} at a time, would save about {:.1f} s of CPU time,\n"
               "  if the headers take {:.1f} s in each and the files' own names do not clash.",
               counted(headers.unity_files, "file"), k_unity_batch, headers.unity_cpu_seconds,
               headers.parse_seconds);
  }
}

void print_savings(const Statistics& all) {
  const Savings& savings = all.savings;
  print_title(formatted("What each switch would save, with {} and {}", counted(all.cores, "core"),
                        size_text(all.memory)));
  std::string overlap = "nothing: no file went through nvcc step by step";
  if (savings.overlap_files > 0) {
    overlap = formatted(
        "about {:.1f} s of the elapsed time over {}, or up to {:.1f} s with many large kernels",
        savings.overlap_seconds, counted(savings.overlap_files, "file"),
        savings.most_overlap_seconds);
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
  print_scaling(all);
  print_headers(all);
  print_savings(all);
}

void write_costs(JsonWriter& json, const std::vector<Cost>& costs) {
  json.objects(costs, [&](const Cost& cost) {
    json.field("file", cost.file);
    json.field("step", cost.step);
    json.field("sources", cost.sources);
    json.field("wall_seconds", cost.wall_seconds);
    json.field("cpu_seconds", cost.cpu_seconds);
    json.field("peak_memory", cost.peak_memory);
  });
}

void write_scaling(JsonWriter& json, const Statistics& all) {
  json.key("longest_path").object([&] {
    json.field("elapsed_seconds", all.scaling.shortest.seconds);
    json.field("decides_from_cores", all.scaling.deciding_cores);
    write_costs(json.key("commands"), all.longest_path);
  });
  json.key("computed").objects(all.scaling.rows, [&](const Scaling::Row& row) {
    json.field("cores", row.cores);
    json.field("elapsed_seconds", row.seconds);
  });
}

void write_headers(JsonWriter& json, const HeaderCost& headers) {
  json.field("files", headers.files);
  json.field("files_without_kernel", headers.files_without_kernel);
  json.field("cpu_seconds", headers.cpu_seconds);
  json.key("ways").objects(headers.ways, [&](const HeaderCost::Way& way) {
    json.field("files", way.files);
    json.key("through").objects(way.chain.lines, [&](const IncludeLine& include) {
      json.field("file", include.file);
      json.field("line", include.line);
    });
    json.field("header", way.chain.header);
  });
  json.key("unity").object([&] {
    json.field("files", headers.unity_files);
    json.field("batches", headers.unity_batches);
    json.field("parse_seconds", headers.parse_seconds);
    json.field("cpu_seconds", headers.unity_cpu_seconds);
  });
}

void write_savings(JsonWriter& json, const Statistics& all) {
  json.key("overlap").object([&] {
    json.field("cores", all.cores);
    json.field("files", all.savings.overlap_files);
    json.field("elapsed_seconds", all.savings.overlap_seconds);
    json.field("most_elapsed_seconds", all.savings.most_overlap_seconds);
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
  write_scaling(json, all);
  if (all.headers.files > 0) {
    json.key("kokkos").object([&] { write_headers(json, all.headers); });
  }
  json.key("savings").object([&] { write_savings(json, all); });
}

Result<RecordedBuild> timed_build(const std::string& name) {
  RecordedBuild build = TRY(RecordedBuild::find(name));
  if (build.stamp) {
    return fail("{} is a program, and its stamp holds no times; name its build instead", name);
  }
  if (!build.is_timed()) {
    report_note(formatted("{} has been trimmed, so a command that it only repeated has the time of "
                          "an earlier run",
                          name));
  }
  return build;
}

Result<std::vector<Cost>> costs_of(const std::string& name) {
  std::vector<Cost> costs;
  TRY(TRY(timed_build(name)).read([&](const Record& record) {
    costs.push_back(cost_of(record));
    return success();
  }));
  return costs;
}

Status print_jumps(const std::string& name, size_t top, const Arguments& arguments) {
  const std::string other = arguments.value("against");
  const std::vector<Cost> before = TRY(costs_of(other));
  const std::vector<Rerun> reruns = reruns_of(before, TRY(costs_of(name)));
  if (reruns.empty()) {
    return fail("{} and {} have no command in common that succeeded in both",
                name.empty() ? "this build" : name, other);
  }
  const std::vector<Jump> jumps = jumps_in(reruns);
  double cpu_before = 0;
  double cpu_after = 0;
  for (const Rerun& rerun : reruns) {
    cpu_before += rerun.before.cpu_seconds;
    cpu_after += rerun.after.cpu_seconds;
  }
  if (arguments.wants_json()) {
    print_json(2, [&](JsonWriter& json) {
      json.field("commands", reruns.size());
      json.field("cpu_seconds_before", cpu_before);
      json.field("cpu_seconds", cpu_after);
      json.key("jumps").objects(jumps, [&](const Jump& jump) {
        json.field("file", jump.after.file);
        write_jump(json, jump);
      });
    });
    return success();
  }
  print_line("{} that both builds have took {:.1f} s of CPU time, against {:.1f} s in {}.",
             counted(reruns.size(), "command"), cpu_after, cpu_before, other);
  print_title(jumps.empty() ? "No file's time or memory has jumped." : "Jumps in time or memory");
  for (const Jump& jump : std::span(jumps).first(std::min(top, jumps.size()))) {
    print_line("  {}{}: {}", from_here(jump.after.file), jump.after.remark(), figures_of(jump));
  }
  if (jumps.size() > top) {
    print_line("  and {} more.", jumps.size() - top);
  }
  return success();
}

Result<MeasuredBuild> measure(const std::string& name) {
  MeasuredBuild build;
  QuickSearch search;
  KokkosSearch kokkos;
  Progress progress("records read");
  TRY(TRY(timed_build(name)).read([&](const Record& record) {
    progress.step();
    DiskFacts facts;
    facts.recall(record.environment, record.toolchain);
    const Command command = Command::parse(record.asked, facts.dialect_of(record.asked.front()));
    build.costs.push_back(cost_of(record, search));
    build.order.add(record, command, facts);
    if (std::optional<KokkosUser> user = kokkos.user_of(record, command, build.costs.back())) {
      build.kokkos_users.push_back(std::move(*user));
    }
    return success();
  }));
  return build;
}

Result<int> run(const Arguments& arguments) {
  size_t top = 10;
  if (arguments.has("top") && !llvm::to_integer(arguments.value("top"), top, 10)) {
    return fail(R"(--top takes a number, not "{}")", arguments.value("top"));
  }
  const std::string name = arguments.operands.empty() ? "" : arguments.operands.front();
  if (arguments.has("trace")) {
    TRY_STATUS(replace_file(arguments.value("trace"), trace_of(TRY(costs_of(name)))));
  }
  if (arguments.has("against")) {
    TRY_STATUS(print_jumps(name, top, arguments));
    return 0;
  }
  const Statistics all = TRY(statistics_of(TRY(measure(name)), top));
  if (arguments.wants_json()) {
    print_json(2, [&](JsonWriter& json) { write_statistics(json, all); });
  } else {
    print_text(all);
  }
  return 0;
}

} // namespace

Subcommand stats_subcommand() {
  return {
      .operands = "[BUILD]",
      .summary = "Show where a recorded build's time and memory went, and what more cores "
                 "and the speed switches would save",
      .example = "flagman stats build --trace build.trace.json",
      .options = {{"top", "N", "how many of each to list, instead of 10"},
                  {"against", "BUILD", "name the files whose time or memory jumped since BUILD"},
                  {"trace", "FILE", "also write a trace for Perfetto"},
                  k_format_option},
      .max_operands = 1,
      .run = run};
}

} // namespace flagman
