// The commit that a source tree has checked out.
//
// It is read from the repository's files. Compute nodes may lack git, and a repository's settings
// can have git run programs.
#pragma once

#include "state/stale_files.hpp"

namespace flagman {

// Of the nearest repository at or above `directory`. Empty when there is none, or it has no commit.
std::string commit_around(std::string_view directory);

// Of the project that the command belongs to, although its source may lie in a submodule.
std::string commit_of_sources(const Record& record, const Sweep& sweep);

} // namespace flagman
