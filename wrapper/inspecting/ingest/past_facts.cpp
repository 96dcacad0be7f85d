#include "inspecting/ingest/past_facts.hpp"

#include "state/recorder.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// A log does not show OMPI_CXX, but only nvcc_wrapper behind mpicxx takes nvcc's options.
bool hides_nvcc_wrapper(const Command& asked) {
  const auto is_nvccs = [](const Argument& argument) {
    return argument.option->route == Route::nvcc;
  };
  return asked.driver != nullptr && asked.driver->is_mpi_wrapper() &&
         std::ranges::any_of(asked.arguments, is_nvccs);
}

std::string kokkos_version_in_paths(const Command& command) {
  for (const Argument& argument : command.arguments) {
    if (argument.meaning() != Meaning::include_directory) {
      continue;
    }
    if (std::string version = version_in_path(argument.value, "kokkos"); !version.empty()) {
      return version;
    }
  }
  return "";
}

} // namespace

PastFacts::PastFacts(const Input& input, Assumptions stated)
    : m_has_records(input.records.has_value()) {
  assumptions = std::move(stated);
  if (!input.cmake_root.empty()) {
    m_cmake = cmake_toolchain(input.cmake_root);
  }
}

void PastFacts::recall_circumstances_of(const FoundCommand& found) {
  m_record = m_has_records && !found.is_unrecorded ? &found.record : nullptr;
  recall(found.record.environment, found.record.toolchain);
  turn_to_program(found.record.asked.front());
}

Command PastFacts::parse(const Words& words) {
  return Command::parse(words, dialect_of(words.front()));
}

CompileRequest PastFacts::turn_to(const FoundCommand& found) {
  const Record& record = found.record;
  recall_circumstances_of(found);
  m_asked = parse(record.asked);
  ToolchainSummary toolchain = record.toolchain;
  if (toolchain.cuda.empty()) {
    toolchain.cuda = m_cmake.nvcc_version;
  }
  if (!is_recorded()) {
    if (toolchain.cuda.empty()) {
      toolchain.cuda = cuda_version(m_asked);
    }
    toolchain.kokkos = kokkos_version_in_paths(m_asked);
  }
  recall(record.environment, std::move(toolchain));

  bool is_flagmans = found.prefix.has_flagman;
  if (is_recorded()) {
    is_flagmans = !record.runs.empty() && file_name(record.as_run().front()) != "nvcc_wrapper";
  }
  const std::string& wrapper =
      found.prefix.kokkos ? found.prefix.kokkos->kokkos_compiler : record.asked.front();
  return {.words = record.asked,
          .directory = record.directory,
          .kokkos = found.prefix.kokkos,
          .own_wrapper = is_flagmans && file_name(wrapper) == "nvcc_wrapper",
          .is_compiler = true};
}

void PastFacts::turn_to_present() {
  m_record = nullptr;
  m_asked = {};
  recall({}, {});
}

Routing PastFacts::as_without_flagman(const CompileRequest& request) {
  Routing routing = route(request, m_asked, summarize(m_asked), *this);
  const bool hides_wrapper = !drives_nvcc(routing.command.dialect) && hides_nvcc_wrapper(m_asked);
  if (hides_wrapper) {
    routing.toolchain.host = {"g++"};
  }
  if (routing.toolchain.rewrite || hides_wrapper) {
    routing.command = Command::parse(request.words, Dialect::wrapper);
    routing.toolchain = {"nvcc_wrapper", routing.toolchain.host};
  } else if (!routing.reason.empty() && !routing.toolchain.host.empty()) {
    routing.toolchain.host = {request.words.front()}; // as kokkos_launch_compiler arranges
  }
  return routing;
}

std::optional<std::string_view> PastFacts::look_up_variable(std::string_view name) const {
  if (m_from_shell != nullptr && m_from_shell->contains(name)) {
    return flagman::find_variable(name);
  }
  const std::optional<std::string_view> kept = Facts::look_up_variable(name);
  // Workstations have a CUDA of their own, which says nothing about a log from elsewhere.
  if (kept || name.starts_with("CUDA_") ||
      (is_recorded() && would_hold_variable(*m_record, name))) {
    return kept;
  }
  return flagman::find_variable(name);
}

Compiler PastFacts::known_compiler(std::string_view program) {
  Compiler compiler = DiskFacts::known_compiler(program);
  if (is_recorded() && !compiler.version.empty()) {
    return compiler;
  }
  // CMake takes nvcc_wrapper for the host compiler behind it.
  const auto known = m_cmake.compilers.find(program);
  if (compiler.family == Family::nvcc) {
    const bool is_cmakes = known != m_cmake.compilers.end() && known->second.family == Family::nvcc;
    if (is_cmakes || compiler.version.empty()) {
      compiler.version = is_cmakes ? known->second.version : recalled().cuda;
    }
    return compiler;
  }
  if (known != m_cmake.compilers.end()) {
    return known->second;
  }
  const bool is_default_host =
      drives_nvcc(m_asked.dialect) && program == "g++" && m_cmake.nvcc_host.family == Family::gcc;
  return is_default_host ? m_cmake.nvcc_host : compiler;
}

} // namespace flagman
