// The `language` and `compiler` actions, which choose the toolchain in the first pass.
#pragma once

#include "planning/policy/match_context.hpp"

namespace flagman {

// What the rules of the first pass ask for. Later rules override earlier ones.
struct Target {
  Language language = Language::none;
  std::string compiler;
};

Toolchain toolchain_for(const Target& target, const Command& command, const Toolchain& routed,
                        Facts& facts);

// Makes `command` one for `toolchain`, and says whether that changed it.
bool retarget(Command& command, const Target& target, const Toolchain& routed,
              const Toolchain& toolchain, Facts& facts);

} // namespace flagman
