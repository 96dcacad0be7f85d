#include "inspecting/bisect/logbook.hpp"

#include "support/files.hpp"

namespace flagman {

Result<Logbook> Logbook::open(const std::string& path, std::string_view subject) {
  const std::string heading = digest(subject) + "\n";
  std::string text = read_file_or_empty(path);
  text.erase(text.rfind('\n') + 1);
  if (!text.starts_with(heading)) {
    text = heading;
  }
  TRY_STATUS(replace_file(path, text));
  Logbook logbook(path);
  for (const std::string& line : split(text, "\n")) {
    if (const Words words = split(line, " "); words.size() > 1) {
      logbook.m_answers[words.front()] = {words.begin() + 1, words.end()};
    }
  }
  return logbook;
}

const Words* Logbook::find(const std::string& key) const {
  const auto found = m_answers.find(key);
  return found == m_answers.end() ? nullptr : &found->second;
}

Status Logbook::add(const std::string& key, const Words& answer) {
  m_answers[key] = answer;
  const File file = TRY(File::open(m_path, File::Mode::append));
  TRY_STATUS(file.write(formatted("{} {}\n", key, join(answer, " "))));
  return file.sync();
}

} // namespace flagman
