#include "planning/toolchain/dwarf_units.hpp"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Support/DataExtractor.h>

#include <map>
#include <optional>

namespace flagman {
namespace {

namespace dwarf = llvm::dwarf;

// Once it has run past the end, it gives zeros and empty strings.
class Reader {
public:
  // LLVM's readers of LEB128 take it on trust that they start within the bytes.
  Reader(std::string_view bytes, uint64_t offset)
      : m_data(llvm::StringRef(bytes), /*IsLittleEndian=*/true, /*AddressSize=*/0),
        m_cursor(std::min<uint64_t>(offset, bytes.size())) {}
  ~Reader() { llvm::consumeError(m_cursor.takeError()); }

  bool is_sound() { return static_cast<bool>(m_cursor); }
  bool has_more() { return is_sound() && m_cursor.tell() < m_data.size(); }

  std::string_view bytes(uint64_t count) { return m_data.getBytes(m_cursor, count); }
  std::string_view text() { return m_data.getCStrRef(m_cursor); }
  uint64_t leb() { return m_data.getULEB128(m_cursor); }
  int64_t signed_leb() { return m_data.getSLEB128(m_cursor); }
  uint64_t number(uint64_t size) {
    uint64_t value = 0;
    for (const char byte : llvm::reverse(llvm::StringRef(bytes(size)))) {
      value = value << 8U | static_cast<uint8_t>(byte);
    }
    return value;
  }

private:
  llvm::DataExtractor m_data;
  llvm::DataExtractor::Cursor m_cursor;
};

struct UnitHeader {
  uint64_t offset_size = 0;
  uint64_t version = 0;
  uint64_t address_size = 0;
  uint64_t abbreviations = 0; // where its table starts
};

struct Attribute {
  uint64_t name = 0;
  uint64_t form = 0;
  uint64_t number = 0;
  std::string_view text;
};

// Nothing for a unit of types, a skeleton, or an unknown version.
std::optional<UnitHeader> read_header(Reader& unit, uint64_t offset_size) {
  UnitHeader header = {.offset_size = offset_size, .version = unit.number(2)};
  if (header.version >= 2 && header.version <= 4) {
    header.abbreviations = unit.number(offset_size);
    header.address_size = unit.number(1);
    return header;
  }
  if (header.version == 5 && unit.number(1) == dwarf::DW_UT_compile) {
    header.address_size = unit.number(1);
    header.abbreviations = unit.number(offset_size);
    return header;
  }
  return std::nullopt;
}

// The attributes of the entry with this code, still without values. None unless it is a compile
// unit's.
std::vector<Attribute> attributes_of(uint64_t code, Reader& table) {
  for (uint64_t its_code = table.leb(); its_code != 0; its_code = table.leb()) {
    const uint64_t tag = table.leb();
    table.bytes(1); // whether it has children
    std::vector<Attribute> attributes;
    while (true) {
      const Attribute attribute = {.name = table.leb(), .form = table.leb()};
      if (attribute.name == 0 && attribute.form == 0) {
        break;
      }
      if (attribute.form == dwarf::DW_FORM_implicit_const) {
        table.signed_leb();
      }
      attributes.push_back(attribute);
    }
    if (its_code == code) {
      const bool is_wanted = table.is_sound() && tag == dwarf::DW_TAG_compile_unit;
      return is_wanted ? attributes : std::vector<Attribute>{};
    }
  }
  return {};
}

// Nothing for a form whose values differ in size, or that is unknown.
std::optional<uint64_t> size_of(uint64_t form, const UnitHeader& header) {
  using enum dwarf::Form;
  switch (form) {
  case DW_FORM_flag_present:
  case DW_FORM_implicit_const:
    return 0;
  case DW_FORM_data1:
  case DW_FORM_flag:
  case DW_FORM_ref1:
  case DW_FORM_strx1:
  case DW_FORM_addrx1:
    return 1;
  case DW_FORM_data2:
  case DW_FORM_ref2:
  case DW_FORM_strx2:
  case DW_FORM_addrx2:
    return 2;
  case DW_FORM_strx3:
  case DW_FORM_addrx3:
    return 3;
  case DW_FORM_data4:
  case DW_FORM_ref4:
  case DW_FORM_ref_sup4:
  case DW_FORM_strx4:
  case DW_FORM_addrx4:
    return 4;
  case DW_FORM_data8:
  case DW_FORM_ref8:
  case DW_FORM_ref_sig8:
  case DW_FORM_ref_sup8:
    return 8;
  case DW_FORM_data16:
    return 16;
  case DW_FORM_addr:
    return header.address_size;
  case DW_FORM_ref_addr:
    return header.version == 2 ? header.address_size : header.offset_size;
  case DW_FORM_strp:
  case DW_FORM_line_strp:
  case DW_FORM_strp_sup:
  case DW_FORM_sec_offset:
  case DW_FORM_GNU_ref_alt:
  case DW_FORM_GNU_strp_alt:
    return header.offset_size;
  default:
    return std::nullopt;
  }
}

// False for an unknown form, after which nothing can be found.
bool read_value(Reader& unit, const UnitHeader& header, Attribute& attribute) {
  using enum dwarf::Form;
  while (attribute.form == DW_FORM_indirect) {
    attribute.form = unit.leb();
  }
  if (const std::optional<uint64_t> size = size_of(attribute.form, header)) {
    attribute.number = unit.number(*size);
    return true;
  }
  switch (attribute.form) {
  case DW_FORM_string:
    attribute.text = unit.text();
    return true;
  case DW_FORM_udata:
  case DW_FORM_ref_udata:
  case DW_FORM_strx:
  case DW_FORM_addrx:
  case DW_FORM_loclistx:
  case DW_FORM_rnglistx:
  case DW_FORM_GNU_addr_index:
  case DW_FORM_GNU_str_index:
    attribute.number = unit.leb();
    return true;
  case DW_FORM_sdata:
    unit.signed_leb();
    return true;
  case DW_FORM_block1:
    unit.bytes(unit.number(1));
    return true;
  case DW_FORM_block2:
    unit.bytes(unit.number(2));
    return true;
  case DW_FORM_block4:
    unit.bytes(unit.number(4));
    return true;
  case DW_FORM_block:
  case DW_FORM_exprloc:
    unit.bytes(unit.leb());
    return true;
  default:
    return false;
  }
}

// A unit's first entry.
class Entry {
public:
  Entry(const DwarfSections& sections, const UnitHeader& header)
      : m_sections(sections), m_header(header) {}

  bool read(Reader& unit) {
    Reader table(m_sections.abbreviations, m_header.abbreviations);
    for (Attribute& attribute : attributes_of(unit.leb(), table)) {
      if (!read_value(unit, m_header, attribute)) {
        return false;
      }
      m_attributes.emplace(attribute.name, attribute);
    }
    return unit.is_sound() && !m_attributes.empty();
  }

  // Empty if the entry lacks the attribute, and nothing if its value cannot be found.
  std::optional<std::string_view> text_of(dwarf::Attribute name) const {
    using enum dwarf::Form;
    const auto found = m_attributes.find(name);
    if (found == m_attributes.end()) {
      return "";
    }
    const Attribute& attribute = found->second;
    switch (attribute.form) {
    case DW_FORM_string:
      return attribute.text;
    case DW_FORM_strp:
      return text_at(m_sections.strings, attribute.number);
    case DW_FORM_line_strp:
      return text_at(m_sections.line_strings, attribute.number);
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
      return indexed_text(attribute.number);
    default:
      return std::nullopt;
    }
  }

private:
  static std::optional<std::string_view> text_at(std::string_view section, uint64_t offset) {
    Reader reader(section, offset);
    const std::string_view text = reader.text();
    return reader.is_sound() ? std::optional(text) : std::nullopt;
  }

  std::optional<std::string_view> indexed_text(uint64_t index) const {
    const auto base = m_attributes.find(dwarf::DW_AT_str_offsets_base);
    if (base == m_attributes.end() || index >= m_sections.offsets.size()) {
      return std::nullopt;
    }
    Reader offsets(m_sections.offsets, base->second.number);
    offsets.bytes(index * m_header.offset_size);
    const uint64_t offset = offsets.number(m_header.offset_size);
    return offsets.is_sound() ? text_at(m_sections.strings, offset) : std::nullopt;
  }

  const DwarfSections& m_sections;
  UnitHeader m_header;
  std::map<uint64_t, Attribute> m_attributes;
};

// `bytes` are those that follow the unit's length.
std::optional<DwarfUnit> read_unit(std::string_view bytes, uint64_t offset_size,
                                   const DwarfSections& sections) {
  Reader unit(bytes, 0);
  const std::optional<UnitHeader> header = read_header(unit, offset_size);
  if (!header) {
    return std::nullopt;
  }
  Entry entry(sections, *header);
  if (!entry.read(unit)) {
    return std::nullopt;
  }
  const std::optional<std::string_view> name = entry.text_of(dwarf::DW_AT_name);
  const std::optional<std::string_view> directory = entry.text_of(dwarf::DW_AT_comp_dir);
  const std::optional<std::string_view> producer = entry.text_of(dwarf::DW_AT_producer);
  if (!name || !directory || !producer) {
    return std::nullopt;
  }
  return DwarfUnit{.name = *name, .directory = *directory, .producer = *producer};
}

} // namespace

std::vector<DwarfUnit> dwarf_units(const DwarfSections& sections) {
  std::vector<DwarfUnit> units;
  Reader info(sections.info, 0);
  while (info.has_more()) {
    uint64_t offset_size = sizeof(uint32_t);
    uint64_t length = info.number(offset_size);
    if (length == dwarf::DW_LENGTH_DWARF64) {
      offset_size = sizeof(uint64_t);
      length = info.number(offset_size);
    }
    if (const std::optional<DwarfUnit> unit =
            read_unit(info.bytes(length), offset_size, sections)) {
      units.push_back(*unit);
    }
  }
  return units;
}

} // namespace flagman
