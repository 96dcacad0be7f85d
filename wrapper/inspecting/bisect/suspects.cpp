#include "inspecting/bisect/suspects.hpp"

#include "planning/plan/unity.hpp"
#include "state/recorder.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

const EditedCommand& part_with(const Decision& decision, const Source& source) {
  for (const EditedCommand& part : decision.parts) {
    if (std::ranges::count(part.summary.sources, source.path, &Source::path) > 0) {
      return part;
    }
  }
  return decision.parts.front();
}

Words sources_in(const MatchContext& context, Facts& facts) {
  if (is_unity_source(context.source)) {
    return unity_members(context.source, context.command, context.directory, facts);
  }
  if (file_name(context.source).starts_with("cmake_pch.")) {
    return {};
  }
  return {context.source};
}

Result<Ladder> ladder_for(const MatchContext& context, const Words& tries, Facts& facts) {
  Dialect dialect = facts.dialect_of(context.toolchain.real());
  if (drives_nvcc(dialect) || context.toolchain.rewrite) {
    dialect = Dialect::nvcc;
  } else if (dialect == Dialect::unknown) {
    dialect = Dialect::gcc;
  }
  return tries.empty() ? builtin_ladder(dialect, context) : ladder_of_tries(tries, dialect);
}

Status add_sources_of(const Record& record, const Policy& policy, const Words& tries, Facts& facts,
                      std::map<std::string, Suspect>& suspects) {
  CompileRequest request = request_of(record);
  if (std::string& program = request.words.front(); contains(program, "/")) {
    program = absolute_path(record.directory, program);
  }
  const Decision decision = TRY(decide(request, policy, facts, "scratch"));
  for (const Source& source : decision.summary.sources) {
    if (source.is_header || source.language == Language::assembler) {
      continue;
    }
    // A ladder's conditions see the command after the project's rules.
    const EditedCommand& part = part_with(decision, source);
    MatchContext context(part.command, part.summary, &source, record.directory, policy.machine,
                         facts);
    context.toolchain = part.toolchain;
    for (const std::string& path : sources_in(context, facts)) {
      if (!facts.exists(path)) {
        continue;
      }
      Suspect& suspect = suspects[path];
      if (suspect.compiles.empty()) {
        suspect = {path, context.compiler(), TRY(ladder_for(context, tries, facts))};
      }
      suspect.compiles.push_back(&record);
    }
  }
  return success();
}

} // namespace

Result<std::vector<Suspect>> find_suspects(const BuildGraph& graph, const Policy& policy,
                                           const Words& tries, Facts& facts) {
  std::map<std::string, Suspect> by_path;
  for (const auto& [key, record] : graph.records()) {
    const Words outputs = outputs_of(record);
    // A makefile may remove an object once it is linked, or is in an archive.
    const auto is_present = [&](const std::string& output) {
      return is_regular_file(output) || llvm::any_of(graph.made_from({output}), is_regular_file);
    };
    if (record.step == Step::compile && !record.failed() && !outputs.empty() &&
        std::ranges::all_of(outputs, is_present)) {
      TRY_STATUS(add_sources_of(record, policy, tries, facts, by_path));
    }
  }
  const auto suspects = llvm::make_second_range(by_path);
  return std::vector<Suspect>(suspects.begin(), suspects.end());
}

} // namespace flagman
