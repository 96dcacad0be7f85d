// The CMake configuration, such as Release, that a compile or a link belongs to.
#pragma once

#include "planning/toolchain/facts.hpp"

namespace flagman {

// A multi-configuration generator defines this as the configuration's name.
inline constexpr std::string_view k_configuration_macro = "CMAKE_INTDIR";

// What follows the target's directory in an object's path: "Debug" for
// CMakeFiles/app.dir/Debug/a.o. With a single configuration it is a folder of the sources, or
// empty.
std::string_view folder_below_target(std::string_view object);

// The object that a command writes, or else the first that it reads, among those of CMake's
// targets.
std::string_view cmake_object_of(const Command& command);

// Under Ninja Multi-Config. Empty under any other generator.
std::string configuration_among_several(const Command& command, std::string_view directory,
                                        Facts& facts);

// Under any generator. Empty outside CMake, without a build type, and for CMake's own checks.
std::string cmake_configuration(const Command& command, std::string_view directory, Facts& facts);

} // namespace flagman
