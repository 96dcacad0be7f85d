// The new names need a longer string table. It goes into a new segment at the end of the file, and
// starts with the old table, so that every other offset into it stays right.
#include "planning/toolchain/elf_edit.hpp"

#include "planning/toolchain/elf_image.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/STLExtras.h>

namespace flagman {
namespace {

using namespace llvm::ELF;
using Segment = ElfImage::Elf_Phdr;

class Editor {
public:
  Editor(const ElfImage& image, const Variables& libraries, const std::string& run_path)
      : m_image(image), m_libraries(libraries), m_run_path(run_path) {}

  // The bytes to write, by their offsets in the file.
  Result<std::map<size_t, std::string>> edits() && {
    for (const auto& entry : TRY(m_image.dynamicEntries())) {
      m_entries.emplace(entry.getTag(), &entry);
    }
    if (!m_entries.contains(DT_STRTAB)) {
      return m_edits; // a static program
    }
    m_strings.assign(TRY(at_address<char>(value_of(DT_STRTAB))), value_of(DT_STRSZ));
    rename_entries();
    TRY_STATUS(rename_versioned_files());
    if (!m_edits.empty()) {
      TRY_STATUS(append_strings());
    }
    return m_edits;
  }

private:
  uint64_t value_of(int64_t tag) const {
    const auto entry = m_entries.find(tag);
    return entry == m_entries.end() ? 0 : entry->second->getVal();
  }

  template <typename Part>
  Result<const Part*> at_address(uint64_t address) const {
    return reinterpret_cast<const Part*>(TRY(m_image.toMappedAddr(address)));
  }

  template <typename Part>
  void replace(const Part& old, const Part& part) {
    const auto offset = reinterpret_cast<const uint8_t*>(&old) - m_image.base();
    m_edits[static_cast<size_t>(offset)].assign(reinterpret_cast<const char*>(&part), sizeof part);
  }

  void set(const ElfImage::Elf_Dyn& old, uint64_t value) {
    ElfImage::Elf_Dyn entry = old;
    entry.d_un.d_val = value;
    replace(old, entry);
  }

  uint32_t add_string(std::string_view text) {
    const auto offset = static_cast<uint32_t>(m_strings.size());
    m_strings.append(text).push_back('\0');
    return offset;
  }

  std::optional<std::string_view> library_for(uint64_t name) const {
    return value_in(m_libraries, llvm::StringRef(m_strings).substr(name).split('\0').first);
  }

  void rename_entries() {
    for (const auto& [tag, entry] : m_entries) {
      if (tag == DT_RPATH || tag == DT_RUNPATH) {
        set(*entry, add_string(m_run_path));
      } else if (tag == DT_NEEDED) {
        if (const std::optional<std::string_view> library = library_for(entry->getVal())) {
          set(*entry, add_string(*library));
        }
      }
    }
  }

  // The loader looks for a symbol's version in the library that it loaded by this very name.
  Status rename_versioned_files() {
    uint64_t address = value_of(DT_VERNEED);
    for (uint64_t left = value_of(DT_VERNEEDNUM); left > 0; --left) {
      const auto& old = *TRY(at_address<ElfImage::Elf_Verneed>(address));
      if (const std::optional<std::string_view> library = library_for(old.vn_file)) {
        ElfImage::Elf_Verneed need = old;
        need.vn_file = add_string(*library);
        replace(old, need);
      }
      address += old.vn_next;
    }
    return success();
  }

  // The table of segments cannot grow, so one that no program needs to run gives up its place.
  Result<Segment> add_segment() {
    const auto old = TRY(m_image.program_headers());
    std::vector<Segment> segments(old.begin(), old.end());
    const auto first_of = [&](uint32_t type) {
      return llvm::find_if(segments, [&](const Segment& one) { return one.p_type == type; });
    };
    const auto spare = first_of(first_of(PT_NOTE) != segments.end() ? PT_NOTE : PT_GNU_RELRO);
    if (spare == segments.end()) {
      return fail("it has no segment to spare; link it with -Wl,--build-id");
    }
    Segment added = *spare;
    segments.erase(spare);
    uint64_t end = 0;
    uint64_t alignment = 1;
    for (const Segment& segment : segments) {
      if (segment.p_type == PT_LOAD) {
        end = std::max<uint64_t>(end, segment.p_vaddr + segment.p_memsz);
        alignment = std::max<uint64_t>(alignment, segment.p_align);
      }
    }
    added.p_type = PT_LOAD;
    added.p_flags = PF_R;
    added.p_offset = llvm::alignTo(m_image.getBufSize(), alignment);
    added.p_vaddr = llvm::alignTo(end, alignment);
    added.p_paddr = added.p_vaddr;
    added.p_filesz = m_strings.size();
    added.p_memsz = added.p_filesz;
    added.p_align = alignment;
    segments.push_back(added);
    for (size_t i = 0; i < segments.size(); ++i) {
      replace(old[i], segments[i]);
    }
    return added;
  }

  Status append_strings() {
    const Segment segment = TRY(add_segment());
    m_edits[segment.p_offset] = m_strings;
    set(*m_entries.find(DT_STRTAB)->second, segment.p_vaddr);
    set(*m_entries.find(DT_STRSZ)->second, m_strings.size());
    // Debuggers and readelf go by the section.
    for (const auto& old : TRY(m_image.sections())) {
      if (old.sh_type == SHT_STRTAB && old.sh_addr == value_of(DT_STRTAB)) {
        auto section = old;
        section.sh_addr = segment.p_vaddr;
        section.sh_offset = segment.p_offset;
        section.sh_size = m_strings.size();
        replace(old, section);
      }
    }
    return success();
  }

  const ElfImage& m_image;
  const Variables& m_libraries;
  const std::string& m_run_path;
  std::multimap<int64_t, const ElfImage::Elf_Dyn*> m_entries; // by their tags
  std::string m_strings;
  std::map<size_t, std::string> m_edits;
};

} // namespace

Status redirect_libraries(const std::string& path, const Variables& libraries,
                          const std::string& run_path) {
  const MappedFile mapped = TRY(MappedFile::open(path));
  const ElfImage image = TRY(image_of(mapped));
  Result<std::map<size_t, std::string>> edits = Editor(image, libraries, run_path).edits();
  if (!edits) {
    return fail("cannot have {} load other libraries: {}", file_name(path),
                take_failure(edits.takeError()).message);
  }
  const File file = TRY(File::open(path, File::Mode::update));
  for (const auto& [offset, bytes] : *edits) {
    TRY_STATUS(file.write_at(offset, bytes));
  }
  return success();
}

} // namespace flagman
