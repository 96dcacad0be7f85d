#include "cli/common.hpp"
#include "launch/recorded_build.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>

namespace flagman {
namespace {

struct Cost {
  std::string file; // the source, or a link's output
  std::string step;
  std::string host;
  double start = 0;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  uint64_t peak_memory = 0;
};

template <typename Measure>
std::vector<Cost> highest(const std::vector<Cost>& costs, size_t count, Measure Cost::* measure) {
  std::vector<Cost> top(std::min(count, costs.size()));
  std::ranges::partial_sort_copy(costs, top, std::greater(), measure, measure);
  return top;
}

// The Trace Event format, which Perfetto reads. Each host is a process, and each job slot a thread.
std::string trace_of(const std::vector<Cost>& costs) {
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

void print_table(std::string_view title, const std::vector<Cost>& costs) {
  const std::string here = join_path(optional_of(working_directory()).value_or("/"), "");
  print_line("\n{}", styled(Stream::out, Style::bold, title));
  for (const Cost& cost : costs) {
    print_line("{:9.2f} s {:7} MiB  {}{}", cost.wall_seconds, cost.peak_memory / k_mebibyte,
               cost.file.substr(cost.file.starts_with(here) ? here.size() : 0),
               cost.step == "compile" ? "" : formatted(" ({})", cost.step));
  }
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

Result<int> run(const Arguments& arguments) {
  size_t top = 10;
  if (arguments.has("top") && !llvm::to_integer(arguments.value("top"), top, 10)) {
    return fail(R"(--top takes a number, not "{}")", arguments.value("top"));
  }
  std::vector<Cost> costs;
  Cost total;
  {
    Progress progress("records read");
    TRY(read_recorded_build(
        TRY(find_journal(arguments.operands.empty() ? "" : arguments.operands.front())),
        [&](const Record& record) {
          progress.step();
          costs.push_back(
              {absolute_path(record.directory,
                             record.sources.empty() ? record.output : record.sources.front()),
               record.step, record.host, record.start, record.wall_seconds, record.cpu_seconds,
               record.peak_memory});
          total.wall_seconds += record.wall_seconds;
          total.cpu_seconds += record.cpu_seconds;
          return success();
        }));
  }
  std::ranges::sort(costs, {}, &Cost::start);
  TRY_STATUS(arguments.has("trace") ? replace_file(arguments.value("trace"), trace_of(costs))
                                    : success());

  if (arguments.wants_json()) {
    print_json(2, [&](JsonWriter& json) {
      json.field("commands", costs.size());
      json.field("wall_seconds", total.wall_seconds);
      json.field("cpu_seconds", total.cpu_seconds);
      write_costs(json.key("slowest"), highest(costs, top, &Cost::wall_seconds));
      write_costs(json.key("largest"), highest(costs, top, &Cost::peak_memory));
    });
    return 0;
  }
  print_line("{} took {:.1f} s in all, and {:.1f} s of CPU time.", counted(costs.size(), "command"),
             total.wall_seconds, total.cpu_seconds);
  print_table("Slowest", highest(costs, top, &Cost::wall_seconds));
  print_table("Largest in memory", highest(costs, top, &Cost::peak_memory));
  return 0;
}

} // namespace

Subcommand stats_subcommand() {
  return {.name = "stats",
          .operands = "[BUILD]",
          .summary = "List the slowest and the largest compiles of a recorded build",
          .example = "flagman stats build --trace build.trace.json",
          .options = {{"top", "N", "how many of each to list, instead of 10"},
                      {"trace", "FILE", "also write a trace for Perfetto"},
                      k_format_option},
          .max_operands = 1,
          .run = run};
}

} // namespace flagman
