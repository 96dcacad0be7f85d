#include "cli/common.hpp"
#include "launch/nesting.hpp"
#include "launch/recorded_build.hpp"
#include "nvcc/for_clang.hpp"
#include "record/database.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "toolchain/live_facts.hpp"

namespace flagman {
namespace {

void write_entries(JsonWriter& json, const Record& record, std::string_view view, Facts& facts) {
  if (record.step != "compile" || (view == "clangd" && record.language == "fortran")) {
    return;
  }
  for (const std::string& source : record.sources) {
    const Words& words = view == "asked" ? record.asked : record.as_run(source);
    view == "clangd"
        ? write_entry(json, record, source, words_for_clang(words, source, record.directory, facts))
        : write_entry(json, record, source, words);
  }
}

Result<int> run(const Arguments& arguments) {
  const std::string journal =
      TRY(find_journal(arguments.operands.empty() ? "" : arguments.operands.front()));
  if (arguments.has("trim")) {
    TRY_STATUS(trim_journal(journal));
    return 0;
  }
  const std::string view = arguments.value("view");
  const bool to_file = arguments.has("output") && arguments.value("output") != "-";
  LiveFacts facts(Nesting{.depth = 1}.variables());
  JsonWriter json(2);
  std::optional<Result<JournalSummary>> read;
  json.array([&] {
    read.emplace(read_recorded_build(journal, [&](const Record& record) {
      write_entries(json, record, view, facts);
      print(to_file ? "" : json.take());
      return success();
    }));
  });
  if (const size_t damaged =
          TRY(std::move(*read)).damaged) { // NOLINT(bugprone-unchecked-optional-access)
    report_warning(formatted("{}: skipped {}", journal, counted(damaged, "damaged line")));
  }
  TRY_STATUS(deliver(arguments.value("output"), json.take()));
  return 0;
}

} // namespace

Subcommand db_subcommand() {
  return {.name = "db",
          .operands = "[BUILD]",
          .summary = "Print a recorded build as a JSON compilation database",
          .example = "flagman db build --view clangd -o compile_commands.json",
          .options = {{"view", "run|asked|clangd",
                       "the commands as they ran, as asked, or for Clang's tools"},
                      k_output_option,
                      {"trim", "", "print nothing, and drop the records that newer ones replace"},
                      {"format", "json|", "a database has no other format"}},
          .max_operands = 1,
          .run = run};
}

} // namespace flagman
