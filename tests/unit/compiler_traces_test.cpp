#include "catch.hpp"
#include "planning/toolchain/compiler_traces.hpp"
#include "planning/toolchain/dwarf_units.hpp"
#include "support/packing.hpp"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/BinaryFormat/ELF.h>

#include <zlib.h>
#include <zstd.h>

namespace flagman {
namespace {

using namespace llvm::dwarf;
using namespace llvm::ELF;

std::string number(uint64_t value, size_t size) {
  std::string bytes;
  for (size_t i = 0; i < size; ++i) {
    bytes += static_cast<char>(value >> (8 * i));
  }
  return bytes;
}

std::string text(const std::string& characters) {
  return characters + '\0';
}

template <typename Struct>
std::string bytes_of(const Struct& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

// A table whose second code describes a compile unit with these names and forms, in turns.
std::string abbreviations(std::initializer_list<unsigned> names_and_forms) {
  std::string bytes = {1, DW_TAG_variable, 0, DW_AT_decl_file, DW_FORM_implicit_const, 0, 0, 0};
  bytes += {2, DW_TAG_compile_unit, 0};
  for (const unsigned value : names_and_forms) {
    if (value >= 0x80) {
      bytes += {static_cast<char>(value | 0x80U), static_cast<char>(value >> 7U)};
    } else {
      bytes += static_cast<char>(value);
    }
  }
  return bytes + number(0, 3);
}

std::string unit(const std::string& values, unsigned version = 4, size_t offset_size = 4) {
  const std::string table = number(0, offset_size);
  std::string bytes = number(version, 2);
  bytes += version >= 5 ? number(DW_UT_compile, 1) + number(8, 1) + table : table + number(8, 1);
  bytes += number(2, 1) + values;
  return number(DW_LENGTH_DWARF64, offset_size - 4) + number(bytes.size(), offset_size) + bytes;
}

Words described(const DwarfSections& sections) {
  Words lines;
  for (const DwarfUnit& found : dwarf_units(sections)) {
    lines.push_back(formatted("{}|{}|{}", found.name, found.directory, found.producer));
  }
  return lines;
}

struct Section {
  std::string name;
  std::string bytes;
  Elf64_Shdr header = {.sh_type = SHT_PROGBITS};
};

std::string elf_file(std::vector<Section> sections, uint16_t type = ET_DYN) {
  sections.push_back({".shstrtab", text(""), {.sh_type = SHT_STRTAB}});
  for (Section& section : sections) {
    section.header.sh_name = static_cast<uint32_t>(sections.back().bytes.size());
    sections.back().bytes += text(section.name);
  }
  std::string content;
  std::string headers = bytes_of(Elf64_Shdr{});
  for (Section& section : sections) {
    section.header.sh_offset = sizeof(Elf64_Ehdr) + content.size();
    section.header.sh_size = section.bytes.size();
    headers += bytes_of(section.header);
    content += section.bytes + std::string(8 - section.bytes.size() % 8, '\0');
  }
  const auto count = static_cast<uint16_t>(sections.size());
  return bytes_of(Elf64_Ehdr{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
                             .e_type = type,
                             .e_shoff = sizeof(Elf64_Ehdr) + content.size(),
                             .e_shentsize = sizeof(Elf64_Shdr),
                             .e_shnum = static_cast<uint16_t>(count + 1),
                             .e_shstrndx = count}) +
         content + headers;
}

std::vector<Section> debug_sections(const std::string& source, const std::string& producer) {
  return {{".debug_info", unit(text(source) + text(producer))},
          {".debug_abbrev",
           abbreviations({DW_AT_name, DW_FORM_string, DW_AT_producer, DW_FORM_string})}};
}

CompilerTraces traces_of(std::vector<Section> sections, uint16_t type = ET_DYN) {
  return llvm::cantFail(traces_in(elf_file(std::move(sections), type)));
}

std::string packed_by_zlib(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return packed.substr(0, size);
}

std::string packed_by_zstd(const std::string& bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  return packed;
}

} // namespace

TEST_CASE("a unit's strings are found in each version, size and form of DWARF") {
  const unsigned version = GENERATE(2U, 3U, 4U, 5U);
  const size_t size = GENERATE(4U, 8U);
  const std::string table =
      abbreviations({DW_AT_low_pc, DW_FORM_addr, DW_AT_location, DW_FORM_block1, DW_AT_name,
                     DW_FORM_strx1, DW_AT_comp_dir, DW_FORM_line_strp, DW_AT_producer,
                     DW_FORM_indirect, DW_AT_str_offsets_base, DW_FORM_sec_offset});
  const std::string one = unit(number(0, 8) + "\2xx" + number(1, 1) + number(2, size) +
                                   number(DW_FORM_strp, 1) + number(4, size) + number(size, size),
                               version, size);
  CHECK(described({.info = one + one,
                   .abbreviations = table,
                   .strings = text("a.c") + text("cc 1"),
                   .line_strings = text("x") + text("/src"),
                   .offsets = number(4, size) + number(4, size) + number(0, size)}) ==
        Words(2, "a.c|/src|cc 1"));
}

TEST_CASE("a unit whose strings are in doubt is left out, and the next is read") {
  const std::string table = abbreviations({DW_AT_name, DW_FORM_indirect});
  const std::string good = unit(number(DW_FORM_string, 1) + text("b.c"));
  for (const std::string& bad : {
           unit(number(DW_FORM_strp, 1) + number(99, 4)),
           unit(number(DW_FORM_strp, 1) + number(4, 4)), // a string without its end
           unit(number(DW_FORM_strp, 1) + number(0, 3)),
           unit(number(DW_FORM_strx1, 1) + number(0, 1)), // no base for the index
           unit(number(DW_FORM_strp_sup, 1) + number(0, 4)),
           unit(number(0x7f, 1) + number(0, 4)),
           unit(number(DW_FORM_string, 1) + text("a.c"), 6),
       }) {
    CHECK(described({.info = bad + good,
                     .abbreviations = table,
                     .strings = text("a.c") + "cut",
                     .offsets = number(0, 4)}) == Words{"b.c||"});
  }
  std::string far_table = good;
  far_table.replace(6, 4, number(0x7fffffff, 4));
  CHECK(described({.info = far_table, .abbreviations = table}).empty());
  for (size_t size = 0; size < good.size(); ++size) {
    CHECK(described({.info = good.substr(0, size), .abbreviations = table}).empty());
  }
}

TEST_CASE("a producer is a compiler and its options") {
  struct Case {
    std::string compiler, rest;
    Words options;
  };
  for (const auto& [compiler, rest, options] : std::initializer_list<Case>{
           {"GNU C17 12.2.0", " -g -O2", {"-g", "-O2"}},
           {"GNU C++14 8.5.0 20210514 (Red Hat 8.5.0-4)", " -O1", {"-O1"}},
           {"GNU AS 2.40", "", {}},
           {"Debian clang version 19.1.7 (3~deb12u1)", "", {}},
           {"clang version 17.0.0 (a -b /c)",
            R"( /my\ bin/clang a.c -D A="x\ y")",
            {"a.c", "-D", R"(A="x y")"}},
           {"clang version 17.0.0", " bin/clang-17 -O3", {"-O3"}},
       }) {
    const CompilerTraces traces = traces_of(debug_sections("a.c", compiler + rest));
    REQUIRE(traces.units.size() == 1);
    CHECK(traces.units.front().compiler == compiler);
    CHECK(traces.units.front().options == options);
  }
}

TEST_CASE("only a linked file's own sources are units") {
  CHECK(traces_of(debug_sections("<artificial>", "GNU GIMPLE 12.2.0")).units.empty());
  CHECK(traces_of(debug_sections("a.c", "")).units.empty());
  CHECK(traces_of(debug_sections("a.c", "GNU C17 12.2.0"), ET_REL).units.empty());
  const std::string temporary = "/tmp/tmpxft_00001f2e_00000000-6_a_b.cudafe1.cpp";
  CHECK(traces_of(debug_sections(temporary, "GNU C++17 12.2.0")).units.at(0).source ==
        "a_b.cudafe1.cpp");
  CHECK_FALSE(optional_of(traces_in("#!/bin/sh\n")).has_value());
}

TEST_CASE("packed debug sections are read") {
  std::vector<Section> sections = debug_sections("a.c", "GNU C17 12.2.0");
  const std::string info = sections.front().bytes;
  const auto header = [&](uint32_t type) {
    return bytes_of(Elf64_Chdr{.ch_type = type, .ch_size = info.size()});
  };
  const Elf64_Shdr is_packed = {.sh_type = SHT_PROGBITS, .sh_flags = SHF_COMPRESSED};
  for (const Section& section : std::initializer_list<Section>{
           {".debug_info", header(1) + packed_by_zlib(info), is_packed},
           {".debug_info", header(2) + packed_by_zstd(info), is_packed},
           {".zdebug_info", "ZLIB" + number(info.size() << 56U, 8) + packed_by_zlib(info)},
       }) {
    sections.front() = section;
    CHECK(traces_of(sections).units.size() == 1);
    sections.front().bytes.pop_back();
    CHECK(traces_of(sections).units.empty());
  }
}

TEST_CASE("packed bytes have exactly their stated size") {
  const std::string half(size_t{128} * 1024, 'x');
  const std::string whole = half + half;
  for (const auto& [unpack, packed] :
       {std::pair(&unpack_zlib, packed_by_zlib(whole)),
        std::pair(&unpack_zstd, packed_by_zstd(half) + packed_by_zstd(half))}) {
    CHECK(optional_of(unpack(packed, whole.size())).value_or("") == whole);
    for (const uint64_t size : {uint64_t{0}, whole.size() - 1, whole.size() + 1, UINT64_MAX}) {
      CHECK_FALSE(optional_of(unpack(packed, size)).has_value());
    }
  }
}

TEST_CASE("the compilers of a file leave out its linker") {
  const std::string comments = text("") + text("clang version 19") + text("Linker: LLD 14.0.6") +
                               text("GCC: (GNU) 12.2.0") + text("clang version 19") +
                               text("mold 1.10.1 (compatible with GNU ld)");
  CHECK(traces_of({{".comment", comments}}).compilers ==
        Words{"GCC: (GNU) 12.2.0", "clang version 19"});
}

TEST_CASE("the start-up code for fast arithmetic is known by its constructor") {
  const auto with_constructors = [](std::initializer_list<uint64_t> addresses) {
    std::string table;
    for (const uint64_t address : addresses) {
      table += number(address, 8);
    }
    const std::string symbols =
        bytes_of(Elf64_Sym{.st_name = 1, .st_info = STT_FUNC, .st_value = 1}) +
        bytes_of(Elf64_Sym{.st_name = 7, .st_info = STT_FUNC, .st_value = 2});
    const CompilerTraces traces = traces_of(
        {{".strtab", text("") + text("frame") + text("set_fast_math"), {.sh_type = SHT_STRTAB}},
         {".symtab",
          symbols,
          {.sh_type = SHT_SYMTAB, .sh_link = 1, .sh_entsize = sizeof(Elf64_Sym)}},
         {".init_array", table, {.sh_type = SHT_INIT_ARRAY}}});
    return std::pair(traces.has_symbols, traces.has_fast_math_startup);
  };
  CHECK(with_constructors({1, 2}) == std::pair(true, true));
  CHECK(with_constructors({1}) == std::pair(true, false));
  CHECK(with_constructors({3}) == std::pair(false, false));
  CHECK_FALSE(traces_of({}).has_symbols);
}

} // namespace flagman
