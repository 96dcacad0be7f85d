#include "planning/toolchain/compiler_identity.hpp"

#include <algorithm>

namespace flagman {
namespace {

std::string line_of(const CompilerIdentity::Program& program) {
  return shell_line(Words{program.path, program.content, program.configuration,
                          program.compiler.name, program.compiler.version});
}

} // namespace

void CompilerIdentity::merge(const CompilerIdentity& other) {
  for (const Program& program : other.programs) {
    if (std::ranges::count(programs, line_of(program), line_of) == 0) {
      programs.push_back(program);
    }
  }
  variables.insert(other.variables.begin(), other.variables.end());
}

bool CompilerIdentity::is_plain() const {
  const auto finds_headers = [](const auto& entry) {
    return listed("CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH", entry.first);
  };
  return programs.size() == 1 && programs.front().configuration.empty() &&
         std::ranges::all_of(variables, finds_headers);
}

std::string CompilerIdentity::digest() const {
  Words lines;
  for (const Program& program : programs) {
    lines.push_back(line_of(program));
  }
  for (const auto& [name, value] : variables) {
    lines.push_back(formatted("{}={}", name, value));
  }
  return flagman::digest(shell_line(lines));
}

} // namespace flagman
