#include "running/memory/memory_need.hpp"

#include "state/journal.hpp"
#include "state/small_cache.hpp"
#include "support/paths.hpp"
#include "support/process/cores.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>

namespace flagman {
namespace {

// What is assumed until a build has shown what its files take.
constexpr uint64_t k_first_guess = 384 * k_mebibyte;
constexpr uint64_t k_first_guess_for_gpu = 1024 * k_mebibyte;
constexpr size_t k_enough_alike = 16;
constexpr size_t k_most_alike = 200;

// A cache's hit takes less than this, even if it has to preprocess.
constexpr uint64_t k_more_than_a_hit = 128 * k_mebibyte;
// For a shorter compile, it does not pay to read all the records, or to parse the source once more.
constexpr double k_long_seconds = 15;
constexpr size_t k_max_table_size = 4 * k_mebibyte;

// What each driver prints when one of its passes dies by SIGKILL.
constexpr auto k_signs_of_a_kill = std::to_array<std::string_view>({
    "Killed signal terminated program",  // GCC
    "internal compiler error: Killed",   // GCC 5
    "terminated with signal 9",          // a linker under GCC
    "unable to execute command: Killed", // Clang, hipcc and icpx
    "died due to signal 9",              // nvcc
    "terminated by kill signal",         // ifort and ifx
});

// A command that failed got only part of the way.
bool shows_its_need(const Record& record) {
  const bool may_be_a_hit = std::ranges::any_of(record.chain, is_cache_or_distributor) &&
                            record.node.empty() && record.peak_memory <= k_more_than_a_hit;
  return !record.failed() && !may_be_a_hit;
}

SmallCache table() {
  return {kept_path(Kept::memory_needs), k_max_table_size};
}

std::string kind_of(const Record& command, const std::string& journal) {
  return formatted("{} {} {}", name_of(command.step), command.language,
                   journal.empty() ? command.directory : journal);
}

PastNeeds read_table(const Record& command, const std::string& journal) {
  SmallCache needs = table();
  PastNeeds past;
  uint64_t bytes = 0;
  if (llvm::to_integer(needs.find("own " + command.key()).value_or(""), bytes, 10)) {
    double seconds = 0;
    const bool is_timed =
        llvm::to_float(needs.find("time " + command.key()).value_or("?"), seconds);
    return {.own = bytes, .own_seconds = is_timed ? std::optional(seconds) : std::nullopt};
  }
  for (const std::string& figure : needs.newest(kind_of(command, journal), k_most_alike)) {
    if (llvm::to_integer(figure, bytes, 10)) {
      past.alike.push_back(bytes);
    }
  }
  return past;
}

// Parsing every record would cost each compile of a large build a good part of a second. So beyond
// the newest, only those lines are parsed that name the output's file.
void read_records(const Record& command, const std::string& path, PastNeeds& past) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  const std::string key = command.key();
  const std::string name = formatted("{}\",\"sources\"", file_name(command.output));
  Record record;
  size_t count = 0;
  llvm::SmallVector<llvm::StringRef> lines;
  llvm::StringRef(file ? file->bytes() : "").split(lines, '\n');
  for (const std::string_view line : llvm::reverse(lines)) {
    const bool is_wanted = count++ < k_most_alike || contains(line.substr(0, 1024), name);
    if (!is_wanted || !parse_record(line, record) || !shows_its_need(record)) {
      continue;
    }
    if (record.key() == key) {
      past.own = std::max(past.own.value_or(0), record.peak_memory);
      past.own_seconds = record.wall_seconds;
      return;
    }
    const bool is_alike = record.step == command.step && record.language == command.language;
    if (is_alike && past.alike.size() < k_most_alike) {
      past.alike.push_back(record.peak_memory);
    }
  }
}

} // namespace

MemoryNeed need_from(const PastNeeds& past, const Record& command) {
  if (past.own) {
    // An edit or a sample's timing may add a little.
    return {.bytes = *past.own + (*past.own / 10), .seconds = past.own_seconds};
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
  if (!journal.empty()) {
    for (const std::string& name : journal_files(journal)) {
      read_records(command, join_path(journal, name), past);
    }
  }
  PastNeeds in_table = read_table(command, journal);
  past.own = std::max(past.own, in_table.own);
  past.own_seconds = past.own_seconds ? past.own_seconds : in_table.own_seconds;
  if (in_table.alike.size() > past.alike.size()) {
    past.alike = std::move(in_table.alike); // the two mostly hold the same runs
  }
  return need_from(past, command);
}

void remember_need(const Record& command, const std::string& journal) {
  if (shows_its_need(command)) {
    SmallCache needs = table();
    needs.store("own " + command.key(), std::to_string(command.peak_memory));
    needs.store("time " + command.key(), std::to_string(command.wall_seconds));
    needs.store(kind_of(command, journal), std::to_string(command.peak_memory));
  }
}

CompileLength length_of(const Record& command, const MemoryNeed& need, const std::string& journal,
                        const std::string& run) {
  if (need.seconds && *need.seconds < k_long_seconds) {
    return CompileLength::brief;
  }
  if (!need.seconds || journal.empty() || is_spare_journal(journal)) {
    return CompileLength::maybe_long;
  }
  // What this run has not compiled may not be due at all, which errs on the side of no.
  double own = 0;
  double longest = 0;
  double all = 0;
  const std::string key = command.key();
  llvm::consumeError(read_journal(journal, [&](Record& record) {
                       if (record.key() == key) {
                         own = record.cpu_seconds;
                       } else if (record.step == Step::compile && record.freshness.run != run) {
                         longest = std::max(longest, record.cpu_seconds);
                         all += record.cpu_seconds;
                       }
                       return success();
                     }).takeError());
  const bool ends_last = own > longest && own * static_cast<double>(usable_cores() - 1) > all;
  return ends_last ? CompileLength::ends_last : CompileLength::maybe_long;
}

bool was_killed(const Outcome& outcome) {
  if (outcome.succeeded() || outcome.interrupted) {
    return false;
  }
  const auto is_in_output = [&](std::string_view sign) { return contains(outcome.output, sign); };
  return outcome.signal == SIGKILL || outcome.exit_status == 128 + SIGKILL ||
         std::ranges::any_of(k_signs_of_a_kill, is_in_output);
}

std::string need_text(const MemoryNeed& need) {
  return formatted("{}, {}", size_text(need.bytes),
                   need.is_estimate ? "by estimate" : "as recorded");
}

} // namespace flagman
