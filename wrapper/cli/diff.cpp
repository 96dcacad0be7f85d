#include "cli/subcommand.hpp"

namespace flagman {

Subcommand diff_subcommand() {
  return {.name = "diff", .summary = "Not built yet", .run = [](const Arguments&) -> Result<int> {
            return fail("not built yet");
          }};
}

} // namespace flagman
