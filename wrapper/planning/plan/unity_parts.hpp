// Compiles a unity source in parts when the rules of its members differ.
//
// Each part is a unity source of its own, written beside the object, as unity_0_cxx.part2.cxx. Its
// name must not vary from run to run, because the object and a cache's key both hold it. `ld -r`
// then joins the parts' objects into the one that the build asked for.
#pragma once

#include "planning/command/job.hpp"
#include "planning/plan/decision.hpp"
#include "planning/plan/unity.hpp"

namespace flagman {

// Turns a command for the whole of `unity` into one for its part `number`, which holds `members`.
// Returns a note for the record. Fails for an object that cannot be joined with others.
Result<std::string> make_unity_part(EditedCommand& part, size_t number, const UnitySource& unity,
                                    std::span<const size_t> members);

Job join_job(const Decision& decision, std::string_view directory, Facts& facts);

} // namespace flagman
