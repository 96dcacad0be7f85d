#include "cli/common.hpp"
#include "inspecting/ingest/recorded_build.hpp"
#include "planning/nvcc/for_clang.hpp"
#include "planning/plan/unity.hpp"
#include "state/mpi_facts.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Each source with the command that compiled it.
std::vector<Run> compiles_of(const Record& record, bool as_asked) {
  const bool is_in_parts = !as_asked && record.sources.size() == 1 && record.runs.size() > 1 &&
                           is_unity_source(absolute_path(record.directory, record.sources.front()));
  std::vector<Run> compiles;
  if (is_in_parts) {
    std::ranges::copy_if(record.runs, std::back_inserter(compiles),
                         [](const Run& run) { return !run.source.empty(); });
    return compiles;
  }
  for (const std::string& source : record.sources) {
    compiles.push_back({as_asked ? record.asked : record.as_run(source), source});
  }
  return compiles;
}

void write_entries(JsonWriter& json, const Record& record, std::string_view view, MpiFacts& facts) {
  const bool for_clangd = view == "clangd";
  if (record.step != Step::compile || (for_clangd && record.language == "fortran")) {
    return;
  }
  for (Run& compile : compiles_of(record, view == "asked")) {
    if (for_clangd) {
      compile.arguments = words_for_clang(facts.unwrapped(compile.arguments, record),
                                          compile.source, record.directory, facts);
    }
    json.object([&] {
      json.field("directory", record.directory);
      json.field("file", absolute_path(record.directory, compile.source));
      if (!record.output.empty()) {
        json.field("output", absolute_path(record.directory, record.output));
      }
      json.field("arguments", compile.arguments);
    });
  }
}

Result<int> run(const Arguments& arguments) {
  const std::string name = arguments.operands.empty() ? "" : arguments.operands.front();
  if (arguments.has("trim")) {
    TRY_STATUS(trim_journal(TRY(find_journal(name))));
    return 0;
  }
  const RecordedBuild build = TRY(RecordedBuild::find(name));
  const std::string view = arguments.value("view");
  const bool to_file = arguments.has("output") && arguments.value("output") != "-";
  MpiFacts facts;
  JsonWriter json(2);
  std::optional<Result<RecordedBuild::Reading>> read;
  json.array([&] {
    read.emplace(build.read([&](const Record& record) {
      write_entries(json, record, view, facts);
      if (!to_file) {
        print_verbatim(json.take());
      }
      return success();
    }));
  });
  if (const size_t damaged =
          TRY(std::move(*read)).damaged) { // NOLINT(bugprone-unchecked-optional-access)
    report_warning(formatted("{}: skipped {}", build.path, counted(damaged, "damaged line")));
  }
  for (const std::string& wrapper : facts.lost_wrappers()) {
    report_warning(formatted("the headers of {} were not found; run this again with the build's "
                             "MPI on PATH",
                             wrapper));
  }
  TRY_STATUS(deliver(arguments.value("output"), json.take()));
  return 0;
}

} // namespace

Subcommand db_subcommand() {
  return {
      .operands = "[BUILD]",
      .summary = "Print a recorded build as a JSON compilation database",
      .example = "flagman db build --view clangd -o compile_commands.json",
      .options = {{"view", "run|asked|clangd",
                   "the commands as they ran, as asked, or for Clang's tools"},
                  k_output_option,
                  {"trim", "", "print nothing, and pack away the records that newer ones replace"},
                  {"format", "json|", "a database has no other format"}},
      .max_operands = 1,
      .run = run};
}

} // namespace flagman
