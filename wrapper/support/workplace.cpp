#include "support/workplace.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace flagman {

Variables own_variables() {
  Words settings;
  for (char** setting = environ; *setting != nullptr; ++setting) {
    settings.emplace_back(*setting);
  }
  return variables_in(settings);
}

Variables variables_in(std::span<const std::string> settings) {
  Variables variables;
  for (const std::string& setting : settings) {
    if (const size_t equals = setting.find('='); equals != std::string::npos) {
      variables[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
  }
  return variables;
}

Workplace::Workplace(std::string directory, const Variables& variables)
    : m_directory(std::move(directory)) {
  for (const auto& [name, value] : variables) {
    m_settings.push_back(formatted("{}={}", name, value));
  }
  for (std::string& setting : m_settings) {
    m_environment.push_back(setting.data());
  }
  m_environment.push_back(nullptr);
}

Status Workplace::enter(llvm::function_ref<void()> work) {
  const File here(open(".", O_PATH | O_CLOEXEC));
  if (!here || chdir(m_directory.c_str()) != 0) {
    return fail_errno("enter", m_directory);
  }
  char** const own_environment = std::exchange(environ, m_environment.data());
  work();
  environ = own_environment;
  return fchdir(here.descriptor()) == 0 ? success() : fail_errno("return from", m_directory);
}

} // namespace flagman
