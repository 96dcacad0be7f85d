#include "planning/command/split.hpp"

#include "support/paths.hpp"
#include "support/version.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Options that leave a file beside the object, which takes its name from the object's.
constexpr std::string_view k_side_file_options =
    "--coverage -coverage -ftest-coverage -fprofile-arcs -gsplit-dwarf -gsplit-dwarf=split "
    "-fstack-usage -fcallgraph-info* -fsave-optimization-record* -ftime-trace -save-temps*";
constexpr std::string_view k_gccs_side_file_options =
    "-fprofile-generate* -fprofile-use* -fbranch-probabilities -fdump-*";

// Options that have those files named as they would be by the whole command, not after a scratch
// object: main.cpp's notes for -o app are app-main.gcno.
Result<Words> side_file_options(const Command& whole, const CommandSummary& summary,
                                const Source& source, std::string_view compiler_version) {
  const bool is_gcc = whole.dialect == Dialect::gcc;
  const auto option = std::ranges::find_if(whole.arguments, [&](const Argument& argument) {
    return any_glob_matches(k_side_file_options, argument.word) ||
           (is_gcc && any_glob_matches(k_gccs_side_file_options, argument.word));
  });
  if (option == whole.arguments.end() || drives_nvcc(whole.dialect) ||
      whole.find_last("-dumpdir") != nullptr) {
    return Words{};
  }
  const bool has_dumpdir =
      (is_gcc || whole.dialect == Dialect::clang) &&
      TRY(VersionRange::parse(is_gcc ? ">=11" : ">=17")).includes(compiler_version);
  if (!has_dumpdir) {
    return fail("with {}, this compiler would leave files in a temporary directory if the command "
                "were split; "
                "compile with -c and link in a step of its own",
                option->word);
  }
  std::string prefix = summary.output;
  if (file_name(prefix) == "a.out" || (is_gcc && prefix.ends_with(".exe"))) {
    prefix = with_extension(prefix, "");
  }
  if (!is_gcc) {
    return Words{"-dumpdir", prefix + "-"};
  }
  return Words{"-dumpdir",      prefix + "-",
               "-dumpbase",     std::string(file_name(source.path)),
               "-dumpbase-ext", std::string(extension(source.path))};
}

// The dependency file still has to speak of the program, not of a scratch object.
Words dependency_options(const Command& whole, const CommandSummary& summary) {
  const std::string file = dependency_file(whole, summary);
  if (file.empty() || !whole.value_of(Meaning::write_dependencies).empty()) {
    return {};
  }
  Words words = {"-MF", file};
  const char* target_option = whole.dialect == Dialect::nvcc ? "-MT" : "-MQ";
  const Spelling* spelling = find_spelling(target_option, whole.dialect);
  const bool can_name_target =
      spelling != nullptr && spelling->option->meaning == Meaning::dependency_target;
  if (can_name_target && whole.find_last(Meaning::dependency_target) == nullptr) {
    append(words, Words{target_option, summary.output});
  }
  return words;
}

// The command without the other sources, and without all that only its link needs.
Command compile_alone(const Command& whole, const CommandSummary& summary, const Source& source) {
  Command part = whole;
  part.arguments.clear();
  auto next_source = summary.sources.begin();
  for (size_t i = 0; i < whole.arguments.size(); ++i) {
    const Argument& argument = whole.arguments[i];
    const bool is_source = next_source != summary.sources.end() && next_source->index == i;
    next_source += is_source ? 1 : 0;
    const bool is_other_source = is_source && i != source.index;
    const bool is_later_language = argument.meaning() == Meaning::language && i > source.index &&
                                   whole.dialect != Dialect::nvcc;
    const bool is_link_input =
        argument.meaning() == Meaning::input && !is_source && !argument.for_host;
    const bool is_for_link = is_link_input || argument.option->route == Route::link ||
                             argument.meaning() == Meaning::output;
    if (!is_other_source && !is_later_language &&
        !(is_for_link && (summary.links() || drives_nvcc(whole.dialect)))) {
      part.arguments.push_back(argument);
    }
  }
  return part;
}

} // namespace

Result<std::vector<Command>> split_command(const Command& command, const CommandSummary& summary,
                                           std::string_view scratch,
                                           std::string_view compiler_version) {
  const Dialect dialect = drives_nvcc(command.dialect) ? Dialect::gcc : command.dialect;
  std::vector<Command> parts;
  Command link = command;
  for (const Source& source : summary.sources) {
    const std::string object = formatted("{}{}.o", scratch, parts.size());
    Command& part = parts.emplace_back(compile_alone(command, summary, source));
    if (summary.links()) {
      Words more = {"-c", "-o", object};
      append(more, dependency_options(command, summary));
      append(more, TRY(side_file_options(command, summary, source, compiler_version)));
      append(part.arguments, part.read(more, dialect));
      link.arguments[source.index] = link.read({&object, 1}, dialect).front();
    }
  }
  if (summary.links()) {
    std::erase_if(link.arguments, [](const Argument& argument) {
      return argument.meaning() == Meaning::language || argument.concerns_dependencies();
    });
    parts.push_back(std::move(link));
  }
  return parts;
}

} // namespace flagman
