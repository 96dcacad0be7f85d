#include "running/memory/memory_need.hpp"

#include "state/journal.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

// What is assumed until a build has shown what its files take.
constexpr uint64_t k_first_guess = 384 * k_mebibyte;
constexpr uint64_t k_first_guess_for_gpu = 1024 * k_mebibyte;
constexpr size_t k_enough_alike = 16;
constexpr size_t k_most_alike = 200;

// A cache's hit takes less than this, even if it has to preprocess.
constexpr uint64_t k_more_than_a_hit = 128 * k_mebibyte;
constexpr size_t k_max_table_size = 4 * k_mebibyte;

// A command that failed got only part of the way.
bool shows_its_need(const Record& record) {
  return !record.failed() && (record.chain.empty() || record.peak_memory > k_more_than_a_hit);
}

std::string table_path() {
  const std::string directory = user_directory("XDG_CACHE_HOME", ".cache");
  return directory.empty() ? "" : join_path(directory, "needs");
}

std::string kind_of(const Record& command, const std::string& journal) {
  return digest(formatted("{} {} {}", name_of(command.step), command.language,
                          journal.empty() ? command.directory : journal));
}

std::string_view take_last_line(std::string_view& text) {
  const size_t newline = text.rfind('\n');
  const size_t start = newline == std::string_view::npos ? 0 : newline + 1;
  const std::string_view line = text.substr(start);
  text.remove_suffix(std::min(text.size(), line.size() + 1));
  return line;
}

void add_figure(PastNeeds& past, bool is_own, bool is_alike, uint64_t bytes) {
  if (is_own) {
    past.own = std::max(past.own.value_or(0), bytes);
  } else if (is_alike && past.alike.size() < k_most_alike) {
    past.alike.push_back(bytes);
  }
}

void read_table(const Record& command, const std::string& journal, PastNeeds& past) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(table_path()));
  const std::string output = digest(command.key());
  const std::string kind = kind_of(command, journal);
  for (std::string_view rest = file ? file->bytes() : ""; !rest.empty();) {
    const auto [its_output, more] = llvm::StringRef(take_last_line(rest)).split(' ');
    const auto [its_kind, number] = more.split(' ');
    if (uint64_t bytes = 0; llvm::to_integer(number, bytes, 10)) {
      add_figure(past, its_output == output, its_kind == kind, bytes);
      if (its_output == output) {
        return;
      }
    }
  }
}

// Parsing every record would cost each compile of a large build a good part of a second. So beyond
// the newest, only those lines are parsed that name the output's file.
void read_records(const Record& command, const std::string& path, PastNeeds& past) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  const std::string key = command.key();
  const std::string name = formatted("{}\",\"sources\"", file_name(command.output));
  Record record;
  size_t count = 0;
  for (std::string_view rest = file ? file->bytes() : ""; !rest.empty();) {
    const std::string_view line = take_last_line(rest);
    const bool is_wanted = count++ < k_most_alike || contains(line.substr(0, 1024), name);
    if (!is_wanted || !parse_record(line, record) || !shows_its_need(record)) {
      continue;
    }
    const bool is_own = record.key() == key;
    add_figure(past, is_own, record.step == command.step && record.language == command.language,
               record.peak_memory);
    if (is_own) {
      return;
    }
  }
}

} // namespace

MemoryNeed need_from(const PastNeeds& past, const Record& command) {
  if (past.own) {
    return {.bytes = *past.own + (*past.own / 10)}; // an edit or a sample's timing may add a little
  }
  uint64_t bytes = past.alike.empty() ? 0 : std::ranges::max(past.alike);
  bytes += bytes / 4;
  if (past.alike.size() < k_enough_alike) {
    const auto language = named<Language>(command.language);
    const bool is_for_gpu = language == Language::cuda || language == Language::hip;
    bytes = std::max(bytes, is_for_gpu ? k_first_guess_for_gpu : k_first_guess);
  }
  return {.bytes = bytes, .is_estimate = true};
}

Record command_of(const Plan& plan, std::string directory) {
  Record command = {.directory = std::move(directory)};
  describe(command, plan.decision.asked, plan.decision.summary);
  command.language = name_of(plan.decision.parts.front().language);
  return command;
}

MemoryNeed memory_need(const Record& command, const std::string& journal) {
  PastNeeds past;
  for (const std::string& name : journal.empty() ? Words{} : journal_files(journal)) {
    read_records(command, join_path(journal, name), past);
  }
  PastNeeds in_table;
  read_table(command, journal, in_table);
  past.own = std::max(past.own, in_table.own);
  if (in_table.alike.size() > past.alike.size()) {
    past.alike = std::move(in_table.alike); // the two mostly hold the same runs
  }
  return need_from(past, command);
}

// A table that cannot be written costs estimates in place of figures, so failures pass in silence.
void remember_need(const Record& command, const std::string& journal) {
  const std::string path = table_path();
  if (path.empty() || !shows_its_need(command)) {
    return;
  }
  const auto write = [&]() -> Status {
    TRY_STATUS(create_directories(std::string(parent_path(path))));
    const File file = TRY(File::open(path, File::Mode::append));
    TRY_STATUS(file.write(formatted("{} {} {}\n", digest(command.key()), kind_of(command, journal),
                                    command.peak_memory)));
    if (TRY(file.status()).size <= k_max_table_size) {
      return success();
    }
    const std::string all = TRY(read_file(path));
    return replace_file(path, std::string_view(all).substr(all.size() / 2));
  };
  llvm::consumeError(write());
}

} // namespace flagman
