#include "state/source_rules.hpp"

#include "planning/command/quoting.hpp"
#include "state/build_tree.hpp"
#include "state/small_cache.hpp"
#include "support/json_object.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

bool has_journal(const BuildCommand& command) {
  return file_name(command.journal) == k_journal_name;
}

std::string_view root_of(const BuildCommand& command) {
  return has_journal(command) ? parent_path(command.journal) : command.root;
}

SmallCache notes_of(const BuildCommand& command) {
  const std::string path = has_journal(command) ? kept_path(Kept::source_rules, command.journal)
                                                : kept_path(Kept::spare_source_rules);
  return {path, size_t{64} * 1024};
}

// A subdirectory of the build does not bring its own rules, since it may be someone else's project.
std::string file_at_or_above(const std::string& directory, std::string_view root) {
  if (directory.empty() || lies_in(root, directory)) {
    return "";
  }
  const Words candidates = candidates_from(directory);
  const auto found = std::ranges::find_if(candidates, is_regular_file);
  return found == candidates.end() ? "" : *found;
}

std::string file_beside_source(const BuildCommand& command) {
  return file_at_or_above(std::string(parent_path(command.source)), root_of(command));
}

// Empty for any build but Meson's.
std::string sources_of_meson(std::string_view root) {
  const std::string text = read_file_or_empty(join_path(root, "meson-info/meson-info.json"));
  std::string sources;
  JsonReader json(text);
  read_object(json, "directories", [&] { read_object(json, "source", sources); });
  return sources;
}

// By VPATH, by a variable such as srcdir, or by the path of a source.
std::string file_named_by_makefile(std::string_view root) {
  for (const std::string& line : split(read_file_or_empty(join_path(root, "Makefile")), "\r\n")) {
    const Words words = split(line, " \t=:");
    const bool is_for_sources =
        !words.empty() && any_glob_matches("vpath *src* *source*", lower(words.front()));
    for (const std::string& word : words) {
      if (!any_glob_matches(".. ../* /*", word) || contains(word, "$") ||
          !(is_for_sources || is_compiled_source(word))) {
        continue;
      }
      if (std::string file = file_at_or_above(absolute_path(root, word), root); !file.empty()) {
        return file;
      }
    }
  }
  return "";
}

struct Note {
  std::string file;
  std::string object;
  std::string makefile; // when it was written; empty if there is none
  bool is_kept = false;
};

// Without a note, a generated source that is compiled first has only the makefile to go by.
Note note_for(const BuildCommand& command) {
  const std::string_view root = root_of(command);
  const std::optional<FileStatus> status = file_status(join_path(root, "Makefile"));
  const std::string makefile = status ? formatted("{}", status->changed) : "";
  const Words fields = split_shell_words(notes_of(command).find(root).value_or(""));
  if (fields.size() == 3 && (fields[0].empty() || is_regular_file(fields[0]))) {
    // A journal goes with its directory, but the user's cache outlasts it.
    const bool is_same_build = has_journal(command) || is_regular_file(fields[1]);
    if ((status && fields[2] == makefile) || (!fields[0].empty() && is_same_build)) {
      return {fields[0], fields[1], makefile, true};
    }
  }
  return {status ? file_named_by_makefile(root) : "", "", makefile, !status};
}

} // namespace

std::string rules_beside_sources(const BuildCommand& command) {
  // Meson runs every command at the top of its build, wherever the journal is.
  for (const std::string_view root : {std::string_view(command.directory), root_of(command)}) {
    if (const std::string sources = sources_of_meson(root); !sources.empty()) {
      return file_at_or_above(sources, root);
    }
    if (root == root_of(command)) {
      break; // the two are often one directory
    }
  }
  if (std::string own = file_beside_source(command); !own.empty()) {
    return own;
  }
  Note note = note_for(command);
  return command.source.empty() || command.output != note.object ? std::move(note.file) : "";
}

void note_rules_beside_sources(const BuildCommand& command) {
  if (command.source.empty() || command.output.empty()) {
    return;
  }
  Note note = note_for(command);
  const std::string file = file_beside_source(command);
  if (file != note.file && (note.file.empty() || note.object == command.output)) {
    note = {file, file.empty() ? "" : command.output, note.makefile};
  }
  if (!note.is_kept) {
    notes_of(command).store(root_of(command),
                            shell_line(Words{note.file, note.object, note.makefile}));
  }
}

} // namespace flagman
