#include "cli/subcommand.hpp"

namespace flagman {

Subcommand audit_subcommand() {
  return {.name = "audit", .summary = "Not built yet", .run = [](const Arguments&) -> Result<int> {
            return fail("not built yet");
          }};
}

} // namespace flagman
