// The switches for speed and memory, which a rule file or a variable turns on.
#pragma once

#include "support/error.hpp"

namespace flagman {

struct Speedups {
  bool overlap = false;
  bool host_only = false;
};

struct MemoryBudget {
  enum class Kind : uint8_t { none, fixed, automatic };

  Kind kind = Kind::none;
  uint64_t bytes = 0; // of a fixed budget
};

// "overlap,host-only". An empty list, or "off", turns both off.
Result<Speedups> parse_speedups(std::string_view text);
// "12G", "1.5 GiB", "auto" or "off". Units are powers of 1024.
Result<MemoryBudget> parse_memory_budget(std::string_view text);

// FLAGMAN_SPEED and FLAGMAN_MEMORY, where they are set, replace what the rule files said.
Status apply_speed_variables(Speedups& speed, MemoryBudget& memory);

// "300 MiB" or "1.5 GiB".
std::string size_text(uint64_t bytes);

} // namespace flagman
