#include "inspecting/bisect/caveats.hpp"

#include "support/paths.hpp"

namespace flagman {
namespace {

constexpr std::string_view k_link_time_optimisation =
    "-flto -flto=* -ipo -dlto --dlink-time-opt -qipa -qipa=* -Mipa* -hwp *code=lto_*";
constexpr std::string_view k_fast_math = "-Ofast -ffast-math";

// The first word of the command that fits one of `globs`; empty if none does.
std::string option_of(const Record& record, std::string_view globs) {
  for (const std::string& word : record.as_run()) {
    if (any_glob_matches(globs, word)) {
      return word;
    }
  }
  return "";
}

} // namespace

Words link_caveats(const BuildGraph& graph, SearchOutcome outcome) {
  std::string optimises;
  std::string flushes;
  for (const auto& [key, record] : graph.records()) {
    if (optimises.empty()) {
      optimises = option_of(record, k_link_time_optimisation);
    }
    if (flushes.empty() && graph.is_linked(key)) {
      flushes = option_of(record, k_fast_math);
    }
  }
  Words caveats;
  if (!optimises.empty()) {
    caveats.push_back(formatted(
        "The build uses link-time optimisation (LTO, {}), which generates code across files at the "
        "link. A rule takes its files out of it, which may be all that cures them: search again "
        "without it.",
        optimises));
  }
  if (!flushes.empty() && outcome == SearchOutcome::no_cure) {
    caveats.push_back(formatted("A link has {}, which makes the whole program flush tiny numbers "
                                "to zero. No option on a file undoes that.",
                                flushes));
  }
  return caveats;
}

} // namespace flagman
