#include "cli/subcommand.hpp"

namespace flagman {

Subcommand stats_subcommand() {
  return {.name = "stats", .summary = "Not built yet", .run = [](const Arguments&) -> Result<int> {
            return fail("not built yet");
          }};
}

} // namespace flagman
