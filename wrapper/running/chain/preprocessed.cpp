#include "running/chain/preprocessed.hpp"

#include "planning/command/response_files.hpp"
#include "planning/nvcc/dependencies.hpp"
#include "running/chain/hidden_inputs.hpp"
#include "running/supervisor/dependency_file.hpp"
#include "running/supervisor/job_files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>

namespace flagman {
namespace {

bool writes_a_file(const Argument& argument) {
  return argument.meaning() == Meaning::output || argument.meaning() == Meaning::compile ||
         argument.concerns_dependencies() || argument.is("-MJ") ||
         any_glob_matches("-*save-temps* -*serialize-diagnostics -ftime-trace* -fdeps-* -P",
                          argument.word);
}

bool is_preprocessed(const Job& job) {
  return listed(".i .ii", extension(job.source));
}

// GCC puts a backslash before a quote or a backslash. Clang also writes a byte as in \303.
std::string unescaped(llvm::StringRef name) {
  std::string plain;
  while (!name.empty()) {
    unsigned byte = 0;
    if (name.consume_front("\\") && llvm::to_integer(name.take_front(3), byte, 8)) {
      plain += static_cast<char>(byte);
      name = name.substr(3);
    } else {
      plain += name.take_front();
      name = name.substr(1);
    }
  }
  return plain;
}

} // namespace

Result<Words> preprocess(const Job& job, Workspace& workspace) {
  if (job.source == "-" || job.source.starts_with("/dev/")) {
    return fail("it cannot be read twice");
  }
  if (is_preprocessed(job)) {
    return Words{job.source};
  }
  if (has_hidden_passes(job)) {
    const std::string directory = TRY(preprocess_passes(job, workspace));
    Words paths = list_directory(directory);
    for (std::string& path : paths) {
      path = join_path(directory, path);
    }
    return paths;
  }
  const std::string path = join_path(TRY(workspace.new_directory()), "source.ii");
  Command command = Command::parse(job.words, job.dialect);
  std::erase_if(command.arguments, writes_a_file);
  Job again = {.words = command.words(), .dialect = job.dialect, .environment = job.environment};
  append(again.words, Words{"-w", "-E", "-o", path});
  shorten(again, path + ".rsp");
  TRY_STATUS(prepare_files(again));
  TRY(workspace.query(TRY(workspace.process_for(again))));
  return Words{path};
}

bool lists_all_headers(const Job& job) {
  const Command command = Command::parse(job.words, job.dialect);
  const auto is_partial = [](const Argument& argument) {
    return argument.is("-MMD") || contains(argument.word, "-MMD");
  };
  const bool has_device_pass = job.language == Language::hip || job.language == Language::cuda;
  return !job.dependency_file.empty() && (!has_device_pass || has_hidden_passes(job)) &&
         std::ranges::none_of(command.arguments, is_partial);
}

Result<Words> source_and_headers(const Job& job, Workspace& workspace) {
  DependencyFile dependencies;
  dependencies.read(read_file_or_empty(job.dependency_file));
  Words files = dependencies.paths();
  files.push_back(job.source);
  if (lists_all_headers(job) || is_preprocessed(job)) {
    return files;
  }
  std::set<std::string> entered;
  for (const std::string& path : TRY(preprocess(job, workspace))) {
    const MappedFile file = TRY(MappedFile::open(path));
    for (std::string_view text = file.bytes(); !text.empty();) {
      const std::optional<LineMarker> marker = read_line_marker(take_line(text));
      if (marker && marker->enters) {
        entered.insert(unescaped(marker->file));
      }
    }
  }
  append(files, entered);
  return files;
}

} // namespace flagman
