// The dependency file that nvcc makes from the line markers in its preprocessed text.
#pragma once

#include "planning/nvcc/steps.hpp"

namespace flagman {

// A line such as `# 1 "/usr/include/math.h" 1 3 4`.
struct LineMarker {
  std::string_view file; // with the preprocessor's backslashes
  bool enters = false;   // the file is being included
  bool is_system = false;
};

std::optional<LineMarker> read_line_marker(std::string_view line);

struct DependencyRequest {
  std::string file; // empty when none is asked for
  std::string target;
  std::string source;
  bool skips_system_headers = false; // -MMD
  bool has_empty_rules = false;      // -MP
};

DependencyRequest dependency_request(const Job& job, const NvccSteps& steps, const Facts& facts);

// What nvcc would write, given the text of its passes in their order. Fails for a name that nvcc
// would change.
Result<std::string> dependency_text(const DependencyRequest& request,
                                    std::span<const std::string_view> passes);

} // namespace flagman
