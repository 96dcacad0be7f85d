#include "cli/rule_tests.hpp"

#include "cli/common.hpp"
#include "inspecting/diagnose/signature_checks.hpp"
#include "planning/plan/test_outcome.hpp"
#include "state/live_facts.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// Tests that run under the same rule files.
struct Suite {
  PolicyRequest request;
  std::vector<RuleTest> tests;
  std::vector<Rule> rules; // that they are meant to reach
  // Those whose signatures are to be tried, and all that they have to hold their own against.
  std::vector<FailureKind> failures;
  std::vector<FailureKind> all_failures;
};

struct FinishedTest {
  std::string name;
  Origin origin;
  TestOutcome outcome;
};

struct Results {
  std::vector<FinishedTest> tests;
  std::vector<Rule> unreached;
  size_t failures = 0;
};

// Whether a rule file may be trusted takes this machine. All else comes from the test.
class TestFacts : public Facts {
public:
  std::string user_id_of(const std::string& name) override { return m_live.user_id_of(name); }

private:
  LiveFacts m_live;
};

// The tests of the files that people wrote, or of those among them that are named.
Result<Suite> written_suite(PolicyRequest request, const Words& named) {
  for (const std::string& path : named) {
    if (file_name(path) == k_project_file) {
      request.project_candidates.clear();
    }
  }
  request.extra_files = named;
  request.detect = false;
  TestFacts facts;
  Policy policy = TRY(load_policy(request, facts));
  const auto is_wanted = [&](const Origin& origin) {
    return origin.file.starts_with('/') && (named.empty() || has(named, origin.file));
  };
  Suite suite = {.request = std::move(request)};
  std::set<std::string> seen; // a named file may be in force anyway
  for (RuleTest& test : policy.tests) {
    if (is_wanted(test.origin) && seen.insert(test.origin.file + test.name).second) {
      suite.tests.push_back(std::move(test));
    }
  }
  std::ranges::copy_if(policy.rules, std::back_inserter(suite.rules), is_wanted, &Rule::origin);
  std::ranges::copy_if(policy.own_failures, std::back_inserter(suite.failures), is_wanted,
                       &FailureKind::origin);
  suite.all_failures = TRY(policy.failures());
  return suite;
}

// People's own rules may well undo a built-in one, so these tests run without them.
Result<Suite> builtin_suite(const BuiltinFile& file) {
  RuleFile content = TRY(read_rule_file(*file.root, file.name, "rule test"));
  Suite suite = {.request = {.only_builtin = true},
                 .tests = std::move(content.tests),
                 .rules = std::move(content.rules)};
  if (file.name.starts_with("rules/packs/")) {
    suite.request.use = {with_extension(file_name(file.name), "")};
  }
  return suite;
}

Result<std::vector<Suite>> suites_for(const Arguments& arguments) {
  const std::string here = TRY(working_directory());
  Words named;
  for (const std::string& path : std::span(arguments.operands).subspan(1)) {
    named.push_back(absolute_path(here, path));
  }
  PolicyRequest request = TRY(request_in_force(arguments));
  append(request.use, split(variable("FLAGMAN_USE"), k_pack_separators));
  std::vector<Suite> suites = {TRY(written_suite(request, named))};
  const bool has_nothing = named.empty() && request.use.empty() && suites.front().tests.empty() &&
                           suites.front().rules.empty() && suites.front().failures.empty();
  if (has_nothing) {
    const std::vector<FailureKind> builtin = TRY(Policy().failures());
    suites.push_back({.failures = builtin, .all_failures = builtin});
    report_warning("no rule or test was found, so the built-in tests run");
  } else if (suites.front().tests.empty() && suites.front().failures.empty() &&
             request.use.empty()) {
    report_warning("the rule files hold no [[test]]");
  }
  for (const BuiltinFile& file : builtin_files()) {
    const auto is_this_pack = [&](const std::string& name) {
      return file.name == formatted("rules/packs/{}.toml", lower(name));
    };
    const bool has_tests = std::ranges::count(*file.root, "test", &Node::key) > 0;
    if (has_tests && (has_nothing || std::ranges::any_of(request.use, is_this_pack))) {
      suites.push_back(TRY(builtin_suite(file)));
    }
  }
  return suites;
}

// A large file is read once for each machine, rather than once for each test.
class Policies {
public:
  explicit Policies(const PolicyRequest& request) : m_request(request) {}

  Result<const Policy*> under(const Assumptions& assumptions) {
    std::string key;
    for (const auto& [name, values] : assumptions.facts) {
      const bool may_choose_machine =
          assumptions.find("machine") == nullptr && any_glob_matches("host env.* file.*", name);
      if (may_choose_machine || any_glob_matches("machine* env.FLAGMAN_*", name)) {
        key += formatted("{}={}\n", name, values.back());
      }
    }
    if (!m_policies.contains(key)) {
      TestFacts facts;
      facts.assumptions = assumptions;
      facts.assumptions.facts.try_emplace("host", Words{"localhost"});
      PolicyRequest request = m_request;
      request.machine.clear();
      request.detect = true;
      m_policies[key] = TRY(load_policy(request, facts));
    }
    return &m_policies[key];
  }

private:
  const PolicyRequest& m_request;
  std::map<std::string, Policy> m_policies;
};

// A test that passes is about its own file's rules, and a built-in one is not the reader's concern.
void keep_telling_facts(UnknownFacts& unknown, const Words& own_ids) {
  for (auto& [name, fact] : unknown) {
    std::erase_if(fact.rules, [&](const std::string& id) { return !has(own_ids, id); });
  }
  std::erase_if(unknown, [](const auto& entry) { return entry.second.rules.empty(); });
}

void run_suite(Suite& suite, Results& results) {
  const Words own_ids = suite.request.only_builtin ? Words{} : ids_of(suite.rules);
  Policies policies(suite.request);
  for (RuleTest& test : suite.tests) {
    // --assume gives what a test leaves out.
    const auto& defaults = suite.request.assumptions.facts;
    test.assumptions.facts.insert(defaults.begin(), defaults.end());
    TestOutcome outcome;
    if (Result<const Policy*> policy = policies.under(test.assumptions)) {
      outcome = run_test(test, **policy, absolute_path("/", parent_path(test.origin.file)));
    } else {
      outcome.faults = {take_failure(policy.takeError()).message};
    }
    std::erase_if(suite.rules, [&](const Rule& rule) { return has(outcome.matched, rule.id); });
    if (outcome.faults.empty()) {
      keep_telling_facts(outcome.unknown, own_ids);
    } else {
      ++results.failures;
    }
    results.tests.push_back({test.name, test.origin, std::move(outcome)});
  }
  append(results.unreached, suite.rules);
}

void try_signatures(Suite& suite, Results& results) {
  const Catalogue catalogue(std::move(suite.all_failures));
  for (const FailureKind& kind : suite.failures) {
    for (const FailureCase& owner : kind.cases) {
      for (const FailureSignature& signature : owner.signatures) {
        if (signature.example.empty() && signature.near_miss.empty()) {
          continue;
        }
        Words faults = check_signature(signature, owner, kind, catalogue);
        results.failures += faults.empty() ? 0 : 1;
        results.tests.push_back(
            {"a signature of " + kind.id, signature.origin, {.faults = std::move(faults)}});
      }
    }
  }
}

void print_as_text(const Results& results) {
  UnknownFacts in_passed_tests;
  for (const auto& [name, origin, outcome] : results.tests) {
    if (outcome.faults.empty()) {
      merge(in_passed_tests, outcome.unknown);
      continue;
    }
    print_row("failed",
              formatted("{} ({})", styled(Stream::out, Style::bold, name), origin.text()));
    for (const std::string& fault : outcome.faults) {
      print_row("", styled(Stream::out, Style::red, fault));
    }
    for (const Words& words : outcome.runs) {
      print_row("runs", shell_line(words));
    }
    if (!outcome.runs.empty()) {
      print_row("rules", outcome.matched.empty() ? "none applies" : join(outcome.matched, ", "));
    }
    for (const auto& fact : outcome.unknown) {
      print_row("note", text_of(fact));
    }
    print("\n");
  }
  for (const auto& fact : in_passed_tests) {
    print_row("note", "in a test that passes, " + text_of(fact));
  }
  for (const Rule& rule : results.unreached) {
    print_row("untested", formatted("no test reaches {} ({})", rule.id, rule.origin.text()));
  }
  print_line("{}: {} passed, {} failed", counted(results.tests.size(), "test"),
             results.tests.size() - results.failures, results.failures);
}

void print_as_json(const Results& results) {
  print_json(3, [&](JsonWriter& json) {
    json.key("tests").objects(results.tests, [&](const FinishedTest& test) {
      json.field("name", test.name);
      json.field("file", test.origin.file);
      json.field("line", test.origin.line);
      json.field("passed", test.outcome.faults.empty());
      json.field("faults", test.outcome.faults);
      json.field("rules", test.outcome.matched);
      json.key("run").objects(test.outcome.runs,
                              [&](const Words& words) { json.field("arguments", words); });
      write_unknown_facts(json, test.outcome.unknown);
    });
    json.field("unreached", ids_of(results.unreached));
  });
}

} // namespace

Result<int> test_rules(const Arguments& arguments) {
  Results results;
  for (Suite& suite : TRY(suites_for(arguments))) {
    run_suite(suite, results);
    try_signatures(suite, results);
  }
  if (arguments.wants_json()) {
    print_as_json(results);
  } else {
    print_as_text(results);
  }
  return results.failures == 0 ? 0 : k_exit_findings;
}

} // namespace flagman
