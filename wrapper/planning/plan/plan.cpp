#include "planning/plan/plan.hpp"

#include "planning/command/response_files.hpp"
#include "planning/nvcc/rewrite.hpp"
#include "planning/plan/unity.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

class Planner {
public:
  Planner(const CompileRequest& request, const Policy& policy, Facts& facts, Plan& plan)
      : m_request(request), m_policy(policy), m_facts(facts), m_plan(plan) {}

  Status add(const EditedCommand& part, const std::string& scratch) {
    for (const AppliedRule& rule : part.rules) {
      note_rule(rule);
    }
    for (Job& job : TRY(jobs_for(part, scratch))) {
      job.environment.insert(part.environment.begin(), part.environment.end());
      if (!part.unity_text.empty() && job.makes_one_object) {
        job.files.push_back({std::string(part.summary.sources.front().path), part.unity_text});
      }
      if (job.makes_one_object && !part.summary.sources.front().is_header &&
          !part.isolation.id.empty()) {
        job.isolation = part.isolation;
        note_isolation(part);
      }
      add_job(std::move(job));
    }
    if (!part.summary.links()) {
      m_compiled.cuda = m_compiled.cuda || part.language == Language::cuda;
      m_compiled.hip = m_compiled.hip || part.language == Language::hip;
      if (is_relocatable(part.command)) {
        m_relocatable.push_back(part.summary.output);
        m_relocatable_targets = gpu_targets(part.command);
      }
    }
    return success();
  }

  // In order, as the compiler would go: a Fortran source may use the module of the one before.
  void add_job(Job job) {
    if (!m_plan.jobs.empty()) {
      job.after = {m_plan.jobs.size() - 1};
    }
    m_plan.jobs.push_back(std::move(job));
  }

private:
  void note_rule(const AppliedRule& rule) {
    const auto known = std::ranges::find(m_plan.rules, rule.id, &AppliedRule::id);
    if (known == m_plan.rules.end()) {
      m_plan.rules.push_back(rule);
      return;
    }
    for (const Edit& edit : rule.edits) {
      if (!has(known->edits, edit)) {
        known->edits.push_back(edit);
      }
    }
  }

  void note_isolation(const EditedCommand& part) {
    const std::string note =
        formatted("rule {} is for some files only, so their code is kept apart: inline functions "
                  "get copies whose names end in .flagman.{}",
                  part.isolation.rule, part.isolation.id);
    if (part.language != Language::c && part.language != Language::fortran &&
        !has(m_plan.notes, note)) {
      m_plan.notes.push_back(note);
    }
  }

  std::string default_architecture(const EditedCommand& part) {
    if (!gpu_targets(part.command).empty()) {
      return "";
    }
    const Kokkos* kokkos = m_facts.kokkos(part.command, m_request.directory);
    const std::initializer_list<std::pair<std::string, std::string>> choices = {
        {m_relocatable_targets.empty() ? "" : m_relocatable_targets.front(), "the sources"},
        {m_facts.variable("NVCC_WRAPPER_DEFAULT_ARCH"), "NVCC_WRAPPER_DEFAULT_ARCH"},
        {kokkos != nullptr && kokkos->gpu() == GpuKind::cuda ? kokkos->architecture() : "",
         kokkos != nullptr ? kokkos->header : ""},
        {m_policy.machine.profile.gpu == GpuKind::cuda ? m_policy.machine.profile.arch : "",
         "the machine " + m_policy.machine.profile.name}};
    for (const auto& [architecture, origin] : choices) {
      if (!architecture.empty()) {
        const std::string note = formatted(
            "the command names no architecture, so {} is taken from {}", architecture, origin);
        if (part.language == Language::cuda && !has(m_plan.notes, note)) {
          m_plan.notes.push_back(note);
        }
        return architecture;
      }
    }
    return "";
  }

  Rewrite rewrite_for(const EditedCommand& part, const Toolchain& toolchain,
                      const std::string& scratch) {
    Words host = toolchain.host;
    if (host.front().ends_with('/') || file_name(host.front()) == "bin") {
      host.front() = join_path(host.front(), "g++"); // -ccbin may name a directory
    }
    return {toolchain.compiler,  host,    default_architecture(part),
            m_request.directory, scratch, m_facts};
  }

  static Job plain_job(const EditedCommand& part, Words words, Dialect dialect,
                       const std::string& scratch) {
    const CommandSummary& summary = part.summary;
    Job job = {.words = std::move(words),
               .dialect = dialect,
               .source =
                   summary.sources.size() == 1 ? std::string(summary.sources.front().path) : "",
               .language = summary.sources.empty() ? Language::none : part.language,
               .output = summary.output,
               .dependency_file = dependency_file(part.command, summary),
               .makes_one_object = summary.stage == Stage::compile && summary.sources.size() == 1};
    if (!drives_nvcc(dialect)) {
      shorten(job, scratch + "arguments.rsp");
    }
    return job;
  }

  // For what nvcc has no part in: C, Fortran and assembly, and anything under --host-only.
  static Job host_job(const EditedCommand& part, const Words& host, const std::string& scratch) {
    Command command = part.command;
    if (part.language == Language::c && command.find_last("--host-only") == nullptr) {
      force_language(command, "c");
      std::erase_if(command.arguments, [](const Argument& a) {
        return a.meaning() == Meaning::standard && contains(a.value, "++");
      });
    } else if (part.language == Language::cuda) {
      force_language(command, "c++");
    }
    Job job = plain_job(part, host_words(command, host), Dialect::gcc, scratch);
    job.language = job.language == Language::cuda ? Language::cxx : job.language;
    return job;
  }

  Result<std::vector<Job>> rewritten_jobs(const EditedCommand& part, const std::string& scratch) {
    const Rewrite rewrite = rewrite_for(part, part.toolchain, scratch);
    if (part.command.incomplete) {
      return fail("{} lacks its value", m_request.words.back());
    }
    if (part.summary.stage == Stage::query) {
      return std::vector<Job>{{.words = rewrite_query(part.command, rewrite)}};
    }
    const bool host_only = part.command.find_last("--host-only") != nullptr;
    if (part.summary.links() && !host_only) {
      return rewrite_link(part.command, part.summary, rewrite, m_relocatable);
    }
    if (host_only || part.summary.sources.empty() || part.language != Language::cuda) {
      return std::vector<Job>{host_job(part, rewrite.host, scratch)};
    }
    return rewrite_compile(part.command, part.summary, rewrite);
  }

  // The rule that is to blame if a link of the host compiler's holds code in `language`.
  const Rule* rule_that_moves_to(Language language, const EditedCommand& part) const {
    const auto rule = std::ranges::find(m_policy.rules, language, &Rule::language);
    const auto is_runtime = [&](const Argument& argument) {
      return (argument.meaning() == Meaning::library || argument.meaning() == Meaning::input) &&
             contains(file_name(argument.value),
                      language == Language::cuda ? "cudart" : "amdhip64");
    };
    const bool drives_gpu_links =
        drives_nvcc(part.command.dialect) || part.language == Language::hip ||
        (part.command.driver != nullptr && part.command.driver->language == Language::hip);
    return rule == m_policy.rules.end() || part.summary.stage != Stage::link ||
                   m_request.from_nvcc || drives_gpu_links ||
                   std::ranges::any_of(part.command.arguments, is_runtime)
               ? nullptr
               : &*rule;
  }

  Result<std::vector<Job>> jobs_for(const EditedCommand& part, const std::string& scratch) {
    if (part.toolchain.rewrite) {
      return rewritten_jobs(part, scratch);
    }
    const Rule* to_cuda = rule_that_moves_to(Language::cuda, part);
    const Rule* to_hip = rule_that_moves_to(Language::hip, part);
    const DeviceCode code = to_cuda != nullptr || to_hip != nullptr
                                ? device_code_of_inputs(part.command, m_request.directory, m_facts)
                                : DeviceCode{};
    Words words = part.command.words();
    const auto add_runtime = [&](const Rule& rule, const Words& libraries) {
      note_rule({rule.id, rule.why, rule.origin, {{Action::runtime, {}, libraries}}});
      append(words, libraries);
    };
    const bool only_links = part.summary.sources.empty();
    if (to_cuda != nullptr && (code.cuda || (m_compiled.cuda && only_links))) {
      const Rewrite rewrite =
          rewrite_for(part, {m_facts.nvcc(), {part.toolchain.compiler}, true}, scratch);
      if (only_links) {
        add_runtime(*to_cuda, {"-lcudart_static"});
        return rewrite_link(part.command, part.summary, rewrite, m_relocatable);
      }
      add_runtime(*to_cuda, runtime_libraries(part.command, rewrite));
    }
    if (to_hip != nullptr && (code.hip || m_compiled.hip)) {
      const std::string rocm = m_facts.variable("ROCM_PATH");
      add_runtime(*to_hip,
                  rocm.empty() ? Words{"-lamdhip64"} : Words{"-L" + rocm + "/lib", "-lamdhip64"});
    }
    return std::vector<Job>{plain_job(part, std::move(words), part.command.dialect, scratch)};
  }

  const CompileRequest& m_request;
  const Policy& m_policy;
  Facts& m_facts;
  Plan& m_plan;
  // What the earlier parts of a split command will have made by the time of its link.
  DeviceCode m_compiled;
  Words m_relocatable;
  Words m_relocatable_targets;
};

} // namespace

Result<Plan> make_plan(const CompileRequest& request, const Policy& policy, Facts& facts,
                       const std::string& scratch_directory) {
  Plan plan = {.decision =
                   TRY(decide(request, policy, facts, join_path(scratch_directory, "object_")))};
  plan.notes = plan.decision.notes;
  Planner planner(request, policy, facts, plan);
  for (size_t i = 0; i < plan.decision.parts.size(); ++i) {
    TRY_STATUS(planner.add(plan.decision.parts[i], formatted("{}/{}_", scratch_directory, i)));
  }
  if (plan.decision.splits_unity_source()) {
    planner.add_job(join_job(plan.decision, request.directory, facts));
  }
  plan.as_asked = plan.jobs.size() == 1 && plan.jobs.front().words == request.words;
  if (plan.as_asked) {
    plan.jobs.front().launch_words.clear();
    plan.jobs.front().files.clear();
  }
  const auto uses_scratch = [&](const Job& job) {
    return std::ranges::any_of(job.words_to_start(), [&](const std::string& word) {
      return contains(word, scratch_directory);
    });
  };
  if (!plan.as_asked && std::ranges::any_of(plan.jobs, uses_scratch)) {
    plan.scratch_directory = scratch_directory;
  }
  return plan;
}

Words messages_of(const Plan& plan, Action action) {
  Words messages;
  for (const AppliedRule& rule : plan.rules) {
    for (const Edit& edit : rule.edits) {
      if (edit.action == action) {
        messages.push_back(
            formatted("{} [rule {}, {}]", edit.added.front(), rule.id, rule.origin.text()));
      }
    }
  }
  return messages;
}

} // namespace flagman
