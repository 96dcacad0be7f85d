#include "inspecting/stats/trace_events.hpp"

#include "support/json_writer.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace flagman {

std::string trace_of(std::vector<Cost> costs) {
  std::ranges::sort(costs, {}, &Cost::start);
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
        json.field("name",
                   formatted("{}{}", file_name(cost.file), cost.sources > 1 ? cost.remark() : ""));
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

} // namespace flagman
