// LLVM's view of an ELF file, for the code that reads one.
#pragma once

#include "support/files.hpp"

#include <llvm/Object/ELF.h>

namespace flagman {

using ElfImage = llvm::object::ELF64LEFile;
using ElfSymbol = ElfImage::Elf_Sym;

// Fails for anything but a 64-bit, little-endian ELF file. The image points into `bytes`.
Result<ElfImage> image_of(std::string_view bytes);
inline Result<ElfImage> image_of(const MappedFile& file) {
  return image_of(file.bytes());
}

// Mangled, and in the order of the symbol table. None when the file is stripped.
Result<Words> symbol_names(const ElfImage& image,
                           llvm::function_ref<bool(const ElfSymbol&)> is_wanted,
                           unsigned table = llvm::ELF::SHT_SYMTAB);

} // namespace flagman
