// Whether a command goes to nvcc although it did not ask for it by name.
#pragma once

#include "planning/plan/request.hpp"
#include "planning/policy/match_context.hpp"

namespace flagman {

// The command and its toolchain before any rule has had a say.
struct Routing {
  Command command;
  Toolchain toolchain;
  std::string reason; // why it differs from what was asked; empty when it does not
};

Routing route(const CompileRequest& request, const Command& asked, const CommandSummary& summary,
              Facts& facts);

} // namespace flagman
