#include "planning/plan/redirect.hpp"

#include "planning/command/quoting.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Whether the two are one compiler, by name or through a symbolic link.
bool same_compiler(std::string_view a, std::string_view b, Facts& facts) {
  if (contains(a, "/") && contains(b, "/") ? a == b : file_name(a) == file_name(b)) {
    return true;
  }
  // clang and clang++ are one file too, and so are all the links to ccache or to an MPI's wrapper.
  const auto is_for_cxx = [](std::string_view program) {
    const Driver* driver = find_driver(program);
    return driver == nullptr || driver->language == Language::cxx ||
           driver->language == Language::hip;
  };
  const std::string file = facts.executable(a);
  const bool goes_by_name = is_cache_or_distributor(file) || file_name(file) == "flagman";
  return is_for_cxx(a) && is_for_cxx(b) && file == facts.executable(b) &&
         (!goes_by_name || file_name(a) == file_name(b));
}

bool is_cxx_command(const Command& command, const CommandSummary& summary) {
  if (summary.sources.empty()) {
    return command.driver == nullptr || command.driver->language == Language::cxx;
  }
  return std::ranges::any_of(summary.sources,
                             [](const Source& source) { return source.language == Language::cxx; });
}

// Without Kokkos's launcher to say so, the evidence has to show that this Kokkos needs nvcc.
std::string evidence_for_nvcc(const CompileRequest& request, const Command& command,
                              const CommandSummary& summary, Facts& facts) {
  if (!is_cxx_command(command, summary)) {
    return "";
  }
  const auto option =
      std::ranges::find(command.arguments, Route::nvcc, [](auto& a) { return a.option->route; });
  const bool has_nvcc_option = option != command.arguments.end();
  const Kokkos* kokkos = facts.kokkos(command, request.directory);
  if (kokkos != nullptr ? kokkos->gpu() != GpuKind::cuda : !has_nvcc_option) {
    return "";
  }
  // Clang and nvc++ can compile CUDA Kokkos themselves, and are then given options of their own.
  const Family family = facts.compiler(command.program).family;
  const bool has_own_options =
      command.find_last("--offload-arch=") != nullptr || has(request.words, "-cuda");
  if (family == Family::nvcc || family == Family::hipcc || has_own_options ||
      (family == Family::clang && !has_nvcc_option)) {
    return "";
  }
  return kokkos != nullptr ? formatted("{} enables CUDA", kokkos->header)
                           : formatted("only nvcc knows {}", option->word);
}

Routing to_nvcc(const CompileRequest& request, Words default_host, std::string reason,
                Facts& facts) {
  Command command = parse_for_nvcc(request.words, Dialect::wrapper, facts.nvcc(), facts);
  const Argument* chosen = command.find_last(Meaning::host_compiler);
  Words host = chosen != nullptr ? Words{std::string(chosen->value)} : std::move(default_host);
  host.erase(host.begin(),
             host.begin() + static_cast<ptrdiff_t>(find_launcher_prefix(host).length));
  return {std::move(command), {facts.nvcc(), std::move(host), true}, std::move(reason)};
}

} // namespace

Routing route(const CompileRequest& request, const Command& asked, const CommandSummary& summary,
              Facts& facts) {
  if (request.own_wrapper && asked.driver != nullptr && asked.driver->dialect == Dialect::wrapper) {
    return to_nvcc(request, toolchain_as_asked(asked, facts).host, "", facts);
  }
  if (!drives_nvcc(asked.dialect) && !request.from_nvcc && depends_on_kokkos(asked)) {
    if (!request.kokkos) {
      if (const std::string evidence = evidence_for_nvcc(request, asked, summary, facts);
          !evidence.empty()) {
        return to_nvcc(request, {request.words.front()},
                       formatted("rewritten for nvcc, because the command defines {} and {}",
                                 k_kokkos_marker, evidence),
                       facts);
      }
    } else if (same_compiler(asked.program, request.kokkos->cxx_compiler, facts)) {
      const std::string cause =
          formatted("by kokkos_launch_compiler, because the command defines {}", k_kokkos_marker);
      if (request.own_wrapper) {
        const Words chosen = split_shell_words(facts.variable("NVCC_WRAPPER_DEFAULT_COMPILER"));
        return to_nvcc(request, chosen.empty() ? Words{request.words.front()} : chosen,
                       "rewritten for nvcc " + cause, facts);
      }
      Words words = request.words;
      words.front() = request.kokkos->kokkos_compiler;
      const Command command = Command::parse(words, facts.dialect_of(words.front()));
      return {command, toolchain_as_asked(command, facts),
              formatted("sent to {} {}", words.front(), cause)};
    }
  }
  return {asked, toolchain_as_asked(asked, facts), ""};
}

} // namespace flagman
