#include "launch/stamping.hpp"

#include "inspecting/ingest/fortran_steps.hpp"
#include "inspecting/ingest/redactor.hpp"
#include "planning/toolchain/archive.hpp"
#include "planning/toolchain/compile_variables.hpp"
#include "planning/toolchain/elf.hpp"
#include "planning/toolchain/linked_members.hpp"
#include "planning/toolchain/loader.hpp"
#include "state/git_commit.hpp"
#include "state/made_files.hpp"
#include "state/program_stamp.hpp"
#include "state/recorder.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// What went into a link, with the paths and values of this machine.
struct Ingredients {
  std::vector<Record> records;
  std::map<std::string, Words> archives;
  std::set<std::string> unrecorded;
  Words shared_libraries;
};

unsigned elf_type_of(std::string_view bytes) {
  const std::optional<ElfImage> image = optional_of(image_of(bytes));
  return image ? image->getHeader().e_type : unsigned{llvm::ELF::ET_NONE};
}

class Gatherer {
public:
  Gatherer(const Sweep& sweep, const LinkedMembers& members, Facts& facts)
      : m_made(sweep.run.root), m_members(members), m_facts(facts) {
    m_made.read_build(sweep.journal, !sweep.cmake_root.empty());
  }

  void take_input(const std::string& path) {
    if (!m_seen_paths.insert(path).second) {
      return;
    }
    m_made.read_for(path);
    const std::vector<const MadeFile*> makers = m_made.makers_of(path);
    if (!makers.empty() && !makers.front()->output.content.empty()) {
      take_maker(*makers.front());
      return;
    }
    const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
    const std::string_view bytes = file ? file->bytes() : "";
    if (elf_type_of(bytes) == llvm::ELF::ET_DYN) {
      found.shared_libraries.push_back(path);
    } else if (!makers.empty()) {
      take_maker(*makers.front()); // as with -r
    } else if (bytes.starts_with("!<")) {
      take_archive(path, bytes);
    } else if (has(bytes.substr(0, 4096), '\0')) { // and so no linker script
      found.unrecorded.insert(path);
    }
  }

  Ingredients found;

private:
  void take_archive(const std::string& path, std::string_view bytes) {
    Words unknown;
    for (const ArchiveMember& member : archive_members(bytes)) {
      const bool is_thin = member.bytes.size() != member.size;
      const std::string beside = absolute_path(parent_path(path), member.name);
      const std::string of_thin = is_thin ? read_file_or_empty(beside) : "";
      if (!m_members.may_hold(is_thin ? of_thin : member.bytes)) {
        continue;
      }
      const std::vector<const MadeFile*> makers =
          is_thin ? m_made.makers_of(beside)
                  : m_made.makers_of_member(path, member.name, member.bytes);
      if (makers.empty()) {
        unknown.push_back(formatted("{}({})", path, member.name));
      } else {
        found.archives[path].push_back(makers.front()->output.path);
        take_maker(*makers.front());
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
    for (const auto& [name, content] : record->freshness.inputs) {
      const std::string path = absolute_path(record->directory, name);
      if (is_ninja_fortran_intermediate(path)) {
        const std::vector<const MadeFile*> passes = m_made.nearest_with(content, path);
        if (!passes.empty()) {
          take_maker(*passes.front());
        }
      }
    }
    if (record->is_link()) {
      for (const std::string& input : link_inputs_of(*record, m_facts)) {
        take_input(input);
      }
    }
    found.records.push_back(std::move(*record));
  }

  MadeFiles m_made;
  const LinkedMembers& m_members;
  Facts& m_facts;
  std::set<std::string> m_seen_paths;
  std::set<const char*> m_seen_lines;
};

// A library of this build may be out of the loader's reach until it is installed.
Variables stamped_libraries(const std::string& output, const Words& linked) {
  Variables by_name;
  for (const std::string& path : linked) {
    const std::string soname = optional_of(ElfFile::read(path)).value_or(ElfFile{}).soname;
    by_name.emplace(soname.empty() ? file_name(path) : soname, path);
  }
  Variables ids;
  Variables of_libraries;
  for (const LoadedLibrary& library :
       optional_of(libraries_loaded_by(output)).value_or(std::vector<LoadedLibrary>{})) {
    const std::string path(value_in(by_name, library.name).value_or(library.path));
    std::optional<ProgramStamp> stamp = optional_of(read_stamp(path)).value_or(std::nullopt);
    if (stamp && library.needed_by != "LD_PRELOAD") {
      ids[library.name] = stamp->id;
      of_libraries.merge(stamp->libraries);
    }
  }
  ids.merge(of_libraries);
  return ids;
}

// The highest directory that a word such as -I../../include leads through.
std::string_view top_of(const Record& record) {
  size_t most = 0;
  for (const std::string& word : record.asked) {
    llvm::StringRef rest = llvm::StringRef(word).substr(word.find(".."));
    size_t steps = 0;
    for (; rest.consume_front(".."); rest.consume_front("/")) {
      ++steps;
    }
    most = std::max(most, steps);
  }
  std::string_view top = record.directory;
  for (; most > 0; --most) {
    top = parent_path(top);
  }
  return top;
}

// A build that is the same in two places is to get the same stamp.
void name_roots(Redactor& redactor, const std::vector<Record>& records, const Sweep& sweep,
                const std::string& project_file) {
  std::string cache;
  std::string build = sweep.run.root.empty() ? records.back().directory : sweep.run.root;
  std::string source(parent_path(project_file));
  if (!sweep.cmake_root.empty()) {
    cache = read_file_or_empty(join_path(sweep.cmake_root, k_cmake_cache));
    build = sweep.cmake_root;
    source = cmake_cache_value(cache, "CMAKE_HOME_DIRECTORY");
  } else if (lies_in(parent_path(sweep.journal), build)) {
    build = parent_path(sweep.journal);
  }
  std::string top = build;
  for (const Record& record : records) {
    if (lies_in(build, record.directory) && !lies_in(top, top_of(record))) {
      top = top_of(record);
    }
  }
  redactor.name_root(top, "/BUILD");
  if (top == build) { // CMake keeps the symbolic links in its paths
    redactor.name_root(cmake_cache_value(cache, "CMAKE_CACHEFILE_DIR"), "/BUILD");
  }
  if (!lies_in(top, source)) {
    redactor.name_root(source, "/SOURCE");
    redactor.name_root(real_path(source), "/SOURCE");
  }
}

// Without all that differs between two runs of one build.
Record timeless(Record record) {
  for (Run& run : record.runs) {
    std::ranges::transform(run.arguments, run.arguments.begin(), without_scratch_names);
    run.source = without_scratch_names(run.source);
    run.output = without_scratch_names(run.output);
  }
  return {.directory = std::move(record.directory),
          .step = record.step,
          .output = std::move(record.output),
          .sources = std::move(record.sources),
          .language = std::move(record.language),
          .asked = std::move(record.asked),
          .runs = std::move(record.runs),
          .host_only = record.host_only,
          .isolation = std::move(record.isolation),
          .rules = std::move(record.rules),
          .release = std::move(record.release),
          .machine = std::move(record.machine),
          .packs = std::move(record.packs),
          .toolchain = std::move(record.toolchain),
          .environment = std::move(record.environment)};
}

// It leaves out what has no effect on the code, such as a rule's reason.
std::string id_of(std::string_view lines) {
  std::string effects;
  for (Record record; parse_record(take_line(lines), record);) {
    const ToolchainSummary& toolchain = record.toolchain;
    effects += digest(formatted("{} {} {} {}", record.directory, join(record.as_run(), "\n"),
                                toolchain.compiler.version, toolchain.host.version));
    for (const auto& [name, value] : record.environment) {
      const CompileVariable* known = find_compile_variable(name);
      if (known != nullptr && known->reader < CompileVariable::Reader::flagman &&
          name != k_modules_variable) {
        effects += name + value;
      }
    }
  }
  return digest(effects);
}

// The last of the records is the link's, and stays so.
Result<std::string> lines_of(std::vector<Record> records, Redactor& redactor) {
  std::string commit = records.back().commit;
  for (const Record& record : records) {
    redactor.learn_from(record);
  }
  // The link of a build that lies outside its sources does not know where they are.
  if (const Record& first = records.front(); commit.empty() && !first.sources.empty()) {
    commit = commit_around(parent_path(absolute_path(first.directory, first.sources.front())));
  }
  std::string text;
  Record link = timeless(std::move(records.back()));
  link.commit = commit;
  records.pop_back();
  FortranStepJoiner joiner([&](Record& record) {
    text += redactor.line_of(timeless(std::move(record)));
    return success();
  });
  for (Record& record : records) {
    TRY_STATUS(joiner.take(record));
  }
  TRY_STATUS(joiner.finish());
  return text + redactor.line_of(std::move(link));
}

} // namespace

Status stamp_program(const Record& link, const Words& inputs, const Sweep& sweep,
                     const std::string& project_file, Facts& facts) {
  const std::string output = absolute_path(link.directory, link.output);
  if (!is_elf(output)) {
    return success();
  }
  const MappedFile file = TRY(MappedFile::open(output));
  Result<ElfImage> image = image_of(file);
  if (!image) {
    return fail("cannot stamp {}: {}", output, take_failure(image.takeError()).message);
  }
  if (image->getHeader().e_type == llvm::ELF::ET_REL) {
    return success();
  }
  const LinkedMembers members(*image, has_match(link.as_run(), "*-gc-sections*"));
  Gatherer gatherer(sweep, members, facts);
  for (const std::string& input : inputs) {
    gatherer.take_input(input);
  }
  Ingredients& found = gatherer.found;
  found.records.push_back(link);

  Redactor redactor;
  name_roots(redactor, found.records, sweep, project_file);
  ProgramStamp stamp = {.libraries = stamped_libraries(output, found.shared_libraries),
                        .records = TRY(lines_of(std::move(found.records), redactor))};
  stamp.id = id_of(stamp.records);
  const auto redacted = [&](const std::string& path) { return redactor.text(path); };
  for (const auto& [archive, objects] : found.archives) {
    append(stamp.archives[redacted(archive)], llvm::map_range(objects, redacted));
  }
  append(stamp.unrecorded, llvm::map_range(found.unrecorded, redacted));
  std::ranges::sort(stamp.unrecorded);
  return write_stamp(output, stamp);
}

} // namespace flagman
