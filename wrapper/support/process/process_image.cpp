#include "support/process/process_image.hpp"

#include <cerrno>

#include <unistd.h>

namespace flagman {

ProcessImage::ProcessImage(const Process& process) : m_path(process.path.c_str()) {
  m_words.reserve(process.words.size() + 1);
  for (const std::string& word : process.words) {
    m_words.push_back(const_cast<char*>(word.c_str()));
  }
  for (const auto& [name, value] : process.environment) {
    if (value) {
      m_settings.push_back(name + "=" + *value);
    }
  }
  for (char** setting = environ; *setting != nullptr; ++setting) {
    const std::string_view text = *setting;
    if (!process.environment.contains(text.substr(0, text.find('=')))) {
      m_environment.push_back(*setting);
    }
  }
  for (std::string& setting : m_settings) {
    m_environment.push_back(setting.data());
  }
  m_words.push_back(nullptr);
  m_environment.push_back(nullptr);
}

// Unlike execve, this also starts a script that lacks "#!", as make and the shell do.
void ProcessImage::exec() const {
  execvpe(m_path, m_words.data(), m_environment.data());
}

Status cannot_run(const std::string& path, int reason) {
  errno = reason;
  return fail_with(reason == ENOENT ? k_exit_not_found : k_exit_cannot_run,
                   take_failure(fail_errno("run", path)).message);
}

} // namespace flagman
