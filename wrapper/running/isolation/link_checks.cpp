#include "running/isolation/link_checks.hpp"

#include "planning/toolchain/elf.hpp"
#include "running/isolation/private_copies.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>

namespace flagman {
namespace {

// Empty unless `symbol` has the suffix.
std::string_view name_before(std::string_view suffix, std::string_view symbol) {
  const size_t start = symbol.find(suffix);
  return start == std::string_view::npos ? "" : symbol.substr(0, start);
}

} // namespace

Status check_bold_offers(const Words& inputs) {
  // The program's own definition counts before any library's, wherever it stands.
  Words files;
  Words libraries;
  for (const std::string& path : inputs) {
    (contains(file_name(path), ".so") ? libraries : files).push_back(path);
  }
  append(files, libraries);
  llvm::StringMap<size_t> offers; // the first file with each
  for (size_t i = 0; i < files.size(); ++i) {
    each_defined_symbol(files[i], [&](std::string_view symbol) {
      if (const std::string_view name = name_before(k_bold_suffix, symbol); !name.empty()) {
        offers.try_emplace(name, i);
      }
    });
  }
  for (size_t i = 0; i < files.size() && !offers.empty(); ++i) {
    // An archive's index has a name once for each member that defines it.
    std::map<std::string, int> plain_copies;
    each_defined_symbol(files[i], [&](std::string_view symbol) {
      const std::string_view offered = name_before(k_bold_suffix, symbol);
      if (offers.count(offered.empty() ? symbol : offered) > 0) {
        plain_copies[std::string(offered.empty() ? symbol : offered)] += offered.empty() ? 1 : -1;
      }
    });
    for (const auto& [name, count] : plain_copies) {
      const size_t first = offers.lookup(name);
      if (count > 0 && i < first) {
        offers.erase(name);
      } else if (count > 0) {
        return fail_with(
            k_exit_findings,
            formatted(
                "{0} would run the {1} of {2}, where a rule allows more instructions or looser "
                "arithmetic.\nThat file instantiates it explicitly, so the linker would keep "
                "its copy. Link {0} first, or move the instantiation to a file without the "
                "rule. If all files may run that copy, declare it `extern template`, or set "
                "isolate = false.",
                file_name(files[i]), llvm::demangle(name), file_name(files[first])));
      }
    }
  }
  return success();
}

Words notes_on_private_copies(const Words& inputs, std::string_view output) {
  // Linkers differ from LLVM in their spaces.
  const auto squeezed = [](std::string_view text) { return replace_all(text, " ", ""); };
  const std::string said = squeezed(output);
  Words notes;
  for (const std::string& path : contains(output, "undefined") ? inputs : Words{}) {
    each_defined_symbol(path, [&](std::string_view symbol) {
      const std::string name(notes.empty() ? name_before(k_private_suffix, symbol) : "");
      const std::string shown = name.empty() ? "" : llvm::demangle(name);
      if (!name.empty() && (contains(said, "`" + squeezed(shown) + "'") ||
                            contains(said, "'" + squeezed(shown) + "'") ||
                            contains(said, "symbol:" + squeezed(shown) + "\n"))) {
        notes.push_back(formatted(
            "{} holds {}, but a rule on that file keeps its inline functions to itself\n  fix: "
            "Instantiate it explicitly there, include its definition where it is used, or set "
            "isolate = false in the rule.",
            file_name(path), shown));
      }
    });
  }
  return notes;
}

} // namespace flagman
