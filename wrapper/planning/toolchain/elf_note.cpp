#include "planning/toolchain/elf_note.hpp"

#include "planning/toolchain/elf_image.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

using namespace llvm::ELF;
using Section = ElfImage::Elf_Shdr;

constexpr size_t k_note_alignment = 4;
// Tools take types 1 and 2 for a version and an architecture, whoever the owner is.
constexpr uint32_t k_note_type = 0x666c6167;

template <typename Part>
std::string_view bytes_of(std::span<const Part> parts) {
  return {reinterpret_cast<const char*>(parts.data()), parts.size_bytes()};
}

// All of a note that comes before its content.
std::string start_of_note(std::string_view owner, size_t size) {
  using Word = ElfImage::Elf_Word;
  const std::array header = {Word(static_cast<uint32_t>(owner.size() + 1)),
                             Word(static_cast<uint32_t>(size)), Word(k_note_type)};
  std::string start = std::string(bytes_of<Word>(header)).append(owner);
  start.resize(llvm::alignTo(start.size() + 1, k_note_alignment));
  return start;
}

// The number of sections when none has that name.
Result<size_t> index_of_section(const ElfImage& image, std::string_view name) {
  size_t index = 0;
  for (const Section& section : TRY(image.sections())) {
    if (TRY(image.getSectionName(section)) == llvm::StringRef(name)) {
      break;
    }
    ++index;
  }
  return index;
}

} // namespace

Status write_note(const std::string& path, const NoteName& name, std::string_view content) {
  const MappedFile mapped = TRY(MappedFile::open(path));
  const ElfImage image = TRY(image_of(mapped));
  auto header = image.getHeader();
  const auto old = TRY(image.sections());
  if (header.e_shnum == 0 || header.e_shnum + 1 >= SHN_LORESERVE ||
      header.e_shstrndx >= header.e_shnum) {
    return fail("its table of sections is missing or full");
  }
  std::vector<Section> sections(old.begin(), old.end());
  const size_t index = TRY(index_of_section(image, name.section));
  sections.resize(std::max(sections.size(), index + 1));

  const size_t old_end = mapped.bytes().size();
  std::string tail;
  const auto place = [&](std::string_view bytes) {
    tail.resize(llvm::alignTo(old_end + tail.size(), sizeof(uint64_t)) - old_end);
    tail += bytes;
    return old_end + tail.size() - bytes.size();
  };
  std::string note = start_of_note(name.owner, content.size()).append(content);
  note.resize(llvm::alignTo(note.size(), k_note_alignment));
  std::string names = TRY(image.getSectionStringTable(old)).str();
  Section& section = sections[index];
  section.sh_name = static_cast<uint32_t>(names.size());
  section.sh_type = SHT_NOTE;
  section.sh_addralign = k_note_alignment;
  section.sh_offset = place(note);
  section.sh_size = note.size();
  names.append(name.section).push_back('\0');
  sections[header.e_shstrndx].sh_offset = place(names);
  sections[header.e_shstrndx].sh_size = names.size();
  header.e_shoff = place(bytes_of<Section>(sections));
  header.e_shnum = static_cast<uint16_t>(sections.size());

  const File file = TRY(File::open(path, File::Mode::update));
  TRY_STATUS(file.write_at(old_end, tail));
  return file.write_at(0, bytes_of<ElfImage::Elf_Ehdr>({&header, 1}));
}

Result<std::optional<std::string_view>> note_in(std::string_view file, const NoteName& name) {
  const std::optional<ElfImage> image = optional_of(image_of(file));
  const size_t index = image ? TRY(index_of_section(*image, name.section)) : 0;
  if (!image || index == TRY(image->sections()).size()) {
    return std::nullopt;
  }
  const Section& section = TRY(image->sections())[index];
  const std::string_view note = llvm::toStringRef(TRY(image->getSectionContents(section)));
  const size_t start = start_of_note(name.owner, 0).size();
  const size_t size =
      note.size() < start ? 0 : llvm::support::endian::read32le(note.data() + sizeof(uint32_t));
  if (!note.starts_with(start_of_note(name.owner, size)) || size > note.size() - start) {
    return fail("its header does not fit its section");
  }
  return note.substr(start, size);
}

} // namespace flagman
