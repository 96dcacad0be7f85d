#include "inspecting/ingest/log_directories.hpp"

#include "planning/cmake/cmake.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// make quotes with `', '' or typographic marks, depending on its age and the locale.
std::string_view unquoted(llvm::StringRef text) {
  text = text.trim();
  for (const char* mark : {"`", "'", "\"", "‘", "’"}) {
    text.consume_front(mark);
    text.consume_back(mark);
  }
  return {text.data(), text.size()};
}

// How many of the command's relative files are in `directory`. The first few settle it.
size_t files_present(const Words& command, const std::string& directory) {
  size_t tried = 0;
  return static_cast<size_t>(
      std::count_if(command.begin() + 1, command.end(), [&](const std::string& word) {
        return !word.starts_with('-') && !word.starts_with('/') && ++tried <= 8 &&
               is_regular_file(join_path(directory, word));
      }));
}

} // namespace

bool LogDirectories::take(std::string_view line) {
  const llvm::StringRef text = line;
  const llvm::StringRef entered = text.split(": Entering directory ").second;
  const llvm::StringRef left = text.split(": Leaving directory ").second;
  const llvm::StringRef changed = text.split("Change Dir: ").second; // cmake --build --verbose
  if (!entered.empty() || !changed.empty()) {
    // Ninja repeats the relative path that it was given.
    const std::string_view path = unquoted(entered.empty() ? changed : entered);
    const std::string from_here = absolute_path(m_open.front(), path);
    m_open.push_back(is_directory(from_here) ? from_here
                                             : absolute_path(m_open[m_starts - 1], path));
  } else if (!left.empty()) {
    const auto open = std::find(m_open.rbegin(), m_open.rend() - static_cast<ptrdiff_t>(m_starts),
                                unquoted(left));
    if (open != m_open.rend() - static_cast<ptrdiff_t>(m_starts)) {
      m_open.erase(open.base() - 1);
    }
  }
  // A log that was cut out of a longer one may enter directories without end.
  if (m_open.size() > 256) {
    m_open.erase(m_open.begin() + static_cast<ptrdiff_t>(m_starts));
  }
  return !entered.empty() || !left.empty() || !changed.empty();
}

void LogDirectories::note_link_script(std::string_view script, const std::string& directory) {
  m_by_target[std::string(cmake_target_in(script))] = directory;
}

std::string LogDirectories::directory_of(const Words& command) const {
  for (const std::string& word :
       m_by_target.empty() || has(command, "-c") ? std::span<const std::string>() : command) {
    if (const auto known = m_by_target.find(cmake_target_in(word));
        word.starts_with("CMakeFiles/") && known != m_by_target.end()) {
      return known->second;
    }
  }
  const std::string* best = &newest();
  size_t most = 0;
  for (const std::string& open : llvm::reverse(m_open)) {
    if (const size_t count = files_present(command, open); count > most) {
      most = count;
      best = &open;
    }
  }
  return *best;
}

} // namespace flagman
