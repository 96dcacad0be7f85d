#include "planning/toolchain/elf.hpp"

#include "planning/toolchain/elf_image.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>

namespace flagman {
namespace {

Result<ElfFile> read_dynamic_section(const MappedFile& file) {
  const ElfImage image = TRY(image_of(file));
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
    } else if (entry.getTag() == llvm::ELF::DT_SONAME) {
      result.soname = text();
    } else if (entry.getTag() == llvm::ELF::DT_FLAGS_1) {
      result.skips_system_directories = (entry.getVal() & llvm::ELF::DF_1_NODEFLIB) != 0;
    }
  }
  return result;
}

Result<Words> read_symbols(const std::string& path) {
  const MappedFile file = TRY(MappedFile::open(path));
  return symbol_names(TRY(image_of(file)), [](const ElfSymbol&) { return true; });
}

Result<Words> read_local_variables(const std::string& path) {
  const MappedFile file = TRY(MappedFile::open(path));
  return symbol_names(TRY(image_of(file)), [](const ElfSymbol& symbol) {
    return symbol.getType() == llvm::ELF::STT_OBJECT &&
           (symbol.getBinding() == llvm::ELF::STB_LOCAL ||
            symbol.getVisibility() == llvm::ELF::STV_HIDDEN);
  });
}

Result<Words> read_imports(const std::string& path) {
  const MappedFile file = TRY(MappedFile::open(path));
  const auto is_import = [](const ElfSymbol& symbol) { return symbol.isUndefined(); };
  return symbol_names(TRY(image_of(file)), is_import, llvm::ELF::SHT_DYNSYM);
}

using SymbolSink = llvm::function_ref<void(std::string_view)>;

Result<Words> read_defined_symbols(const MappedFile& file) {
  const ElfImage image = TRY(image_of(file));
  const auto is_offered = [](const ElfSymbol& symbol) {
    return !symbol.isUndefined() && symbol.getBinding() != llvm::ELF::STB_LOCAL;
  };
  const bool is_object = image.getHeader().e_type == llvm::ELF::ET_REL;
  return symbol_names(image, is_offered, is_object ? llvm::ELF::SHT_SYMTAB : llvm::ELF::SHT_DYNSYM);
}

// An archive's first member, named "/", is the index that linkers go by: a count, an offset for
// each symbol, and then their names.
void read_archive_index(llvm::StringRef bytes, SymbolSink take) {
  constexpr size_t magic_size = 8;
  constexpr size_t header_size = 60;
  const llvm::StringRef header = bytes.substr(magic_size, header_size);
  size_t size = 0;
  if (header.take_front(2) != "/ " || header.substr(48, 10).trim().getAsInteger(10, size)) {
    return;
  }
  const llvm::StringRef index = bytes.substr(magic_size + header_size, size);
  if (index.size() < sizeof(uint32_t)) {
    return;
  }
  const size_t count = llvm::support::endian::read32be(index.data());
  for (llvm::StringRef names = index.substr(sizeof(uint32_t) * (count + 1)); !names.empty();) {
    const auto [name, rest] = names.split('\0');
    take(name);
    names = rest;
  }
}

Result<Words> read_versions(const std::string& path) {
  const MappedFile file = TRY(MappedFile::open(path));
  const ElfImage image = TRY(image_of(file));
  Words versions;
  for (const auto& section : TRY(image.sections())) {
    if (section.sh_type == llvm::ELF::SHT_GNU_verdef) {
      for (const auto& definition : TRY(image.getVersionDefinitions(section))) {
        versions.emplace_back(definition.Name.c_str()); // LLVM 14 leaves the rest of the table in
      }
    }
  }
  return versions;
}

Result<std::string_view> read_section(const MappedFile& file, std::string_view name) {
  const ElfImage image = TRY(image_of(file));
  for (const auto& section : TRY(image.sections())) {
    if (TRY(image.getSectionName(section)) == llvm::StringRef(name)) {
      return std::string_view(llvm::toStringRef(TRY(image.getSectionContents(section))));
    }
  }
  return std::string_view();
}

} // namespace

Result<ElfImage> image_of(std::string_view bytes) {
  const ElfImage image = TRY(ElfImage::create(bytes));
  const auto& header = image.getHeader();
  if (!header.checkMagic() || header.getFileClass() != llvm::ELF::ELFCLASS64 ||
      header.getDataEncoding() != llvm::ELF::ELFDATA2LSB) {
    return fail("it is not a 64-bit, little-endian ELF file");
  }
  return image;
}

Result<Words> symbol_names(const ElfImage& image,
                           llvm::function_ref<bool(const ElfSymbol&)> is_wanted, unsigned table) {
  Words names;
  for (const auto& section : TRY(image.sections())) {
    if (section.sh_type != table) {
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

Result<ElfFile> ElfFile::read(const std::string& path) {
  Result<ElfFile> result = read_dynamic_section(TRY(MappedFile::open(path)));
  if (!result) {
    return fail("cannot read {} as a program: {}", path, take_failure(result.takeError()).message);
  }
  return result;
}

bool is_elf(const std::string& path) {
  return is_regular_file(path) && read_file_or_empty(path, 4).starts_with("\177ELF");
}

Words symbols_of(const std::string& path) {
  return optional_of(read_symbols(path)).value_or(Words{});
}

Words local_variables_of(const std::string& path) {
  return optional_of(read_local_variables(path)).value_or(Words{});
}

Words imports_of(const std::string& path) {
  return optional_of(read_imports(path)).value_or(Words{});
}

void each_defined_symbol(const std::string& path, SymbolSink take) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  if (!file) {
    return;
  }
  if (file->bytes().starts_with("!<arch>\n") || file->bytes().starts_with("!<thin>\n")) {
    read_archive_index(file->bytes(), take);
  } else {
    llvm::for_each(optional_of(read_defined_symbols(*file)).value_or(Words{}), take);
  }
}

Words versions_defined_by(const std::string& path) {
  return optional_of(read_versions(path)).value_or(Words{});
}

std::string_view section_named(const MappedFile& file, std::string_view name) {
  return optional_of(read_section(file, name)).value_or("");
}

} // namespace flagman
