// Lets this process look at things as a command in another directory and environment would.
#pragma once

#include "support/files.hpp"
#include "support/system.hpp"

namespace flagman {

// All the variables of this process.
Variables own_variables();
// The variables in words of the form NAME=VALUE. Of two with one name, the later counts.
Variables variables_in(std::span<const std::string> settings);

class Workplace {
public:
  Workplace(std::string directory, const Variables& variables);
  Workplace(const Workplace&) = delete;
  Workplace& operator=(const Workplace&) = delete;

  // Calls `work` there, and then comes back. Fails if the directory cannot be entered.
  Status enter(llvm::function_ref<void()> work);

private:
  std::string m_directory;
  Words m_settings;
  std::vector<char*> m_environment;
};

} // namespace flagman
