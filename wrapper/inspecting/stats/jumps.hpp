// The commands that take much more time or memory than they did.
#pragma once

#include "inspecting/stats/timeline.hpp"
#include "support/json_writer.hpp"

namespace flagman {

// Two runs of the command for one output.
struct Rerun {
  Cost before;
  Cost after;
};

struct Jump : Rerun {
  bool in_time = false;
  bool in_memory = false;
};

// The commands that both builds have, wherever those lie. Those that failed are left out.
std::vector<Rerun> reruns_of(std::span<const Cost> before, std::span<const Cost> after);

// The one that has lost the most time first.
std::vector<Jump> jumps_in(std::span<const Rerun> reruns);

// Such as "26.0 s -> 2009.0 s, 410 MiB -> 7.9 GiB".
std::string figures_of(const Jump& jump);
void write_jump(JsonWriter& json, const Jump& jump);

} // namespace flagman
