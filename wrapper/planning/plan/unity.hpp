// The sources that CMake and Meson generate for a unity build.
//
// Such a source is a list of #include lines, one for each of the project's sources in its batch.
// Those are its members.
//
// CMake may put further lines around each: the macro of UNITY_BUILD_UNIQUE_ID, the project's
// UNITY_BUILD_CODE_BEFORE_INCLUDE and _AFTER_INCLUDE, and an #if for a source of one configuration.
//
// When the members' rules differ, it is compiled in parts. Each is a unity source of its own,
// written beside the object, as unity_0_cxx.part2.cxx. Its name must not vary from run to run,
// because the object and a cache's key both hold it. `ld -r` then joins the parts' objects into the
// one that the build asked for.
#pragma once

#include "planning/command/job.hpp"
#include "planning/plan/decision.hpp"

namespace flagman {

struct UnityMember {
  std::string path; // absolute
  std::string text; // its #include, with the lines around it
};
using UnitySource = std::vector<UnityMember>;

// Goes by the absolute path alone.
bool is_unity_source(std::string_view path);

// The members that `command`, run in `directory`, compiles. None when `path` cannot be read.
UnitySource read_unity_source(const std::string& path, const Command& command,
                              std::string_view directory, Facts& facts);
// Only their paths.
Words unity_members(const std::string& path, const Command& command, std::string_view directory,
                    Facts& facts);

// Turns a command for a whole unity source into one for its part `number`, which holds `members`.
// Returns a note for the record. Fails for an object that cannot be joined with others.
Result<std::string> make_unity_part(EditedCommand& part, size_t number, const UnitySource& members);

Job join_job(const Decision& decision, std::string_view directory, Facts& facts);

} // namespace flagman
