#include "cli/test_options.hpp"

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

} // namespace flagman
