#include "planning/nvcc/dependencies.hpp"

#include "planning/nvcc/rewrite.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

namespace flagman {

std::optional<LineMarker> read_line_marker(std::string_view line) {
  if (!line.starts_with("# ") || line.size() < 3 || !llvm::isDigit(line[2])) {
    return std::nullopt;
  }
  const size_t open = line.find('"');
  const size_t close = line.rfind('"');
  if (open == close) {
    return std::nullopt;
  }
  const std::string_view flags = line.substr(close + 1);
  return LineMarker{.file = line.substr(open + 1, close - open - 1),
                    .enters = contains(flags, "1"),
                    .is_system = contains(flags, "3")};
}

DependencyRequest dependency_request(const Job& job, const NvccSteps& steps, const Facts& facts) {
  const NvccStep* filter = steps.find(NvccStep::Kind::list_dependencies);
  if (filter == nullptr) {
    return {};
  }
  Command command = Command::parse(job.words, Dialect::nvcc);
  add_options_from_variables(command, facts);

  const Words& preprocess = steps.host_preprocess().words; // it ends with "SOURCE -o TEXT"
  const Argument* target = command.find_last(Meaning::dependency_target);
  return {.file = filter->output,
          .target = target != nullptr ? std::string(target->value) : steps.list.back().output,
          .source = preprocess[preprocess.size() - 3],
          .skips_system_headers = command.find_last("-MMD") != nullptr,
          .has_empty_rules = command.find_last("-MP") != nullptr};
}

Result<std::string> dependency_text(const DependencyRequest& request,
                                    std::span<const std::string_view> passes) {
  llvm::SetVector<llvm::StringRef> files;
  files.insert(request.source);
  for (std::string_view text : passes) {
    while (!text.empty()) {
      const std::optional<LineMarker> marker = read_line_marker(take_line(text));
      const bool is_wanted =
          marker && marker->enters && !(marker->is_system && request.skips_system_headers);
      // Clang also enters "<built-in>" and "<command line>".
      if (is_wanted && !marker->file.starts_with('<')) {
        files.insert(marker->file);
      }
    }
  }
  Words names;
  for (const llvm::StringRef file : files) {
    if (file.contains('\\')) {
      return fail("the name of {} holds a backslash", file.str());
    }
    names.push_back(backslash_before(" ", file));
  }
  std::string text = formatted("{} : {}\n", request.target, join(names, " \\\n    "));
  for (size_t i = 1; request.has_empty_rules && i < names.size(); ++i) {
    text += formatted("\n{}:\n", names[i]);
  }
  return text;
}

} // namespace flagman
