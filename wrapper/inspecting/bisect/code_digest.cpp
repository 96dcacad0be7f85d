#include "inspecting/bisect/code_digest.hpp"

#include "planning/toolchain/elf_image.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>

namespace flagman {
namespace {

// Parts of the names of sections that describe the code or the compile, and do nothing.
constexpr auto k_descriptive_sections = std::to_array<std::string_view>(
    {".debug", ".zdebug", ".comment", ".note", ".GCC.command.line", ".gnu.build.attributes",
     ".llvm_addrsig", ".symtab", ".strtab", ".shstrtab"});

Result<std::string> digest_of_sections(const MappedFile& file) {
  const ElfImage image = TRY(image_of(file));
  // Calls of two different functions can be the same bytes.
  Words parts =
      TRY(symbol_names(image, [](const ElfSymbol& symbol) { return symbol.isUndefined(); }));
  for (const auto& section : TRY(image.sections())) {
    const std::string_view name = TRY(image.getSectionName(section));
    const auto is_in_name = [&](std::string_view part) { return contains(name, part); };
    if (std::ranges::any_of(k_descriptive_sections, is_in_name)) {
      continue;
    }
    if (section.sh_type == llvm::ELF::SHT_NOBITS) {
      parts.push_back(std::to_string(section.sh_size));
    } else {
      parts.push_back(digest(llvm::toStringRef(TRY(image.getSectionContents(section)))));
    }
  }
  return digest(join(parts, " "));
}

} // namespace

Result<std::string> code_digest(const std::string& path) {
  const MappedFile file = TRY(MappedFile::open(path));
  if (std::optional<std::string> found = optional_of(digest_of_sections(file))) {
    return *found;
  }
  return digest(file.bytes()); // bitcode, or a precompiled header
}

} // namespace flagman
