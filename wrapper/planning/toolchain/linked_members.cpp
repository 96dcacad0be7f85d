#include "planning/toolchain/linked_members.hpp"

namespace flagman {
namespace {

using namespace llvm::ELF;
using SymbolSink = llvm::function_ref<void(const ElfSymbol& symbol, std::string_view name)>;

Status each_definition(const ElfImage& image, SymbolSink take) {
  for (const auto& section : TRY(image.sections())) {
    if (section.sh_type != SHT_SYMTAB) {
      continue;
    }
    const llvm::StringRef strings = TRY(image.getStringTableForSymtab(section));
    for (const ElfSymbol& symbol : TRY(image.symbols(&section))) {
      const llvm::StringRef name = TRY(symbol.getName(strings));
      if (!symbol.isUndefined() && !name.empty()) {
        take(symbol, name.split('@').first); // without its version
      }
    }
  }
  return success();
}

// Link-time optimisation may inline all that a member defines.
Result<bool> is_for_lto(const ElfImage& object) {
  for (const auto& section : TRY(object.sections())) {
    const std::string_view name = TRY(object.getSectionName(section));
    if (name.starts_with(".gnu.lto_") || name == ".llvm.lto") {
      return true;
    }
  }
  return false;
}

} // namespace

LinkedMembers::LinkedMembers(const ElfImage& output, bool drops_sections)
    : m_drops_sections(drops_sections) {
  const auto take = [&](const ElfSymbol& symbol, std::string_view name) {
    m_names.insert(name);
    m_has_local_symbols = m_has_local_symbols || symbol.getType() == STT_FILE;
  };
  if (llvm::errorToBool(each_definition(output, take))) {
    m_has_local_symbols = false;
  }
}

void LinkedMembers::note_linked(std::string_view object) {
  if (const std::optional<ElfImage> image = optional_of(image_of(object))) {
    llvm::consumeError(each_definition(*image, [&](const ElfSymbol& symbol, std::string_view name) {
      if (symbol.getBinding() == STB_GLOBAL && !symbol.isCommon()) {
        m_names.erase(name);
      }
    }));
  }
}

// A member that is taken brings all its global symbols, and no other member can have those. Where
// sections are dropped, a weak symbol or a static constructor may be all that is left of it.
bool LinkedMembers::may_hold(std::string_view object) const {
  const std::optional<ElfImage> image = optional_of(image_of(object));
  if (!m_has_local_symbols || !image || optional_of(is_for_lto(*image)).value_or(true)) {
    return true;
  }
  bool has_global = false;
  bool has_left_a_name = false;
  const auto take = [&](const ElfSymbol& symbol, std::string_view name) {
    const bool is_global = symbol.getBinding() == STB_GLOBAL;
    has_global = has_global || is_global;
    has_left_a_name =
        has_left_a_name || ((is_global || m_drops_sections) && m_names.contains(name));
  };
  return llvm::errorToBool(each_definition(*image, take)) || !has_global || has_left_a_name;
}

} // namespace flagman
