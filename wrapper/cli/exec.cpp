#include "cli/subcommand.hpp"

namespace flagman {

Subcommand exec_subcommand() {
  return {.name = "exec", .summary = "Not built yet", .run = [](const Arguments&) -> Result<int> {
            return fail("not built yet");
          }};
}

} // namespace flagman
