#include "planning/plan/retarget.hpp"

#include "planning/command/force_language.hpp"
#include "planning/nvcc/rewrite.hpp"

#include <algorithm>

namespace flagman {

Toolchain toolchain_for(const Target& target, const Command& command, const Toolchain& routed,
                        Facts& facts) {
  const bool speaks_nvcc = command.dialect == Dialect::nvcc;
  const Words host = routed.host.empty() ? Words{routed.compiler} : routed.host;
  const bool wants_nvcc = target.language == Language::cuda ||
                          (target.language == Language::none && !routed.host.empty());
  if (!target.compiler.empty()) {
    if (drives_nvcc(facts.dialect_of(target.compiler))) {
      return {target.compiler, host,
              !speaks_nvcc && facts.dialect_of(target.compiler) == Dialect::nvcc};
    }
    // Clang compiles CUDA itself if told to. Any other compiler becomes nvcc's host compiler.
    if (!wants_nvcc || (target.language == Language::cuda &&
                        facts.compiler(target.compiler).family == Family::clang)) {
      return {target.compiler};
    }
    return routed.host.empty() ? Toolchain{facts.nvcc(), {target.compiler}, true}
                               : Toolchain{routed.compiler, {target.compiler}, routed.rewrite};
  }
  if (wants_nvcc) {
    return routed.host.empty() ? Toolchain{facts.nvcc(), host, true} : routed;
  }
  if (target.language == Language::hip &&
      !has(std::array{Family::hipcc, Family::clang, Family::cray},
           facts.compiler(host.front()).family)) {
    const std::string rocm = facts.variable("ROCM_PATH");
    return {rocm.empty() ? "hipcc" : rocm + "/bin/hipcc"};
  }
  return target.language == Language::none ? routed : Toolchain{host.front()};
}

bool retarget(Command& command, const Target& target, const Toolchain& routed,
              const Toolchain& toolchain, Facts& facts) {
  const Words before = command.words();
  if (toolchain.host.empty() && !routed.host.empty()) {
    Words plain =
        toolchain.compiler == routed.host.front() ? routed.host : Words{toolchain.compiler};
    command = Command::parse(host_words(command, plain), facts.dialect_of(plain.front()));
  } else if (!toolchain.rewrite &&
             (toolchain.compiler != routed.compiler || toolchain.host != routed.host)) {
    command.set_program(toolchain.compiler, facts.probe_dialect(toolchain.compiler));
    if (!toolchain.host.empty() && toolchain.host != routed.host) {
      std::erase_if(command.arguments,
                    [](const Argument& a) { return a.meaning() == Meaning::host_compiler; });
      append(command.arguments,
             command.read(Words{"-ccbin", toolchain.host.front()}, Dialect::nvcc));
    }
  }
  const CommandSummary summary = summarize(command);
  const Language language = toolchain.rewrite && !routed.rewrite ? Language::cuda : target.language;
  if (language != Language::none && std::ranges::any_of(summary.sources, [&](const Source& source) {
        return source.language != language;
      })) {
    const bool for_nvcc = language == Language::cuda && !toolchain.host.empty();
    // A header that was to be precompiled stays one, so that its output is still made.
    if (!for_nvcc || !summary.sources.front().is_header) {
      force_language(command, for_nvcc ? "cu" : name_of(language));
    }
  }
  return command.words() != before;
}

} // namespace flagman
