#include "planning/toolchain/elf_image.hpp"

namespace flagman {

Result<ElfImage> image_of(const MappedFile& file) {
  const ElfImage image = TRY(ElfImage::create(file.bytes()));
  const auto& header = image.getHeader();
  if (!header.checkMagic() || header.getFileClass() != llvm::ELF::ELFCLASS64 ||
      header.getDataEncoding() != llvm::ELF::ELFDATA2LSB) {
    return fail("it is not a 64-bit, little-endian ELF file");
  }
  return image;
}

Result<Words> symbol_names(const ElfImage& image,
                           llvm::function_ref<bool(const ElfSymbol&)> is_wanted) {
  Words names;
  for (const auto& section : TRY(image.sections())) {
    if (section.sh_type != llvm::ELF::SHT_SYMTAB) {
      continue;
    }
    const llvm::StringRef strings = TRY(image.getStringTableForSymtab(section));
    for (const ElfSymbol& symbol : TRY(image.symbols(&section))) {
      if (is_wanted(symbol)) {
        names.push_back(TRY(symbol.getName(strings)).str());
      }
    }
  }
  return names;
}

} // namespace flagman
