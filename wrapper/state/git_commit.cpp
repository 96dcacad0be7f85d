#include "state/git_commit.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

// As in git, for a branch that is another name for a branch.
constexpr int k_most_references = 5;
constexpr size_t k_longest_line = 4096;

std::string line_of(std::string_view directory, std::string_view name) {
  const std::string path = join_path(directory, name);
  const std::string text = is_regular_file(path) ? read_file_or_empty(path, k_longest_line) : "";
  return std::string(trim(first_line(text)));
}

// Each line of that file is "COMMIT NAME".
std::string packed_reference(std::string_view repository, std::string_view name) {
  const auto file = optional_of(MappedFile::open(join_path(repository, "packed-refs")));
  for (std::string_view rest = file ? file->bytes() : ""; !rest.empty();) {
    const auto [commit, reference] = llvm::StringRef(trim(take_line(rest))).split(' ');
    if (reference == llvm::StringRef(name)) {
      return commit.str();
    }
  }
  return "";
}

// A worktree has a HEAD of its own, and shares the branches.
std::string head_of(const std::string& repository) {
  const std::string shared = absolute_path(repository, line_of(repository, "commondir"));
  std::string value = line_of(repository, "HEAD");
  for (int step = 0; step < k_most_references && value.starts_with("ref: "); ++step) {
    const std::string name = value.substr(value.find(' ') + 1);
    value = line_of(shared, name);
    if (value.empty()) {
      value = packed_reference(shared, name);
    }
  }
  const bool is_hash = value.size() == 40 || value.size() == 64;
  return is_hash && std::ranges::all_of(value, llvm::isHexDigit) ? value : "";
}

} // namespace

std::string commit_around(std::string_view directory) {
  for (; !directory.empty(); directory = parent_path(directory)) {
    const std::string repository = join_path(directory, ".git");
    const std::optional<FileStatus> status = file_status(repository);
    if (!status) {
      continue;
    }
    if (status->type == FileStatus::Type::directory) {
      return head_of(repository);
    }
    // A worktree or a submodule has a file, which says "gitdir: PATH".
    const std::string line = line_of(directory, ".git");
    return head_of(absolute_path(directory, llvm::StringRef(line).split(": ").second));
  }
  return "";
}

std::string commit_of_sources(const Record& record, const Sweep& sweep) {
  if (!sweep.cmake_root.empty()) {
    const std::string cache = read_file_or_empty(join_path(sweep.cmake_root, k_cmake_cache));
    return commit_around(real_path(cmake_cache_value(cache, "CMAKE_HOME_DIRECTORY")));
  }
  std::string commit = commit_around(sweep.run.root.empty() ? record.directory : sweep.run.root);
  if (commit.empty() && !record.sources.empty()) {
    return commit_around(parent_path(absolute_path(record.directory, record.sources.front())));
  }
  return commit;
}

} // namespace flagman
