#include "inspecting/bisect/suspects.hpp"

#include "planning/plan/plan.hpp"
#include "planning/plan/unity.hpp"
#include "state/recorder.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

class SuspectFinder {
public:
  SuspectFinder(const Policy& policy, const Words& tries, Facts& facts)
      : m_policy(policy), m_tries(tries), m_facts(facts) {}

  Status add_sources_of(const Record& record) {
    CompileRequest request = request_of(record);
    if (std::string& program = request.words.front(); contains(program, "/")) {
      program = absolute_path(record.directory, program);
    }
    const Decision decision = TRY(decide(request, m_policy, m_facts, "scratch"));
    for (const Source& source : decision.summary.sources) {
      if (!source.is_header && source.language != Language::assembler) {
        TRY_STATUS(add_source(record, decision, source));
      }
    }
    return success();
  }

  std::vector<Suspect> take() {
    std::vector<Suspect> suspects;
    suspects.reserve(m_suspects.size());
    for (auto& [path, suspect] : m_suspects) {
      suspects.push_back(std::move(suspect));
    }
    return suspects;
  }

private:
  static const EditedCommand& part_with(const Decision& decision, const Source& source) {
    for (const EditedCommand& part : decision.parts) {
      if (std::ranges::count(part.summary.sources, source.path, &Source::path) > 0) {
        return part;
      }
    }
    return decision.parts.front();
  }

  Words sources_in(const MatchContext& context) const {
    if (is_unity_source(context.source)) {
      return unity_members(context.source, context.command, context.directory, m_facts);
    }
    if (file_name(context.source).starts_with("cmake_pch.")) {
      return {};
    }
    return {context.source};
  }

  // A ladder's conditions see the command after the project's rules.
  Status add_source(const Record& record, const Decision& decision, const Source& source) {
    const EditedCommand& part = part_with(decision, source);
    MatchContext context(part.command, part.summary, &source, record.directory, m_policy.machine,
                         m_facts);
    context.toolchain = part.toolchain;
    for (const std::string& path : sources_in(context)) {
      if (!m_facts.exists(path)) {
        continue;
      }
      Suspect& suspect = m_suspects[path];
      if (suspect.compiles.empty()) {
        suspect = {path, context.compiler(), TRY(ladder_for(context))};
      }
      suspect.compiles.push_back(&record);
    }
    return success();
  }

  Result<Ladder> ladder_for(const MatchContext& context) {
    Dialect dialect = m_facts.dialect_of(context.toolchain.compiler);
    if (drives_nvcc(dialect) || context.toolchain.rewrite) {
      dialect = Dialect::nvcc;
    } else if (dialect == Dialect::unknown) {
      dialect = Dialect::gcc;
    }
    if (!m_tries.empty()) {
      return ladder_of_tries(m_tries, dialect);
    }
    return builtin_ladder(dialect, context);
  }

  const Policy& m_policy;
  const Words& m_tries;
  Facts& m_facts;
  std::map<std::string, Suspect> m_suspects;
};

} // namespace

Result<std::vector<Suspect>> find_suspects(const BuildGraph& graph, const Policy& policy,
                                           const Words& tries, Facts& facts) {
  SuspectFinder finder(policy, tries, facts);
  for (const auto& [key, record] : graph.records()) {
    const Words outputs = outputs_of(record);
    const auto is_present = [](const std::string& output) { return is_regular_file(output); };
    if (record.step == Step::compile && !record.failed() && !outputs.empty() &&
        std::ranges::all_of(outputs, is_present)) {
      TRY_STATUS(finder.add_sources_of(record));
    }
  }
  return finder.take();
}

} // namespace flagman
