#include "inspecting/bisect/caveats.hpp"

#include "planning/toolchain/elf_image.hpp"
#include "support/paths.hpp"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <array>

namespace flagman {
namespace {

constexpr size_t k_most_named_functions = 3;

constexpr std::string_view k_link_time_optimisation =
    "-flto -flto=* -ipo -dlto --dlink-time-opt -qipa -qipa=* -Mipa* -hwp *code=lto_*";
constexpr std::string_view k_fast_math = "-Ofast -ffast-math";

// The first word of the command that fits one of `globs`; empty if none does.
std::string option_of(const Record& record, std::string_view globs) {
  for (const std::string& word : record.as_run()) {
    if (any_glob_matches(globs, word)) {
      return word;
    }
  }
  return "";
}

// The mangled names of the inline functions and templates that an object holds a copy of.
Result<Words> inline_functions_of(const std::string& path) {
  const MappedFile file = TRY(MappedFile::open(path));
  return symbol_names(TRY(image_of(file)), [](const ElfSymbol& symbol) {
    return symbol.isDefined() && symbol.getType() == llvm::ELF::STT_FUNC &&
           symbol.getBinding() == llvm::ELF::STB_WEAK;
  });
}

std::set<std::string> inline_functions_in(const Suspect& suspect) {
  std::set<std::string> names;
  for (const Record* compile : suspect.compiles) {
    for (const std::string& output : outputs_of(*compile)) {
      const Words found = optional_of(inline_functions_of(output)).value_or(Words{});
      names.insert(found.begin(), found.end());
    }
  }
  return names;
}

bool is_standard_library(const std::string& mangled) {
  return std::ranges::any_of(
      std::array{"_ZSt", "_ZNS", "_ZNKS", "_ZN9__gnu_cxx", "_ZNK9__gnu_cxx", "_Znw", "_Zdl", "__"},
      [&](const char* prefix) { return mangled.starts_with(prefix); });
}

} // namespace

Result<Words> header_caveats(Workbench& bench, const Experiment& cured,
                             std::span<const Suspect> suspects, const Treatment& cure) {
  const auto has_templates = [](const Suspect& suspect) {
    return listed("c++ cuda hip", suspect.compiles.front()->language);
  };
  if (std::ranges::none_of(suspects, has_templates)) {
    return Words();
  }
  // Both builds of the cured files count, since safer options may keep a function that was inlined.
  std::map<size_t, std::set<std::string>> functions;
  for (const Experiment& experiment : {cured, Experiment()}) {
    TRY_STATUS(bench.install(experiment));
    for (const auto& [file, remedies] : cure) {
      functions[file].merge(inline_functions_in(suspects[file]));
    }
  }
  std::map<size_t, std::set<std::string>> shared;
  for (size_t other = 0; other < suspects.size(); ++other) {
    const std::set<std::string> theirs = inline_functions_in(suspects[other]);
    for (const auto& [file, names] : functions) {
      if (file != other) {
        std::ranges::set_intersection(names, theirs,
                                      std::inserter(shared[file], shared[file].end()));
      }
    }
  }
  Words caveats;
  for (const auto& [file, mangled] : shared) {
    if (mangled.empty()) {
      continue;
    }
    Words names(mangled.begin(), mangled.end());
    std::ranges::sort(names, {}, [](const std::string& name) {
      return std::pair(is_standard_library(name), std::string_view(name));
    });
    names.resize(std::min(names.size(), k_most_named_functions));
    for (std::string& name : names) {
      name = llvm::demangle(name);
    }
    caveats.push_back(formatted(
        "The fault may be in inline code of a header: {} shares {} with other files, and the "
        "linker keeps one copy of each. Another order of linking could then undo the cure. See {}.",
        file_name(suspects[file].path), counted(mangled.size(), "inline function"),
        join(names, "; ")));
  }
  return caveats;
}

Words link_caveats(const BuildGraph& graph, SearchOutcome outcome) {
  std::string optimises;
  std::string flushes;
  for (const auto& [key, record] : graph.records()) {
    if (optimises.empty()) {
      optimises = option_of(record, k_link_time_optimisation);
    }
    if (flushes.empty() && graph.is_linked(key)) {
      flushes = option_of(record, k_fast_math);
    }
  }
  Words caveats;
  if (!optimises.empty()) {
    caveats.push_back(formatted(
        "The build uses link-time optimisation (LTO, {}), which generates code across files at the "
        "link. The fault may lie in the link, or in another file: search again without it.",
        optimises));
  }
  if (!flushes.empty() && outcome == SearchOutcome::no_cure) {
    caveats.push_back(formatted("A link has {}, which makes the whole program flush tiny numbers "
                                "to zero. No option on a file undoes that.",
                                flushes));
  }
  return caveats;
}

} // namespace flagman
