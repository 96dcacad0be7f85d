#include "cli/common.hpp"

#include "inspecting/bisect/test_request.hpp"
#include "planning/policy/assumption_reader.hpp"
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
// Sites advise against more job steps at once.
constexpr size_t k_most_parallel = 100;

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

Status check_options(const TestRequest& request, const Arguments& arguments) {
  if (request.parallel > k_most_parallel) {
    return fail("--parallel takes at most {}", k_most_parallel);
  }
  if (request.parallel > 1 && request.program.empty()) {
    return fail("--parallel needs --program, so that each trial has its own copy, as in --program "
                "build/app --test 'srun {{program}}'");
  }
  if (request.test_with("a", "") == request.test_with("b", "")) {
    if (!request.program.empty()) {
      return fail("the test has to name the trial's copy of {} as {{program}}", request.program);
    }
  } else if (request.program.empty()) {
    return fail("say with --program which file {{program}} stands for");
  }
  if (arguments.has("submit") && request.submit.empty()) {
    return fail("--submit takes a command, as in --submit 'sbatch -N2 -t10'");
  }
  return success();
}

} // namespace

PolicyRequest policy_request(const Arguments& arguments) {
  return {.machine = arguments.value("machine"),
          .use = split(join(arguments.values("use"), ","), ",")};
}

Result<PolicyRequest> assuming_request(const Arguments& arguments) {
  PolicyRequest request = policy_request(arguments);
  if (!request.machine.empty()) {
    TRY_STATUS(add_assumption(request.assumptions, "machine", request.machine));
  }
  for (const std::string& setting : arguments.values("assume")) {
    const auto [key, value] = llvm::StringRef(setting).split('=');
    if (!contains(setting, "=")) {
      return fail(R"(--assume takes FACT=VALUE, as in version=17.0.0, not "{}")", setting);
    }
    if (Status status = add_assumption(request.assumptions, key.trim(), value.str())) {
      return fail("--assume: {}", take_failure(std::move(status)).message);
    }
  }
  const std::string assumed = request.assumptions.value("machine");
  if (!request.machine.empty() && lower(trim(request.machine)) != assumed) {
    return fail("--machine names {}, and --assume {}", request.machine, assumed);
  }
  return request;
}

Result<PolicyRequest> request_in_force(const Arguments& arguments) {
  const std::string here = TRY(working_directory());
  const std::string build = absolute_path(here, arguments.value("build"));
  PolicyRequest request = TRY(assuming_request(arguments));
  request.project_candidates =
      arguments.has("source")
          ? cmake_project_candidates(build, absolute_path(here, arguments.value("source")))
          : find_build_tree(build).project_candidates;
  return request;
}

Result<Policy> policy_in_force(const Arguments& arguments) {
  const PolicyRequest request = TRY(request_in_force(arguments));
  return policy_for(request.project_candidates, request);
}

std::vector<OptionSpec> test_options(std::initializer_list<OptionSpec> own) {
  std::vector<OptionSpec> options = {
      {"test", "CMD", "the test: 0 passes, 125 cannot tell, all else fails"},
      k_make_option,
      {"timeout", "SECONDS", "count a test that takes longer as failed"},
      {"repeat", "N", "count a build as passing only after N passes"},
      {"confirm", "N", "the runs that confirm the result"},
      {"only", "GLOB", "look only at these sources"},
      {"program", "FILE", "copy this program for each trial, as {program} in the test"},
      {"parallel", "N", "run up to N tests at once; needs --program"},
      {"submit", "CMD", "run each test as a job, as with 'sbatch -N2 -t10'"},
      k_jobs_option};
  append(options, own);
  options.push_back(k_format_option);
  return options;
}

Result<BuildRequest> build_request(const std::string& build, const Arguments& arguments) {
  const size_t cores = std::min(usable_cores(), k_most_default_jobs);
  const size_t jobs = TRY(count_of(arguments, "jobs", cores));
  return BuildRequest{.build = build, .make = arguments.value("make"), .jobs = jobs};
}

Result<TestRequest> test_request(const Arguments& arguments) {
  if (trim(arguments.value("test")).empty()) {
    return fail("name the test with --test, as in --test 'ctest --test-dir build -R solver'");
  }
  TestRequest request = {.build = TRY(build_request(arguments.operands.front(), arguments)),
                         .test = arguments.value("test"),
                         .program = arguments.value("program"),
                         .submit = std::string(trim(arguments.value("submit"))),
                         .time_limit = TRY(time_limit_of(arguments)),
                         .repeat = TRY(count_of(arguments, "repeat", 1)),
                         .parallel = TRY(count_of(arguments, "parallel", 1))};
  if (arguments.value("confirm") == "0") {
    request.confirm = 0;
  } else if (arguments.has("confirm")) {
    request.confirm = TRY(count_of(arguments, "confirm", 0));
  }
  for (const std::string& glob : arguments.values("only")) {
    const bool starts_here = glob == "." || glob.starts_with("./") || glob.starts_with("../");
    const std::string here = backslash_before(k_glob_characters, TRY(working_directory()));
    request.only.push_back(starts_here ? absolute_path(here, glob) : glob);
  }
  TRY_STATUS(check_options(request, arguments));
  return request;
}

void print_cost(size_t test_runs, size_t rounds, std::string_view log_directory) {
  print_line("That took {}{}, whose output is in {}.", counted(test_runs, "test run"),
             rounds < test_runs ? " in " + counted(rounds, "round") : "", log_directory);
}

void print_json(int spread_depth, llvm::function_ref<void(JsonWriter& json)> members) {
  JsonWriter json(spread_depth);
  json.object([&] {
    json.field("format", 1);
    members(json);
  });
  print_verbatim(json.take());
}

Words ids_of(std::span<const Rule> rules) {
  Words ids(rules.size());
  std::ranges::transform(rules, ids.begin(), &Rule::id);
  return ids;
}

void write_unknown_facts(JsonWriter& json, const UnknownFacts& unknown) {
  json.key("unknown").objects(unknown, [&](const UnknownFacts::value_type& fact) {
    json.field("fact", fact.first);
    json.field("rules", Words(fact.second.rules.begin(), fact.second.rules.end()));
    json.field_unless_empty("taken_as", fact.second.taken_as);
  });
}

Status deliver(const std::string& file, std::string_view text) {
  if (!file.empty() && file != "-") {
    return replace_file(file, text);
  }
  print_verbatim(text);
  return success();
}

std::string from_here(const std::string& path) {
  static const std::string here = join_path(optional_of(working_directory()).value_or("/"), "");
  return path.substr(path.starts_with(here) ? here.size() : 0);
}

void print_row(std::string_view label, std::string_view text) {
  print_line("{} {}", styled(Stream::out, Style::faint, formatted("{:8}", label)), text);
}

} // namespace flagman
