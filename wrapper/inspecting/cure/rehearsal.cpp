#include "inspecting/cure/rehearsal.hpp"

#include "planning/toolchain/archive.hpp"
#include "planning/toolchain/disk_facts.hpp"
#include "planning/toolchain/link_inputs.hpp"
#include "state/fortran_modules.hpp"
#include "state/kept_files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

// Options that write a file of their own, and change nothing else.
constexpr std::string_view k_side_writers =
    "-save-temps* --save-temps* -keep* --keep --keep-dir* -fdump-* -dumpdir -dumpbase -MJ* "
    "-aux-info* -fopt-info* -foptimization-record-file=* -ftime-trace=* --serialize-diagnostics* "
    "-fprofile-note=* -Wa,*-a*=* -Wa,*--MD* -fdiagnostics-format=*-file -fdiagnostics-*-output=* "
    "-fdeps-* -qopt-report* -gen-dep* -list -list=* -Mlist -Mkeep* --time -time=*";
constexpr std::string_view k_linkers_side_writers =
    "-Map* --Map* --out-implib* --dependency-file* --why-extract* --reproduce* -o* --output*";
// These write where no option says, or cannot be left out.
constexpr std::string_view k_writers_in_place = "-fmodules* -fmodule-* -Xpreprocessor -Xassembler";

struct ModuleOption {
  Dialect dialect;
  std::string_view option;
};
constexpr auto k_module_options = std::to_array<ModuleOption>({
    {Dialect::intel_fortran, "-module "},
    {Dialect::nvhpc, "-module "},
    {Dialect::xl_fortran, "-qmoddir="},
    {Dialect::nag, "-mdir "},
});

Words modules_go_to(const std::string& directory, Dialect dialect) {
  const auto* const known = std::ranges::find(k_module_options, dialect, &ModuleOption::dialect);
  const std::string_view option = known == k_module_options.end() ? "-J" : known->option;
  if (option.ends_with(' ')) {
    return {std::string(trim(option)), directory};
  }
  return {formatted("{}{}", option, directory)};
}

bool writes_a_file(const Argument& argument) {
  if (argument.meaning() == Meaning::linker_option) {
    return any_glob_matches(k_linkers_side_writers, argument.value);
  }
  return argument.meaning() == Meaning::output || argument.concerns_dependencies() ||
         listed(k_module_directory_options, argument.option->name()) ||
         (argument.meaning() != Meaning::input && any_glob_matches(k_side_writers, argument.word));
}

} // namespace

Command parse_asked(const Record& record) {
  DiskFacts facts;
  facts.recall(record.environment, record.toolchain);
  return Command::parse(record.asked, facts.dialect_of(record.asked.front()));
}

std::string option_that_writes_in_place(const Record& command) {
  const Command ran = Command::parse(command.as_run(), parse_asked(command).dialect);
  for (const Argument& argument : ran.arguments) {
    // What a rule adds comes back in every run.
    const bool is_of_a_rule = std::ranges::any_of(command.rules, [&](const AppliedRule& rule) {
      return std::ranges::any_of(rule.edits, [&](const Edit& edit) {
        return contains(join(edit.added, " "), argument.word);
      });
    });
    if ((is_of_a_rule && writes_a_file(argument) && argument.meaning() != Meaning::output) ||
        any_glob_matches(k_writers_in_place, argument.word) ||
        any_glob_matches(k_writers_in_place, argument.carrier)) {
      return std::string(argument.word);
    }
  }
  return "";
}

Record part_for(const Record& command, size_t source) {
  Record part = command;
  if (command.sources.size() > 1) {
    part.sources = {command.sources[source]};
    part.output = with_extension(file_name(part.sources.front()), ".o");
    std::erase_if(part.asked, [&](const std::string& word) {
      return word != part.sources.front() && has(command.sources, word);
    });
  }
  return part;
}

Rehearsals::Rehearsals(const BuildTool& tool)
    : m_tool(tool), m_scratch(new_scratch_path(tool.root)) {}

Rehearsals::~Rehearsals() {
  clear();
}

Result<Outcome> Rehearsals::run_process(const Process& process) const {
  Outcome outcome = TRY(flagman::run(process, m_signals));
  if (outcome.interrupted) {
    return interruption(outcome.signal);
  }
  // A signal to the whole group may end the child before it reaches flagman.
  if (const int signal = m_signals.take_stop()) {
    return interruption(signal);
  }
  return outcome;
}

Status Rehearsals::put_in_stand_ins(const Record& link, Command& command,
                                    const Variables& stand_ins, const std::string& folder) const {
  Variables replaced = stand_ins;
  DiskFacts facts;
  facts.recall(link.environment, link.toolchain);
  for (const std::string& input : link_inputs(command, link.directory, facts)) {
    const std::string bytes = extension(input) == ".a" ? read_file_or_empty(input) : "";
    const std::string copy = join_path(folder, file_name(input));
    // A thin archive only names its members, so its copy is made anew from them.
    const bool is_thin = bytes.starts_with("!<thin>");
    Words replace = {"ar", "rcs", copy};
    bool is_changed = false;
    for (const ArchiveMember& member : archive_members(bytes)) {
      const auto stand_in = std::ranges::find_if(stand_ins, [&](const auto& entry) {
        const std::optional<FileStatus> object = file_status(entry.first);
        return file_name(entry.first) == file_name(member.name) &&
               (!object || object->size == member.size);
      });
      if (stand_in != stand_ins.end()) {
        replace.push_back(stand_in->second);
        is_changed = true;
      } else if (is_thin) {
        replace.push_back(absolute_path(parent_path(input), member.name));
      }
    }
    if (is_changed) {
      TRY_STATUS(write_file(copy, is_thin ? "!<arch>\n" : bytes));
      TRY(run_process(m_tool.shell_for(shell_line(replace), "/dev/null")));
      replaced[input] = copy;
    }
  }
  for (Argument& argument : command.arguments) {
    const auto other = replaced.find(absolute_path(link.directory, argument.value));
    if (argument.meaning() == Meaning::input && other != replaced.end()) {
      argument = command.read(Words{other->second}, command.dialect).front();
    }
  }
  if (replaced.size() > stand_ins.size()) {
    const std::vector<Argument> first = command.read(Words{"-L" + folder}, command.dialect);
    command.arguments.insert(command.arguments.begin(), first.begin(), first.end());
  }
  return success();
}

Result<Record> Rehearsals::run(const Record& command, const std::string& rules,
                               const Variables& stand_ins, const Words& more) {
  const std::string folder = formatted("{}/{}", m_scratch, ++m_runs);
  TRY_STATUS(make_own_directory(m_scratch));
  TRY_STATUS(create_directories(folder));
  TRY_STATUS(write_file(folder + "/cure.toml", formatted("format = {}\n{}", k_rule_format, rules)));

  Command parsed = parse_asked(command);
  Words tail = more;
  if (std::ranges::count(summarize(parsed).sources, Language::fortran, &Source::language) > 0) {
    const Dialect dialect = command.toolchain.compiler.dialect;
    append(tail, modules_go_to(folder, dialect == Dialect::unknown ? parsed.dialect : dialect));
    tail.push_back("-I" + module_directory(parsed, command.directory));
  }
  if (!stand_ins.empty()) {
    TRY_STATUS(put_in_stand_ins(command, parsed, stand_ins, folder));
  }

  // The output keeps its path below the folder, since rules go by its name and its target.
  const auto run_into = [&](Command part, std::string_view output) -> Result<Record> {
    std::erase_if(part.arguments, writes_a_file);
    const std::string path =
        folder + absolute_path(command.directory, output.empty() ? "out" : output);
    TRY_STATUS(create_directories(std::string(parent_path(path))));
    Words words = part.words();
    append(words, tail);
    append(words, Words{"-o", path});
    return run_once(command, words, folder);
  };
  const CommandSummary summary = summarize(parsed);
  if (summary.sources.size() < 2 || summary.links()) {
    return run_into(parsed, command.output);
  }
  // Only a compile of one source can be told where to write.
  Record last;
  for (size_t source = 0; source < command.sources.size() && !last.failed(); ++source) {
    const Record part = part_for(command, source);
    last = TRY(run_into(parse_asked(part), part.output));
  }
  return last;
}

Result<Record> Rehearsals::run_once(const Record& command, const Words& words,
                                    const std::string& folder) {
  Words launch = {own_executable(), "--"};
  if (!command.freshness.kokkos_launch.empty()) {
    launch.emplace_back("kokkos_launch_compiler");
    append(launch, command.freshness.kokkos_launch);
  }
  append(launch, words);
  // A script, since a link's command may be longer than one argument can be.
  const std::string script = folder + "/command";
  const std::string log = folder + "/printed";
  const std::string journal = folder + "/journal";
  remove_file(log);
  remove_tree(journal);
  TRY_STATUS(write_file(
      script, formatted("cd {} && exec {}\n", shell_quote(command.directory), shell_line(launch))));
  Process process = m_tool.shell_for(". " + shell_quote(script), log, command);
  const std::string others =
      process.environment["FLAGMAN_RULES"].value_or(variable("FLAGMAN_RULES"));
  process.environment["FLAGMAN_RULES"] =
      formatted("{}/cure.toml{}{}", folder, others.empty() ? "" : ":", others);
  process.environment["FLAGMAN_RECORD_DIR"] = journal;
  if (!m_tool.policy.project_file.empty()) {
    process.environment.emplace("FLAGMAN_PROJECT", m_tool.policy.project_file);
  }
  const Outcome outcome = TRY(run_process(process));

  Records records;
  TRY_STATUS(read_records(journal, records));
  Record result = records.empty() ? command : records.begin()->second;
  result.exit_status = outcome.exit_status;
  result.signal = outcome.signal;
  result.diagnostics.clear();
  // flagman's own notes on a failure quote its words.
  for (const std::string& line : split(read_file_or_empty(log, k_mebibyte), "\n")) {
    if (!line.starts_with("flagman: note: ") && !line.starts_with("  fix: ")) {
      result.diagnostics += line + "\n";
    }
  }
  return result;
}

} // namespace flagman
