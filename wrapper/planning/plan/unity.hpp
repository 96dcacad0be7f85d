// Reads the sources that CMake and Meson generate for a unity build.
//
// Such a source is a list of #include lines, one for each of the project's sources in its batch.
// Those are its members.
//
// CMake may put further lines around each: the macro of UNITY_BUILD_UNIQUE_ID, the project's
// UNITY_BUILD_CODE_BEFORE_INCLUDE and _AFTER_INCLUDE, and an #if for a source of one configuration.
#pragma once

#include "planning/toolchain/facts.hpp"

namespace flagman {

struct UnitySource {
  struct Member {
    std::string path; // absolute
    std::string text; // its #include, with the lines around it
  };

  std::vector<Member> members;
};

// Goes by the absolute path alone.
bool is_unity_source(std::string_view path);

// The members that `command`, run in `directory`, compiles. None when `path` cannot be read.
UnitySource read_unity_source(const std::string& path, const Command& command,
                              std::string_view directory, Facts& facts);
// Only their paths.
Words unity_members(const std::string& path, const Command& command, std::string_view directory,
                    Facts& facts);

} // namespace flagman
