// The safer options that a search tries on a file. rules/ladders/ has them for each dialect.
//
//   safest = [{ add = ["-O0", "-fno-fast-math"] }]
//
//   [[rung]]
//   remedies = [
//     { add = ["-fno-strict-aliasing"], without = "type-based alias analysis" },
//     { add = ["-fwrapv"], without = "the assumption that signed integers never overflow" },
//   ]
//
// A ladder never holds an option that changes the ABI, since it is used on some files and not on
// others.
#pragma once

#include "planning/policy/conditions.hpp"

namespace flagman {

// The smallest change to a command that a search tells apart.
struct Remedy {
  Words add;
  Words remove;
  std::string without; // what the compiler then does without, for the rule's reason; may be empty

  auto operator<=>(const Remedy&) const = default;
};

// Remedies that are used together.
using Cure = std::vector<Remedy>;

// As a person would say it: "-O1 -fwrapv", "no --use_fast_math".
std::string cure_text(const Cure& cure);

struct Ladder {
  // Each is tried on all files at once, until one lets the test pass.
  std::vector<Cure> safest;
  // The narrowest first. A rung is tried whole, and if that cures, remedy by remedy.
  std::vector<Cure> rungs;
};

// The built-in ladder of `dialect`, with the remedies whose `when` holds for this command.
Result<Ladder> builtin_ladder(Dialect dialect, const MatchContext& context);

// The ladder of `--try`. Each of `tries` is a line of options, as a shell would split it.
Result<Ladder> ladder_of_tries(const Words& tries, Dialect dialect);

} // namespace flagman
