#include "state/kept_output.hpp"

namespace flagman {
namespace {

constexpr size_t k_kept_first = 8192;
constexpr size_t k_kept_last = 8192;
// Of what leads up to the first error, such as "In instantiation of".
constexpr size_t k_lead_in = 2048;
// So that one line with a template's whole name does not use up the room.
constexpr size_t k_max_line = 1000;
constexpr std::string_view k_gap = "[...]\n";

// Where the first line starts that reports an error. Pages of warnings may come before it.
size_t first_error(std::string_view output) {
  for (std::string_view rest = output; !rest.empty();) {
    const size_t start = output.size() - rest.size();
    const std::string line = lower(without_colours(take_line(rest)));
    for (const char* sign : {"error:", "error #", "error  ", "undefined reference", "-s-0"}) {
      if (contains(line, sign) && !contains(line, "warning:") && !contains(line, " | ")) {
        return start;
      }
    }
  }
  return 0;
}

// The start of the first whole line at or after `offset`.
size_t next_line_start(std::string_view text, size_t offset) {
  if (offset == 0) {
    return 0;
  }
  return std::min(text.find('\n', offset - 1), text.size() - 1) + 1;
}

} // namespace

std::string kept_output(std::string_view output) {
  if (output.size() <= k_kept_first + k_kept_last) {
    return std::string(output);
  }
  const size_t error = first_error(output);
  const size_t start = next_line_start(output, error - std::min(error, k_lead_in));
  std::string kept(start > 0 ? k_gap : "");
  std::string_view rest = output.substr(start);
  while (!rest.empty() && kept.size() < k_kept_first) {
    const std::string_view line = take_line(rest);
    kept.append(line.substr(0, k_max_line)).append(line.size() > k_max_line ? "...\n" : "\n");
  }
  if (rest.size() > k_kept_last) {
    const size_t cut = rest.size() - k_kept_last;
    const size_t whole_line = next_line_start(rest, cut);
    rest.remove_prefix(whole_line < rest.size() ? whole_line : cut);
    kept += k_gap;
  }
  return kept.append(rest);
}

} // namespace flagman
