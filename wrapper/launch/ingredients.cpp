#include "launch/ingredients.hpp"

#include "planning/cmake/cmake.hpp"
#include "planning/toolchain/archive.hpp"
#include "planning/toolchain/link_inputs.hpp"
#include "state/fortran_modules.hpp"
#include "state/made_files.hpp"
#include "state/recorder.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

unsigned elf_type_of(std::string_view bytes) {
  const std::optional<ElfImage> image = optional_of(image_of(bytes));
  return image ? image->getHeader().e_type : unsigned{llvm::ELF::ET_NONE};
}

// A static and a shared library may compile a source to the same bytes, and an archiver leaves no
// record. The choice among such twins must not hang on which was compiled last. The least is best.
auto unlikeliness_in(const std::string& archive, const MadeFile& file) {
  const Words words = file.record().value_or(Record{}).asked;
  const std::string& path = file.output.path;
  return std::tuple(has_match(words, "-D*_EXPORTS"),
                    file_name(archive) != formatted("lib{}.a", cmake_target_in(path)),
                    has_match(words, "-fPIC -fpic"), path);
}

class Gatherer {
public:
  Gatherer(const Sweep& sweep, LinkedMembers members, Facts& facts)
      : m_made(sweep.run.root), m_members(std::move(members)), m_facts(facts) {
    m_made.read_build(sweep.journal, !sweep.cmake_root.empty());
  }

  void take_inputs(const Words& inputs) {
    if (has_match(inputs, "**.a")) {
      for (const std::string& path : inputs) {
        if (const auto file = optional_of(MappedFile::open(path)); file && path.ends_with(".o")) {
          m_members.note_linked(file->bytes());
        }
      }
    }
    for (const std::string& path : inputs) {
      take_input(path);
    }
  }

  Ingredients found;

private:
  void take_input(const std::string& path) {
    if (!m_seen_paths.insert(path).second) {
      return;
    }
    m_made.read_for(path);
    const MadeFile* maker = maker_of(path);
    if (maker != nullptr && !maker->output.content.empty() && !path.ends_with(".a")) {
      take_maker(*maker);
      return;
    }
    const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
    const std::string_view bytes = file ? file->bytes() : "";
    if (elf_type_of(bytes) == llvm::ELF::ET_DYN) {
      found.shared_libraries.push_back(path);
    } else if (bytes.starts_with("!<")) {
      take_archive(path, bytes);
    } else if (maker != nullptr) {
      take_maker(*maker);                          // as with -r
    } else if (has(bytes.substr(0, 4096), '\0')) { // and so no linker script
      found.unrecorded.insert(path);
    }
  }

  // Of the very bytes that are there. A date, which suffices to call a file stale, is no proof.
  const MadeFile* maker_of(const std::string& path) {
    const std::vector<const MadeFile*> makers = m_made.makers_of(path);
    if (makers.empty() || makers.front()->output.path != path) {
      return makers.empty() ? nullptr : makers.front();
    }
    const RecordedOutput& output = makers.front()->output;
    const bool is_same = output.content.empty()
                             ? output.stamp == file_status(path).value_or(FileStatus{}).stamp()
                             : makers.front()->is_in_place();
    return is_same ? makers.front() : nullptr;
  }

  const MadeFile* maker_of_member(const std::string& archive, const ArchiveMember& member) {
    std::vector<const MadeFile*> makers =
        m_made.makers_of_member(archive, member.name, member.bytes);
    if (makers.empty() || makers.front()->output.content != digest(member.bytes)) {
      return nullptr;
    }
    const std::vector<const MadeFile*> twins = m_made.twins_of(*makers.front());
    return twins.size() < 2
               ? makers.front()
               : *std::ranges::min_element(
                     twins, {},
                     [&](const MadeFile* file) { return unlikeliness_in(archive, *file); });
  }

  void take_archive(const std::string& path, std::string_view bytes) {
    Words unknown;
    for (const ArchiveMember& member : archive_members(bytes)) {
      const bool is_thin = member.bytes.size() != member.size;
      const std::string beside = absolute_path(parent_path(path), member.name);
      const std::string of_thin = is_thin ? read_file_or_empty(beside) : "";
      if (!m_members.may_hold(is_thin ? of_thin : member.bytes)) {
        continue;
      }
      if (const MadeFile* maker = is_thin ? maker_of(beside) : maker_of_member(path, member)) {
        found.archives[path].push_back(maker->output.path);
        take_maker(*maker);
      } else {
        unknown.push_back(formatted("{}({})", path, member.name));
      }
    }
    if (found.archives.contains(path)) {
      found.unrecorded.insert(unknown.begin(), unknown.end());
    } else if (!unknown.empty()) {
      found.unrecorded.insert(path);
    }
  }

  void take_maker(const MadeFile& file) {
    std::optional<Record> record =
        m_seen_lines.insert(file.entry.line.data()).second ? file.record() : std::nullopt;
    if (!record) {
      return;
    }
    // Its source may come from an earlier -E or -S.
    for (const auto& [name, content] : record->freshness.inputs) {
      const std::string path = absolute_path(record->directory, name);
      const std::vector<const MadeFile*> passes = m_made.nearest_with(content, path);
      if (!is_module_file(path) && !passes.empty()) {
        take_maker(*passes.front());
      }
    }
    if (record->is_link() || has(record->asked, "-r")) {
      take_inputs_of_earlier(*record);
    }
    found.records.push_back(std::move(*record));
  }

  // A partial link or a device link holds its inputs as they were then.
  void take_inputs_of_earlier(const Record& link) {
    const Command command = link_command_of(link, m_facts);
    for (const std::string& path : all_link_inputs(command, link.directory, m_facts)) {
      const std::optional<FileStatus> status = file_status(path);
      if (status && status->modified <= link.start + link.wall_seconds) {
        take_input(path);
      } else if (const MadeFile* then = m_made.last_before(path, link.start)) {
        take_maker(*then);
      } else {
        found.unrecorded.insert(path);
      }
    }
  }

  MadeFiles m_made;
  LinkedMembers m_members;
  Facts& m_facts;
  std::set<std::string> m_seen_paths;
  std::set<const char*> m_seen_lines;
};

} // namespace

Ingredients ingredients_of(const Record& link, const Command& command, LinkedMembers members,
                           const Sweep& sweep, Facts& facts) {
  Gatherer gatherer(sweep, std::move(members), facts);
  gatherer.take_inputs(all_link_inputs(command, link.directory, facts));
  gatherer.found.records.push_back(link);
  return std::move(gatherer.found);
}

} // namespace flagman
