#include "planning/toolchain/compiler_traces.hpp"

#include "planning/command/drivers.hpp"
#include "planning/toolchain/dwarf_units.hpp"
#include "planning/toolchain/elf_image.hpp"
#include "support/packing.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>

#include <forward_list>
#include <set>

namespace flagman {
namespace {

using Section = ElfImage::Elf_Shdr;

constexpr std::string_view k_nul("\0", 1);
constexpr uint32_t k_compress_zstd = 2; // LLVM 14 has no ELFCOMPRESS_ZSTD

// The content of sections by name, unpacked. One that is missing or damaged is empty.
class Sections {
public:
  explicit Sections(const ElfImage& image) : m_image(image) {}

  std::string_view named(std::string_view name) { return optional_of(read(name)).value_or(""); }

private:
  Result<std::string_view> read(std::string_view name) {
    const std::string packed_name = formatted(".z{}", name.substr(1));
    for (const Section& section : TRY(m_image.sections())) {
      const std::string_view its_name = TRY(m_image.getSectionName(section));
      if (section.sh_type == llvm::ELF::SHT_NOBITS ||
          (its_name != name && its_name != packed_name)) {
        continue;
      }
      const std::string_view bytes = llvm::toStringRef(TRY(m_image.getSectionContents(section)));
      if (its_name == packed_name) {
        return unpack_gnu_section(bytes);
      }
      if ((section.sh_flags & llvm::ELF::SHF_COMPRESSED) != 0) {
        return unpack_section(bytes);
      }
      return bytes;
    }
    return std::string_view();
  }

  Result<std::string_view> unpack_section(std::string_view bytes) {
    using Header = llvm::ELF::Elf64_Chdr;
    if (bytes.size() < sizeof(Header)) {
      return fail("a packed section is cut short");
    }
    const uint32_t type = llvm::support::endian::read32le(&bytes[offsetof(Header, ch_type)]);
    const uint64_t size = llvm::support::endian::read64le(&bytes[offsetof(Header, ch_size)]);
    bytes.remove_prefix(sizeof(Header));
    if (type == llvm::ELF::ELFCOMPRESS_ZLIB) {
      return keep(TRY(unpack_zlib(bytes, size)));
    }
    if (type == k_compress_zstd) {
      return keep(TRY(unpack_zstd(bytes, size)));
    }
    return fail("a section is packed in an unknown way");
  }

  // What -gz=zlib-gnu makes: "ZLIB", the size with its highest byte first, and the stream.
  Result<std::string_view> unpack_gnu_section(std::string_view bytes) {
    constexpr std::string_view magic = "ZLIB";
    constexpr size_t header_size = magic.size() + sizeof(uint64_t);
    if (bytes.size() < header_size || !bytes.starts_with(magic)) {
      return fail("a packed section has no header");
    }
    const uint64_t size = llvm::support::endian::read64be(&bytes[magic.size()]);
    return keep(TRY(unpack_zlib(bytes.substr(header_size), size)));
  }

  std::string_view keep(std::string bytes) { return m_unpacked.emplace_front(std::move(bytes)); }

  const ElfImage& m_image;
  std::forward_list<std::string> m_unpacked;
};

Words compilers_in(std::string_view comments) {
  std::set<std::string> compilers;
  for (const std::string& entry : split(comments, k_nul)) {
    const std::string_view text = trim(entry);
    if (!text.empty() && !any_glob_matches("Linker:* mold?[0-9]* GNU?ld?* GNU?gold?*", text)) {
      compilers.emplace(text);
    }
  }
  return {compilers.begin(), compilers.end()};
}

// Clang puts a backslash before each space and backslash of an argument, and leaves quotes alone.
Words split_clangs_arguments(std::string_view text) {
  Words words(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ' ') {
      words.emplace_back();
      continue;
    }
    if (text[i] == '\\' && i + 1 < text.size()) {
      ++i;
    }
    words.back() += text[i];
  }
  std::erase(words, "");
  return words;
}

// GCC's options follow its version, and Clang's follow the path of its driver. What stands in
// parentheses is the vendor's, and may look like either.
void read_producer(std::string_view producer, CompilerTraces::Unit& unit) {
  ptrdiff_t depth = 0;
  bool has_version = false;
  size_t start = 0;
  while (start < producer.size()) {
    const std::string_view rest = producer.substr(start);
    const std::string_view word = rest.substr(0, rest.find(' '));
    if (depth <= 0 && word.size() > 1 && word.starts_with('-')) {
      unit.options = split(rest, " ");
      break;
    }
    if (depth <= 0 && has_version && (word.starts_with('/') || find_driver(word) != nullptr)) {
      unit.options = split_clangs_arguments(rest);
      unit.options.erase(unit.options.begin());
      break;
    }
    depth += std::ranges::count(word, '(') - std::ranges::count(word, ')');
    has_version = has_version || glob_matches("[0-9]*.*", word);
    start += word.size() + 1;
  }
  unit.compiler = trim(producer.substr(0, start));
}

// nvcc's /tmp/tmpxft_00001f2e_00000000-6_a.cudafe1.cpp has another name in each compile.
std::string_view lasting_name(std::string_view source) {
  const std::string_view name = file_name(source);
  if (!glob_matches("tmpxft_*_*-[0-9]*_?*", name)) {
    return source;
  }
  return name.substr(name.find('_', name.find('-')) + 1);
}

std::vector<CompilerTraces::Unit> units_in(Sections& sections) {
  std::vector<CompilerTraces::Unit> units;
  for (const DwarfUnit& found : dwarf_units({.info = sections.named(".debug_info"),
                                             .abbreviations = sections.named(".debug_abbrev"),
                                             .strings = sections.named(".debug_str"),
                                             .line_strings = sections.named(".debug_line_str"),
                                             .offsets = sections.named(".debug_str_offsets")})) {
    CompilerTraces::Unit unit = {.source = std::string(lasting_name(found.name)),
                                 .directory = std::string(found.directory)};
    read_producer(found.producer, unit);
    // GCC's link-time optimiser writes units of its own, besides those of the sources.
    if (!unit.source.empty() && !unit.compiler.empty() && unit.source != "<artificial>") {
      units.push_back(std::move(unit));
    }
  }
  return units;
}

// The addresses of the functions that run before main. LLD leaves them to the relocations alone.
Result<std::set<uint64_t>> constructors_of(const ElfImage& image) {
  const auto sections = TRY(image.sections());
  const auto* table = llvm::find_if(
      sections, [](const Section& one) { return one.sh_type == llvm::ELF::SHT_INIT_ARRAY; });
  std::set<uint64_t> addresses;
  if (table == sections.end()) {
    return addresses;
  }
  const llvm::ArrayRef<uint8_t> entries = TRY(image.getSectionContents(*table));
  for (size_t at = 0; at + sizeof(uint64_t) <= entries.size(); at += sizeof(uint64_t)) {
    addresses.insert(llvm::support::endian::read64le(&entries[at]));
  }
  for (const Section& section : sections) {
    if (section.sh_type != llvm::ELF::SHT_RELA || (section.sh_flags & llvm::ELF::SHF_ALLOC) == 0) {
      continue;
    }
    for (const auto& relocation : TRY(image.relas(section))) {
      if (relocation.r_offset - table->sh_addr < entries.size()) {
        addresses.insert(static_cast<uint64_t>(relocation.r_addend));
      }
    }
  }
  addresses.erase(0);
  return addresses;
}

// Only GNU's linkers name crtfastmath.o itself, but its constructor has one name everywhere.
Status read_symbols(const ElfImage& image, bool is_linked, CompilerTraces& traces) {
  const auto is_table = [](const Section& one) { return one.sh_type == llvm::ELF::SHT_SYMTAB; };
  traces.has_symbols = llvm::any_of(TRY(image.sections()), is_table);
  if (!is_linked) {
    return success();
  }
  const std::set<uint64_t> constructors = TRY(constructors_of(image));
  const Words names = TRY(symbol_names(image, [&](const ElfSymbol& symbol) {
    return symbol.getType() == llvm::ELF::STT_FUNC && symbol.getBinding() == llvm::ELF::STB_LOCAL &&
           constructors.contains(symbol.st_value);
  }));
  traces.has_fast_math_startup = has(names, "set_fast_math");
  // The compiler's own start-up code has a local constructor, which shows whether such names
  // stayed.
  if (!constructors.empty() && names.empty()) {
    traces.has_symbols = false;
  }
  return success();
}

} // namespace

Result<CompilerTraces> traces_in(std::string_view elf_bytes) {
  const ElfImage image = TRY(image_of(elf_bytes));
  const bool is_linked = image.getHeader().e_type != llvm::ELF::ET_REL;
  Sections sections(image);
  CompilerTraces traces = {.compilers = compilers_in(sections.named(".comment"))};
  TRY_STATUS(read_symbols(image, is_linked, traces));
  // Until it is relocated, each of an object's offsets leads to the first string.
  if (is_linked) {
    traces.units = units_in(sections);
  }
  return traces;
}

} // namespace flagman
