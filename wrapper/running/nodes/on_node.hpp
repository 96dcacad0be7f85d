// The flagman that the scheduler starts on another node. It compiles, and prints a report.
#pragma once

#include "support/error.hpp"

namespace flagman {

inline constexpr std::string_view k_node_program = "handed-over-compile";
// Unlike arguments, a variable stays out of Slurm's accounts, and a lone ":" does not split it.
inline constexpr const char* k_handover_variable = "FLAGMAN_HANDOVER";
// The report follows it. A site's prolog may write to the same stream.
inline constexpr std::string_view k_report_mark = "\nflagman-report ";
// Beyond this, make would misjudge the dates of a node's files.
inline constexpr double k_most_skew_seconds = 1;

// Whether this is that flagman. `words` follow its "--".
bool is_on_node(const Words& words);
// Its whole work.
Result<int> run_on_node();

} // namespace flagman
