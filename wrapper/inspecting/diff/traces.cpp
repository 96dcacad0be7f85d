#include "inspecting/diff/traces.hpp"

#include "planning/toolchain/compiler_traces.hpp"
#include "planning/toolchain/device_code.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// gfortran names its temporary file.
constexpr std::string_view k_options_of_one_run = "-cpp=*";

Record compile_of(const CompilerTraces::Unit& unit) {
  Record record = {.directory = unit.directory,
                   .step = Step::compile,
                   .output = unit.source + ".o",
                   .sources = {unit.source},
                   .asked = {"cc"}};
  for (const std::string& word : unit.options) {
    if (!any_glob_matches(k_options_of_one_run, word)) {
      record.asked.push_back(word);
    }
  }
  // Clang records the files too.
  const auto is_source = [&](const std::string& word) {
    return absolute_path(unit.directory, word) == absolute_path(unit.directory, unit.source);
  };
  std::erase_if(record.asked, is_source);
  append(record.asked, Words{"-c", unit.source});
  return record;
}

} // namespace

Status read_traces(const Input& program, const InputSink& sink, Settings& settings) {
  const MappedFile file = TRY(MappedFile::open(program.path));
  Result<CompilerTraces> traces = traces_in(file.bytes());
  if (!traces) {
    return fail("cannot read {} as a program: {}", program.name,
                take_failure(traces.takeError()).message);
  }
  if (!traces->compilers.empty()) {
    settings["compilers"].insert(traces->compilers.begin(), traces->compilers.end());
  }
  const Words targets = device_targets_in(program.path);
  settings["GPU code"].insert(targets.begin(), targets.end());
  if (traces->has_symbols) {
    settings["linked with fast math"] = {traces->has_fast_math_startup ? "yes" : "no"};
  } else {
    sink.unchecked(formatted("a link with fast math, since {} is stripped", program.name));
  }
  bool has_options = false;
  for (const CompilerTraces::Unit& unit : traces->units) {
    if (!unit.options.empty() && !has(unit.options, "-fbuilding-libgcc")) {
      has_options = true;
      TRY_STATUS(sink.command({compile_of(unit), LauncherPrefix()}));
    }
  }
  sink.unchecked(has_options
                     ? "the options of files whose debug information names none"
                     : formatted("the compile options, of which {} keeps none", program.name));
  return success();
}

} // namespace flagman
