#include "state/kept_files.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/system.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

enum class Home : uint8_t { journal, cache };

struct KeptFile {
  Kept kind;
  Home home;
  std::string_view name;
};

constexpr auto k_kept_files = std::to_array<KeptFile>({
    {Kept::past, Home::journal, "past"},
    {Kept::compiler_links, Home::journal, "bin"},
    {Kept::outer_build, Home::journal, "outer"},
    {Kept::inner_journals, Home::journal, "inner"},
    {Kept::build_type, Home::journal, "config"},
    {Kept::sub_build_stamp, Home::journal, "rules.stamp"},
    {Kept::watched_rules, Home::journal, "watched"},
    {Kept::rule_links, Home::journal, "links"},
    {Kept::swept_runs, Home::journal, "swept"},
    {Kept::last_recording, Home::journal, "ended"},
    {Kept::replaced_texts, Home::journal, "replaced"},
    {Kept::trials, Home::journal, "trials"},
    {Kept::source_rules, Home::journal, "source-rules"},
    {Kept::spack_attempt, Home::journal, "started"},
    {Kept::spack_records, Home::cache, "spack"},
    {Kept::spare_source_rules, Home::cache, "source-rules"},
    {Kept::spare_journal, Home::cache, "journal"},
    {Kept::facts, Home::cache, "facts"},
    {Kept::memory_needs, Home::cache, "needs"},
    {Kept::implied_headers, Home::cache, "implied-headers"},
    {Kept::allocations, Home::cache, "allocations"},
});

std::string user_cache() {
  return user_directory("XDG_CACHE_HOME", ".cache");
}

} // namespace

std::string kept_path(Kept kind, std::string_view journal) {
  const KeptFile& file = *std::ranges::find(k_kept_files, kind, &KeptFile::kind);
  const std::string home = file.home == Home::cache ? user_cache() : std::string(journal);
  return home.empty() ? "" : join_path(home, file.name);
}

// TMPDIR and HOME may be shared with other hosts, and may differ between two builds on this one.
std::string memory_ledger_path() {
  if (std::string chosen = variable("FLAGMAN_MEMORY_LEDGER"); !chosen.empty()) {
    return chosen;
  }
  return formatted("{}/flagman-memory-{}", is_directory("/dev/shm") ? "/dev/shm" : "/tmp",
                   user_id());
}

std::string temporary_directory() {
  for (const char* name : {"NVCC_WRAPPER_TMPDIR", "TMPDIR"}) {
    if (std::string directory = variable(name); !directory.empty()) {
      return directory;
    }
  }
  return "/tmp";
}

std::string new_scratch_path(std::string_view directory) {
  return absolute_path(directory, formatted("{}/flagman-{}", temporary_directory(), unique_name()));
}

std::string without_scratch_names(std::string word) {
  constexpr std::string_view mark = "/flagman-";
  constexpr size_t digits = 16;
  for (size_t at = word.find(mark); at != std::string::npos; at = word.find(mark, at + 1)) {
    const std::string name = word.substr(at + mark.size(), digits);
    if (name.size() == digits && std::ranges::all_of(name, llvm::isHexDigit)) {
      const size_t start = word.find('/', word.find_last_of("=,", at) + 1);
      word.replace(start, at + mark.size() + digits - start, "/tmp/flagman-XXXX");
      at = start;
    }
  }
  return word;
}

bool is_users_own(const std::string& path) {
  if (const std::optional<FileStatus> status = file_status(path)) {
    return status->owner == user_id();
  }
  const std::string parent(parent_path(path));
  // What one creates in a directory such as /tmp is one's own.
  const std::optional<FileStatus> above = file_status(parent);
  return (above && above->world_writable && above->sticky) ||
         (!parent.empty() && is_users_own(parent));
}

Status make_own_directory(const std::string& path) {
  if (!is_users_own(path)) {
    return fail("{} is in the hands of another user", path);
  }
  // The cache holds the commands of all the user's builds, however private those are.
  if (lies_in(user_cache(), path) && !is_directory(path)) {
    TRY_STATUS(create_directories(std::string(parent_path(path))));
    llvm::consumeError(create_private_directory(path)); // another launch may have been first
  }
  return create_directories(path);
}

} // namespace flagman
