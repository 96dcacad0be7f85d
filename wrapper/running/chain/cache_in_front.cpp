#include "running/chain/cache_in_front.hpp"

#include "running/chain/chain.hpp"
#include "running/chain/hidden_inputs.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"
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

std::string executable_of(const Ancestor& ancestor) {
  return link_target(formatted("/proc/{}/exe", ancestor.id)).value_or("");
}

// A cache that leaves a command alone becomes the compiler, and so is no ancestor.
std::optional<Ancestor> find_cache() {
  // Two more levels allow for an MPI wrapper and its shell, or for another flagman. ccache sets
  // this variable for its children, so a longer search is then worth its time.
  const size_t levels = variable_is_on("CCACHE_DISABLE") ? 6 : 3;
  for (Ancestor& ancestor : ancestors(levels)) {
    if (find_driver(ancestor.name) != nullptr) {
      ancestor.name = file_name(executable_of(ancestor)); // it may be a link to a cache
    }
    if (listed("ccache sccache buildcache", ancestor.name) &&
        !is_own_executable(executable_of(ancestor))) {
      return ancestor;
    }
  }
  return std::nullopt;
}

// Empty when ccache has seen flagman's -E.
Result<std::string_view> why_ccache_is_blind(const Ancestor& ccache, const Decision& decision,
                                             LiveFacts& facts) {
  std::string path = executable_of(ccache);
  if (file_name(path) != "ccache") {
    path = facts.locate("ccache");
  }
  const CcacheSettings settings = TRY(CcacheSettings::ask(path, {}));
  const Words words = ccache.command(); // which may hold settings, from ccache 4.8 on
  if (contains(settings.value("prefix_command"), "flagman") &&
      !contains(settings.value("prefix_command_cpp"), "flagman")) {
    return "has it as its prefix_command";
  }
  if (settings.value("run_second_cpp") == "false") {
    return "";
  }
  const bool has_depend_mode =
      has(words, "depend_mode=true") ||
      (settings.value("depend_mode") == "true" && !has(words, "depend_mode=false"));
  const bool lists_headers = !dependency_file(decision.asked, decision.summary).empty() ||
                             find_variable("DEPENDENCIES_OUTPUT") ||
                             find_variable("SUNPRO_DEPENDENCIES");
  if (has_depend_mode && lists_headers) {
    return "is in depend mode";
  }
  const std::string_view ending = extension(decision.summary.sources.front().path);
  return listed(".i .ii .s", ending) ? "has no need to preprocess this source" : "";
}

} // namespace

bool has_cache_in_front() {
  return find_cache().has_value();
}

Status check_cache_in_front(const Plan& plan, const CompileRequest& request, LiveFacts& facts) {
  const CommandSummary& summary = plan.decision.summary;
  const bool is_cacheable = !summary.sources.empty() && !summary.only_preprocesses();
  const std::optional<Ancestor> cache = is_cacheable ? find_cache() : std::nullopt;
  if (!cache) {
    return success();
  }
  std::string_view reason;
  if (request.from_nvcc) {
    reason = "has nvcc between them";
  } else if (cache->name == "ccache") {
    reason = TRY(why_ccache_is_blind(*cache, plan.decision, facts));
  }
  if (reason.empty()) {
    return success();
  }
  return fail("{0} runs in front of flagman and {1}, so it cannot see the rules and would serve "
              "objects from before an edit to them; remove it there and set FLAGMAN_CHAIN={0}",
              cache->name, reason);
}

Status reveal_hidden_inputs(const Plan& plan, const Policy& policy, Workspace& workspace) {
  LiveFacts& facts = workspace.facts;
  const Job& job = plan.jobs.back();
  std::string inputs = FLAGMAN_VERSION + describe_policy(policy, facts) + hidden_inputs(job, facts);
  for (const std::string& word : job.words) {
    inputs += contains(word, "/") ? "" : word + "\n"; // paths are the cache's to judge
  }
  if (has_hidden_passes(job)) {
    inputs += TRY(digest_passes(job, workspace));
  }
  // The text that the cache is given is not the text that will be compiled, or not all of it.
  if (plan.decision.misses_member_rules || hides_input(job, facts)) {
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
