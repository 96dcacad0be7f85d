#include "running/chain/cache_in_front.hpp"

#include "support/console.hpp"
#include "support/process/process_tree.hpp"

namespace flagman {
namespace {

// Rules on the output or the target do not match a command with -E, so all rules count.
std::string describe_policy(const Policy& policy, const Facts& facts) {
  std::string text = policy.digest() + facts.variable("FLAGMAN_GPU");
  for (const Rule& rule : policy.rules) {
    for (const Condition* condition : rule.guard.conditions()) {
      text += facts.variable(condition->variable) + "\n";
    }
    for (const std::string& name : variables_named_in(rule_text(rule))) {
      text += facts.variable(name) + "\n";
    }
  }
  return text;
}

} // namespace

std::string cache_in_front() {
  // Two more levels allow for an MPI wrapper and its shell, or for another flagman.
  for (const Ancestor& ancestor : ancestors(3)) {
    if (listed("ccache sccache buildcache", ancestor.name)) {
      return ancestor.name;
    }
  }
  return "";
}

Status reveal_hidden_inputs(const Plan& plan, const Policy& policy, Supervisor& supervisor,
                            LiveFacts& facts) {
  const Job& job = plan.jobs.back();
  std::string inputs = describe_policy(policy, facts) + hidden_inputs(job, facts);
  for (const std::string& word : job.words) {
    inputs += contains(word, "/") ? "" : word + "\n"; // paths are the cache's to judge
  }
  if (job.dialect == Dialect::nvcc && job.language == Language::cuda) {
    inputs += TRY(supervisor.digest_passes(job));
  }
  // The text that the cache is given is not the text that will be compiled.
  if (plan.decision.misses_member_rules) {
    inputs += unique_name();
  }
  const std::string lines = formatted("\n# 1 \"/dev/null\"\n#pragma flagman {}\n", digest(inputs));
  if (job.output.empty()) {
    pass_on(Stream::out, lines);
    return flush_output();
  }
  return TRY(File::open(job.output, File::Mode::append)).write(lines);
}

} // namespace flagman
