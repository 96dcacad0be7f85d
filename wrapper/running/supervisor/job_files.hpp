// The files around a job: scratch files before it, and the dependency file and moves after it.
#pragma once

#include "planning/plan/plan.hpp"

namespace flagman {

Status prepare_files(const Job& job);

// Adds `rule_files` to the dependency file. If flagman has `rewritten` the job for nvcc, the file
// is also made to read as GCC's would. A link's loses what lies in the `scratch` directory, if any.
Status amend_dependency_file(const Job& job, std::span<const std::string> rule_files,
                             bool rewritten, std::string_view scratch);

Status deliver_results(const Job& job);

// For a unity source that was compiled in parts, removes their objects and dependency files. If the
// plan has `succeeded`, the dependency file that the build asked for is first made from those of
// the parts. Their sources stay, for a debugger and for the audit.
Status finish_unity_parts(const Plan& plan, bool succeeded);

} // namespace flagman
