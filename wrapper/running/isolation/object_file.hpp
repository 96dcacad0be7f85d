// A relocatable ELF object that can be given other symbols, and a little more code.
//
// Nothing that is there moves or changes its index. A table that grows is written anew at the end
// of the file, so all that flagman does not understand, such as debugging information, stays valid.
#pragma once

#include "planning/toolchain/elf_image.hpp"

#include <map>

namespace flagman {

class ObjectFile {
public:
  struct Symbol {
    std::string name;
    ElfSymbol entry;
    uint32_t section = 0; // 0 unless it is defined in one

    bool is_local() const { return entry.getBinding() == llvm::ELF::STB_LOCAL; }
    bool is_function() const {
      return entry.getType() == llvm::ELF::STT_FUNC || entry.getType() == llvm::ELF::STT_GNU_IFUNC;
    }
  };

  // Sections of which the linker keeps the first that it meets under the name of their signature.
  struct Group {
    uint32_t signature = 0; // a symbol
    std::vector<uint32_t> sections;
  };

  // A place in the program's code or data that refers to a symbol.
  struct Reference {
    uint32_t section = 0;
    uint32_t symbol = 0;
    uint32_t type = 0;
    uint64_t offset = 0; // within the section
    size_t position = 0; // of the relocation in the file
  };

  struct Section {
    std::string name;
    ElfImage::Elf_Shdr header;
  };

  // Fails for anything but a 64-bit, little-endian object.
  static Result<ObjectFile> read(std::string bytes);

  unsigned machine() const { return m_header.e_machine; }
  const std::vector<Section>& sections() const { return m_sections; }
  const std::vector<Symbol>& symbols() const { return m_symbols; }
  const std::vector<Group>& groups() const { return m_groups; }
  const std::vector<Reference>& references() const { return m_references; }
  // The bytes of a section that the file came with, which may be changed in place.
  std::span<char> content(uint32_t section);
  // The same, to be changed in size too. Only a section that nothing points into may be.
  std::string& rewritten(uint32_t section);

  void rename(uint32_t symbol, std::string name);
  // Returns its index. It may not be local, since those have to come first.
  uint32_t add_symbol(Symbol symbol);
  void redirect(const Reference& reference, uint32_t symbol);
  // Returns the index of the new section.
  uint32_t add_code(std::string_view name, std::string code,
                    std::span<const ElfImage::Elf_Rela> relocations);
  uint32_t next_section() const { return static_cast<uint32_t>(m_sections.size()); }

  std::string bytes() &&;

private:
  Status read_symbols(const ElfImage& image);
  Status read_links(const ElfImage& image);
  uint32_t add_string(uint32_t table, std::string_view text);
  void add_section(std::string_view name, ElfImage::Elf_Shdr header, std::string content);
  void write_symbols();

  std::string m_bytes;
  ElfImage::Elf_Ehdr m_header{};
  std::vector<Section> m_sections;
  std::vector<Symbol> m_symbols;
  std::vector<Group> m_groups;
  std::vector<Reference> m_references;
  uint32_t m_symbol_table = 0;
  uint32_t m_index_table = 0; // which an object with more than 65,279 sections has
  uint32_t m_section_names = 0;
  std::map<uint32_t, std::string> m_rewritten; // by section
};

} // namespace flagman
