#include "inspecting/bisect/logbook.hpp"

#include "support/files.hpp"

namespace flagman {

Status Logbook::open(std::string path, const Words& facts) {
  m_path = std::move(path);
  const std::string heading = digest(shell_line(facts)) + "\n";
  std::string text = read_file_or_empty(m_path);
  text.erase(text.rfind('\n') + 1);
  if (!text.starts_with(heading)) {
    text = heading;
  }
  for (const std::string& line : split(text, "\n")) {
    if (const Words words = split(line, " "); words.size() > 1) {
      m_entries[words.front()] = {words.begin() + 1, words.end()};
    }
  }
  return replace_file(m_path, text);
}

Status Logbook::enter(const std::string& key, const Words& answer) {
  m_entries[key] = answer;
  const File file = TRY(File::open(m_path, File::Mode::append));
  TRY_STATUS(file.write(formatted("{} {}\n", key, join(answer, " "))));
  return file.sync();
}

Result<Words> Logbook::remembered(const std::string& key,
                                  llvm::function_ref<Result<Words>()> find_out) {
  if (!m_entries.contains(key)) {
    TRY_STATUS(enter(key, TRY(find_out())));
  }
  return m_entries[key];
}

} // namespace flagman
