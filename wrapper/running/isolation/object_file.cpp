#include "running/isolation/object_file.hpp"

#include <cstring>

namespace flagman {
namespace {

using namespace llvm::ELF;

constexpr size_t k_alignment = 32;

template <typename Value>
void append_bytes(std::string& bytes, const Value& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void align(std::string& bytes) {
  bytes.resize(llvm::alignTo(bytes.size(), k_alignment));
}

} // namespace

Result<ObjectFile> ObjectFile::read(std::string bytes) {
  ObjectFile object;
  object.m_bytes = std::move(bytes);
  const ElfImage image = TRY(image_of(object.m_bytes));
  object.m_header = image.getHeader();
  const auto headers = TRY(image.sections());
  if (object.m_header.e_type != ET_REL || headers.empty()) {
    return fail("it is no relocatable object");
  }
  const uint32_t names = object.m_header.e_shstrndx;
  object.m_section_names = names == SHN_XINDEX ? uint32_t{headers.front().sh_link} : names;
  const llvm::StringRef strings = TRY(image.getSectionStringTable(headers));
  for (const auto& header : headers) {
    if (header.sh_type == SHT_SYMTAB) {
      object.m_symbol_table = object.next_section();
    } else if (header.sh_type == SHT_SYMTAB_SHNDX) {
      object.m_index_table = object.next_section();
    }
    if (header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL) {
      TRY(image.getSectionContents(header)); // which shows that it lies within the file
    }
    object.m_sections.push_back({TRY(image.getSectionName(header, strings)).str(), header});
  }
  if (object.m_symbol_table != 0) {
    TRY_STATUS(object.read_symbols(image));
    TRY_STATUS(object.read_links(image));
  }
  return object;
}

Status ObjectFile::read_symbols(const ElfImage& image) {
  const ElfImage::Elf_Shdr& table = *TRY(image.getSection(m_symbol_table));
  const llvm::StringRef strings = TRY(image.getStringTableForSymtab(table));
  llvm::ArrayRef<ElfImage::Elf_Word> indices;
  if (m_index_table != 0) {
    indices = TRY(image.getSHNDXTable(*TRY(image.getSection(m_index_table))));
  }
  for (const ElfSymbol& entry : TRY(image.symbols(&table))) {
    uint32_t section = entry.st_shndx < SHN_LORESERVE ? uint32_t{entry.st_shndx} : 0;
    if (entry.st_shndx == SHN_XINDEX && m_symbols.size() < indices.size()) {
      section = indices[m_symbols.size()];
    }
    if (section >= m_sections.size()) {
      return fail("a symbol lies in no section");
    }
    m_symbols.push_back({TRY(entry.getName(strings)).str(), entry, section});
  }
  return success();
}

Status ObjectFile::read_links(const ElfImage& image) {
  for (const auto& header : TRY(image.sections())) {
    if (header.sh_type == SHT_GROUP) {
      const auto words = TRY(image.getSectionContentsAsArray<ElfImage::Elf_Word>(header));
      const auto is_section = [&](uint32_t index) { return index < m_sections.size(); };
      if (words.empty() || header.sh_info >= m_symbols.size() ||
          !llvm::all_of(words.drop_front(), is_section)) {
        return fail("a group is damaged");
      }
      if ((words.front() & GRP_COMDAT) != 0) {
        m_groups.push_back({header.sh_info, {words.begin() + 1, words.end()}});
      }
    }
    // Unwinding tables and debugging information name every function, and use none.
    if (header.sh_type != SHT_RELA || header.sh_info >= m_sections.size() ||
        (m_sections[header.sh_info].header.sh_flags & SHF_ALLOC) == 0 ||
        listed(".eh_frame .sframe", m_sections[header.sh_info].name)) {
      continue;
    }
    size_t position = header.sh_offset;
    for (const auto& relocation : TRY(image.relas(header))) {
      if (relocation.getSymbol(false) >= m_symbols.size()) {
        return fail("a relocation names no symbol");
      }
      m_references.push_back({header.sh_info, relocation.getSymbol(false),
                              relocation.getType(false), relocation.r_offset, position});
      position += sizeof relocation;
    }
  }
  return success();
}

std::span<char> ObjectFile::content(uint32_t section) {
  const ElfImage::Elf_Shdr& header = m_sections[section].header;
  if (header.sh_type == SHT_NOBITS || header.sh_type == SHT_NULL) {
    return {};
  }
  return std::span(m_bytes).subspan(header.sh_offset, header.sh_size);
}

std::string& ObjectFile::rewritten(uint32_t section) {
  const auto [entry, is_new] = m_rewritten.try_emplace(section);
  if (is_new) {
    const std::span<char> old = content(section);
    entry->second.assign(old.begin(), old.end());
  }
  return entry->second;
}

uint32_t ObjectFile::add_string(uint32_t table, std::string_view text) {
  std::string& strings = rewritten(table);
  const auto offset = static_cast<uint32_t>(strings.size());
  strings.append(text).push_back('\0');
  return offset;
}

void ObjectFile::rename(uint32_t symbol, std::string name) {
  m_symbols[symbol].entry.st_name = add_string(m_sections[m_symbol_table].header.sh_link, name);
  m_symbols[symbol].name = std::move(name);
}

uint32_t ObjectFile::add_symbol(Symbol symbol) {
  const auto index = static_cast<uint32_t>(m_symbols.size());
  symbol.entry.st_shndx =
      static_cast<uint16_t>(symbol.section < SHN_LORESERVE ? symbol.section : uint32_t{SHN_XINDEX});
  m_symbols.push_back(symbol);
  rename(index, std::move(symbol.name));
  return index;
}

void ObjectFile::redirect(const Reference& reference, uint32_t symbol) {
  ElfImage::Elf_Rela relocation;
  std::memcpy(&relocation, &m_bytes[reference.position], sizeof relocation);
  relocation.setSymbol(symbol, false);
  std::memcpy(&m_bytes[reference.position], &relocation, sizeof relocation);
}

void ObjectFile::add_section(std::string_view name, ElfImage::Elf_Shdr header,
                             std::string content) {
  header.sh_name = add_string(m_section_names, name);
  m_rewritten[next_section()] = std::move(content);
  m_sections.push_back({std::string(name), header});
}

uint32_t ObjectFile::add_code(std::string_view name, std::string code,
                              std::span<const ElfImage::Elf_Rela> relocations) {
  const uint32_t index = next_section();
  ElfImage::Elf_Shdr header{};
  header.sh_type = SHT_PROGBITS;
  header.sh_flags = SHF_ALLOC | SHF_EXECINSTR;
  header.sh_addralign = k_alignment;
  add_section(name, header, std::move(code));

  std::string entries;
  for (const ElfImage::Elf_Rela& relocation : relocations) {
    append_bytes(entries, relocation);
  }
  header.sh_type = SHT_RELA;
  header.sh_flags = SHF_INFO_LINK;
  header.sh_link = m_symbol_table;
  header.sh_info = index;
  header.sh_addralign = alignof(uint64_t);
  header.sh_entsize = sizeof(ElfImage::Elf_Rela);
  add_section(formatted(".rela{}", name), header, std::move(entries));
  return index;
}

void ObjectFile::write_symbols() {
  std::string entries;
  std::string indices;
  for (const Symbol& symbol : m_symbols) {
    append_bytes(entries, symbol.entry);
    append_bytes(indices, symbol.entry.st_shndx == SHN_XINDEX ? symbol.section : uint32_t{0});
  }
  m_rewritten[m_symbol_table] = std::move(entries);
  if (m_index_table != 0) {
    m_rewritten[m_index_table] = std::move(indices);
  } else if (m_sections.size() >= SHN_LORESERVE) {
    ElfImage::Elf_Shdr header{};
    header.sh_type = SHT_SYMTAB_SHNDX;
    header.sh_link = m_symbol_table;
    header.sh_addralign = sizeof(uint32_t);
    header.sh_entsize = sizeof(uint32_t);
    add_section(".symtab_shndx", header, std::move(indices));
  }
}

std::string ObjectFile::bytes() && {
  if (m_rewritten.empty()) {
    return std::move(m_bytes);
  }
  write_symbols();
  for (const auto& [section, content] : m_rewritten) {
    align(m_bytes);
    m_sections[section].header.sh_offset = m_bytes.size();
    m_sections[section].header.sh_size = content.size();
    m_bytes += content;
  }
  // A count that the file's header cannot hold stands in the first section's.
  const bool are_many = m_sections.size() >= SHN_LORESERVE;
  m_header.e_shnum = static_cast<uint16_t>(are_many ? 0 : m_sections.size());
  m_sections.front().header.sh_size = are_many ? m_sections.size() : 0;
  align(m_bytes);
  m_header.e_shoff = m_bytes.size();
  for (const Section& section : m_sections) {
    append_bytes(m_bytes, section.header);
  }
  std::memcpy(m_bytes.data(), &m_header, sizeof m_header);
  return std::move(m_bytes);
}

} // namespace flagman
