#include "cli/subcommand.hpp"

namespace flagman {

Subcommand doctor_subcommand() {
  return {.name = "doctor", .summary = "Not built yet", .run = [](const Arguments&) -> Result<int> {
            return fail("not built yet");
          }};
}

} // namespace flagman
