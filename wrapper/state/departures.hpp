// The outputs that have a record, although their source or target has left a CMake project.
#pragma once

#include "planning/cmake/cmake_project.hpp"
#include "state/stale_files.hpp"

namespace flagman {

bool has_left_project(const Record& record, CMakeProjects& projects);

// Their keys, for the first command of a run under CMake to record. Only CMake's present files can
// be read, so nothing else would later tell what a build consisted of.
std::optional<Words> departed_outputs(const Sweep& sweep);

} // namespace flagman
