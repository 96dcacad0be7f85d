#include "state/source_rules.hpp"

#include "state/build_tree.hpp"
#include "state/small_cache.hpp"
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
std::string file_beside_source(const BuildCommand& command) {
  if (command.source.empty() || lies_in(root_of(command), command.source)) {
    return "";
  }
  const Words candidates = candidates_from(parent_path(command.source));
  const auto found = std::ranges::find_if(candidates, is_regular_file);
  return found == candidates.end() ? "" : *found;
}

struct Note {
  std::string file;
  std::string object;
};

// A journal goes with its directory, but the user's cache outlasts it.
Note note_for(const BuildCommand& command) {
  const std::string text = notes_of(command).find(root_of(command)).value_or("");
  const auto [file, object] = llvm::StringRef(text).split('\n');
  const bool holds = !file.empty() && is_regular_file(file.str()) &&
                     (has_journal(command) || is_regular_file(object.str()));
  return holds ? Note{file.str(), object.str()} : Note{};
}

} // namespace

std::string rules_beside_sources(const BuildCommand& command) {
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
  const std::string file = file_beside_source(command);
  const Note note = note_for(command);
  if (file != note.file && (note.file.empty() || note.object == command.output)) {
    notes_of(command).store(root_of(command), formatted("{}\n{}", file, command.output));
  }
}

} // namespace flagman
