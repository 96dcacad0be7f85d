#include "audit/audit_facts.hpp"

#include "launch/recorder.hpp"
#include "support/paths.hpp"
#include "toolchain/cmake.hpp"

#include <algorithm>

namespace flagman {

AuditFacts::AuditFacts(const Input& input)
    : m_has_records(input.kind == Input::Kind::recorded_build) {
  if (!m_has_records && !input.cmake_root.empty()) {
    m_cmake_compilers = cmake_compilers(input.cmake_root);
  }
}

Request AuditFacts::turn_to(const FoundCommand& found) {
  const Record& record = found.record;
  m_from_record = m_has_records;
  assume(record.environment, record.toolchain);
  if (!m_has_records) {
    const Command command = Command::parse(record.asked, dialect_of(record.asked.front()));
    ToolchainSummary guess;
    for (const Argument& argument : command.arguments) {
      if (guess.kokkos.empty() && argument.meaning() == Meaning::include_directory) {
        guess.kokkos = version_in_path(argument.value, "kokkos");
      }
    }
    guess.cuda = cuda_version(command);
    assume(record.environment, guess);
  }

  const std::string& wrapper =
      found.front.kokkos ? found.front.kokkos->kokkos_compiler : record.asked.front();
  const bool is_flagmans =
      m_has_records ? !record.runs.empty() && file_name(record.as_run().front()) != "nvcc_wrapper"
                    : found.front.has_flagman;
  return {record.asked, record.directory, found.front.kokkos,
          is_flagmans && file_name(wrapper) == "nvcc_wrapper"};
}

void AuditFacts::turn_to_present() {
  m_from_record = false;
  assume({}, {});
}

Routing AuditFacts::as_without_flagman(const Request& request) {
  const Command asked = Command::parse(request.words, dialect_of(request.words.front()));
  Routing routing = route(request, asked, shape_of(asked), *this);
  // A log does not show OMPI_CXX, but only nvcc_wrapper behind mpicxx takes nvcc's options.
  const bool hides_wrapper =
      routing.command.dialect == Dialect::gcc && asked.driver != nullptr &&
      asked.driver->is_mpi_wrapper() &&
      std::ranges::count(asked.arguments, Route::nvcc,
                         [](const Argument& a) { return a.option->route; }) > 0;
  if (routing.toolchain.rewrite || hides_wrapper) {
    routing.command = Command::parse(request.words, Dialect::wrapper);
    routing.toolchain = {"nvcc_wrapper", hides_wrapper ? Words{"g++"} : routing.toolchain.host};
  } else if (!routing.reason.empty() && !routing.toolchain.host.empty()) {
    routing.toolchain.host = {request.words.front()}; // as kokkos_launch_compiler arranges
  }
  return routing;
}

std::optional<std::string_view> AuditFacts::find_variable(std::string_view name) const {
  const std::optional<std::string_view> kept = Facts::find_variable(name);
  // Workstations have a CUDA of their own, which says nothing about a log from elsewhere.
  if (kept || name.starts_with("CUDA_") || (m_from_record && listed(k_recorded_variables, name))) {
    return kept;
  }
  return flagman::find_variable(name);
}

Compiler AuditFacts::compiler(std::string_view program) {
  if (const auto known = m_cmake_compilers.find(program);
      known != m_cmake_compilers.end() && dialect_of(program) != Dialect::wrapper) {
    return known->second;
  }
  Compiler compiler = Facts::compiler(program);
  if (compiler.family == "nvcc" && compiler.version.empty()) {
    compiler.version = assumed().cuda;
  }
  return compiler;
}

} // namespace flagman
