// What can be known about a command that ran at another time, or on another machine.
#pragma once

#include "audit/input.hpp"
#include "launch/redirect.hpp"
#include "launch/request.hpp"

namespace flagman {

// It runs nothing. What neither a record nor a CMake build has kept comes from the paths in the
// command, and then from the variables of the shell that audits.
class AuditFacts : public Facts {
public:
  explicit AuditFacts(const Input& input);

  // The next answers are about this command. Returns what a launch would have been asked.
  Request turn_to(const FoundCommand& found);
  // The next answers are about the machine as it is now.
  void turn_to_present();

  // The command as it reached a compiler without flagman, after Kokkos's scripts had their say.
  Routing as_without_flagman(const Request& request);

  std::optional<std::string_view> find_variable(std::string_view name) const override;
  Compiler compiler(std::string_view program) override;

private:
  std::map<std::string, Compiler, std::less<>> m_cmake_compilers;
  bool m_has_records;
  bool m_from_record = false;
};

} // namespace flagman
