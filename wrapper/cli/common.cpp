#include "cli/common.hpp"

#include "inspecting/bisect/test_runner.hpp"
#include "state/build_tree.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/process/cores.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>

namespace flagman {
namespace {

// A login node has many more cores than one user is welcome to.
constexpr size_t k_most_default_jobs = 16;

Result<size_t> count_of(const Arguments& arguments, std::string_view name, size_t fallback) {
  if (!arguments.has(name)) {
    return fallback;
  }
  unsigned count = 0;
  if (!llvm::to_integer(arguments.value(name), count, 10) || count == 0) {
    return fail(R"(--{} takes a whole number above 0, not "{}")", name, arguments.value(name));
  }
  return count;
}

Result<double> time_limit_of(const Arguments& arguments) {
  double seconds = 0;
  if (arguments.has("timeout") && (!llvm::to_float(arguments.value("timeout"), seconds) ||
                                   !std::isfinite(seconds) || seconds <= 0)) {
    return fail(R"(--timeout takes a number of seconds above 0, not "{}")",
                arguments.value("timeout"));
  }
  return seconds;
}

} // namespace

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

std::vector<OptionSpec> test_options(std::initializer_list<OptionSpec> own) {
  std::vector<OptionSpec> options = {
      {"test", "CMD", "the test: 0 passes, 125 cannot tell, all else fails"},
      {"make", "CMD", "how to rebuild (default: the build's own tool)"},
      {"timeout", "SECONDS", "count a test that takes longer as failed"},
      {"repeat", "N", "count a build as passing only after N passes"},
      {"jobs", "N", "compile N files at once (default: the cores, up to 16)", 'j'}};
  append(options, own);
  options.push_back(k_format_option);
  return options;
}

Result<TestRequest> test_request(const Arguments& arguments) {
  if (trim(arguments.value("test")).empty()) {
    return fail("name the test with --test, as in --test 'ctest --test-dir build -R solver'");
  }
  const size_t cores = std::min(usable_cores(), k_most_default_jobs);
  const double time_limit = TRY(time_limit_of(arguments));
  const size_t repeat = TRY(count_of(arguments, "repeat", 1));
  const size_t jobs = TRY(count_of(arguments, "jobs", cores));
  return TestRequest{.build = arguments.operands.front(),
                     .test = arguments.value("test"),
                     .make = arguments.value("make"),
                     .time_limit = time_limit,
                     .repeat = repeat,
                     .jobs = jobs};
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
