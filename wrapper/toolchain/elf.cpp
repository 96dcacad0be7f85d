#include "toolchain/elf.hpp"

#include "support/files.hpp"

#include <llvm/Object/ELF.h>

namespace flagman {
namespace {

using Image = llvm::object::ELF64LEFile;

Result<Image> image_of(const MappedFile& file) {
  const Image image = TRY(Image::create(file.bytes()));
  const auto& header = image.getHeader();
  if (!header.checkMagic() || header.getFileClass() != llvm::ELF::ELFCLASS64 ||
      header.getDataEncoding() != llvm::ELF::ELFDATA2LSB) {
    return fail("it is not a 64-bit, little-endian ELF file");
  }
  return image;
}

Result<ElfFile> read_dynamic_section(const MappedFile& file) {
  const Image image = TRY(image_of(file));
  ElfFile result = {.machine = image.getHeader().e_machine};
  for (const auto& segment : TRY(image.program_headers())) {
    if (segment.p_offset > file.bytes().size() ||
        segment.p_filesz > file.bytes().size() - segment.p_offset) {
      return fail("it is cut short");
    }
  }
  const auto entries = TRY(image.dynamicEntries());
  std::string_view strings;
  for (const auto& entry : entries) {
    if (entry.getTag() == llvm::ELF::DT_STRTAB) {
      strings = file.bytes().substr(
          static_cast<size_t>(TRY(image.toMappedAddr(entry.getPtr())) - image.base()));
    }
  }
  for (const auto& entry : entries) {
    const auto text = [&] {
      return llvm::StringRef(strings).substr(entry.getVal()).split('\0').first.str();
    };
    if (entry.getTag() == llvm::ELF::DT_NEEDED) {
      result.needed.push_back(text());
    } else if (entry.getTag() == llvm::ELF::DT_RPATH) {
      result.rpath = text();
    } else if (entry.getTag() == llvm::ELF::DT_RUNPATH) {
      result.runpath = text();
    }
  }
  return result;
}

Result<Words> read_local_variables(const std::string& path) {
  const MappedFile file = TRY(MappedFile::open(path));
  const Image image = TRY(image_of(file));
  Words names;
  for (const auto& section : TRY(image.sections())) {
    if (section.sh_type != llvm::ELF::SHT_SYMTAB) {
      continue;
    }
    const llvm::StringRef strings = TRY(image.getStringTableForSymtab(section));
    for (const auto& symbol : TRY(image.symbols(&section))) {
      if (symbol.getType() == llvm::ELF::STT_OBJECT &&
          (symbol.getBinding() == llvm::ELF::STB_LOCAL ||
           symbol.getVisibility() == llvm::ELF::STV_HIDDEN)) {
        names.push_back(TRY(symbol.getName(strings)).str());
      }
    }
  }
  return names;
}

} // namespace

Result<ElfFile> ElfFile::read(const std::string& path) {
  Result<ElfFile> result = read_dynamic_section(TRY(MappedFile::open(path)));
  if (!result) {
    return fail("cannot read {} as a program: {}", path, take_failure(result.takeError()).message);
  }
  return result;
}

bool is_elf(const std::string& path) {
  return is_regular_file(path) &&
         optional_of(read_file(path, 4)).value_or("").starts_with("\177ELF");
}

Words local_variables_of(const std::string& path) {
  return optional_of(read_local_variables(path)).value_or(Words{});
}

} // namespace flagman
