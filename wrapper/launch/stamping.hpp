// Gathers the records of all that went into a link, and writes them into its output.
#pragma once

#include "state/stale_files.hpp"

namespace flagman {

// `link` has just succeeded, and has run `command`. An output that is neither a program nor a
// shared library is left as it is.
Status stamp_program(const Record& link, const Command& command, const Sweep& sweep,
                     const std::string& project_file, Facts& facts);

} // namespace flagman
