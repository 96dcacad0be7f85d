#include "cli/subcommand.hpp"

namespace flagman {

Subcommand env_subcommand() {
  return {.name = "env", .summary = "Not built yet", .run = [](const Arguments&) -> Result<int> {
            return fail("not built yet");
          }};
}

} // namespace flagman
