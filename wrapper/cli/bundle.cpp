#include "cli/common.hpp"
#include "inspecting/report/bundle_contents.hpp"
#include "support/console.hpp"
#include "support/files.hpp"

namespace flagman {
namespace {

Result<int> run(const Arguments& arguments) {
  const std::string file = arguments.value("output");
  if (file.empty() || file == "-") {
    return fail("name the bundle's file with -o, as in -o failure.tar.gz");
  }
  const std::vector<TarMember> members =
      TRY(bundle_contents(arguments.operands.front(), policy_request(arguments)));
  TRY_STATUS(replace_file(file, TRY(pack_tar(members))));
  print(members.front().content);
  print_line("It is written to {}, which tar -xzf unpacks.", file);
  return 0;
}

} // namespace

Subcommand bundle_subcommand() {
  return {
      .name = "bundle",
      .operands = "BUILD -o FILE",
      .summary = "Pack a build's records, rules and failures for a help desk",
      .example = "flagman bundle build -o failure.tar.gz",
      .options = {{"output", "FILE", "the archive to write", 'o'}, k_machine_option, k_use_option},
      .min_operands = 1,
      .max_operands = 1,
      .run = run};
}

} // namespace flagman
