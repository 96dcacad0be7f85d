#include "cli/common.hpp"

#include "state/build_tree.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace flagman {

PolicyRequest policy_request(const Arguments& arguments) {
  return {.machine = arguments.value("machine"),
          .use = split(join(arguments.values("use"), ","), ",")};
}

Result<Policy> policy_in_force(const Arguments& arguments) {
  const std::string here = TRY(working_directory());
  const std::string build = absolute_path(here, arguments.value("build"));
  PolicyRequest request = policy_request(arguments);
  request.project_candidates =
      arguments.has("source")
          ? cmake_project_candidates(build, absolute_path(here, arguments.value("source")))
          : find_build_tree(build).project_candidates;
  return variable_is_on("FLAGMAN_DISABLE") ? policy_for({}) : load_policy(request);
}

void print_json(int spread_depth, llvm::function_ref<void(JsonWriter& json)> members) {
  JsonWriter json(spread_depth);
  json.object([&] {
    json.field("format", 1);
    members(json);
  });
  print_verbatim(json.take());
}

Status deliver(const std::string& file, std::string_view text) {
  if (!file.empty() && file != "-") {
    return replace_file(file, text);
  }
  print_verbatim(text);
  return success();
}

void print_row(std::string_view label, std::string_view text) {
  print_line("{} {}", styled(Stream::out, Style::faint, formatted("{:8}", label)), text);
}

} // namespace flagman
