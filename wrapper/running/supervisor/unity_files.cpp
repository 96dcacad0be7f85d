#include "running/supervisor/unity_files.hpp"

#include "planning/command/quoting.hpp"
#include "running/supervisor/dependency_file.hpp"
#include "support/files.hpp"

namespace flagman {
namespace {

Status join_dependency_files(const Decision& decision) {
  const std::string path = dependency_file(decision.asked, decision.summary);
  if (path.empty()) {
    return success();
  }
  DependencyFile joined = {
      .prerequisites = {quote_for_make(decision.summary.sources.front().path)}};
  for (const EditedCommand& part : decision.parts) {
    joined.read(TRY(read_file(dependency_file(part.command, part.summary))));
    joined.remove(part.summary.sources.front().path);
  }
  if (decision.asked.find_last(Meaning::dependency_target) == nullptr) {
    joined.targets = quote_for_make(decision.summary.output);
  }
  return write_file(path, joined.text());
}

} // namespace

Status finish_unity_parts(const Plan& plan, bool succeeded) {
  if (!plan.decision.splits_unity_source()) {
    return success();
  }
  Status status = succeeded ? join_dependency_files(plan.decision) : success();
  for (const EditedCommand& part : plan.decision.parts) {
    remove_file(part.summary.output);
    remove_file(dependency_file(part.command, part.summary));
  }
  return status;
}

} // namespace flagman
