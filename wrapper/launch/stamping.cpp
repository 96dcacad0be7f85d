#include "launch/stamping.hpp"

#include "inspecting/ingest/fortran_steps.hpp"
#include "inspecting/ingest/redactor.hpp"
#include "launch/ingredients.hpp"
#include "planning/toolchain/compile_variables.hpp"
#include "planning/toolchain/elf.hpp"
#include "planning/toolchain/loader.hpp"
#include "state/git_commit.hpp"
#include "state/program_stamp.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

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

// The highest directory that a word such as -I../../include leads through, or that the build keeps
// out of its output with an option such as -ffile-prefix-map.
std::string_view top_of(const Record& record) {
  std::string_view top = record.directory;
  for (const std::string& word : record.asked) {
    std::string_view reached = record.directory;
    for (llvm::StringRef rest = llvm::StringRef(word).substr(word.find(".."));
         rest.consume_front(".."); rest.consume_front("/")) {
      reached = parent_path(reached);
    }
    if (const auto mapped = llvm::StringRef(word).split("-prefix-map=").second; !mapped.empty()) {
      reached = mapped.split('=').first.rtrim('/');
    }
    top = reached.size() > 1 && lies_in(reached, top) ? reached : top;
  }
  return top;
}

// Of a build that does not say where its sources are. Empty when all lie in `build`.
std::string source_root_of(const std::vector<Record>& records, const std::string& build) {
  std::string common;
  for (const Record& record : records) {
    for (const std::string& source : lies_in(build, record.directory) ? record.sources : Words{}) {
      const std::string path = absolute_path(record.directory, source);
      common = common.empty() && !lies_in(build, path) ? parent_path(path) : common;
      while (common.size() > 1 && !lies_in(build, path) && !lies_in(common, path)) {
        common = std::string(parent_path(common));
      }
    }
  }
  for (std::string_view above = common; above.size() > 1; above = parent_path(above)) {
    if (file_status(join_path(above, "configure")) || file_status(join_path(above, ".git"))) {
      return std::string(above);
    }
  }
  return common;
}

// A build that is the same in two places is to get the same stamp. Returns the sources' directory.
std::string name_roots(Redactor& redactor, const std::vector<Record>& records, const Sweep& sweep,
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
  if (source.empty() || (source == build && cache.empty())) {
    source = source_root_of(records, build);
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
  if (!source.empty() && !lies_in(top, source)) {
    redactor.name_root(source, "/SOURCE");
    redactor.name_root(real_path(source), "/SOURCE");
  }
  return source;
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
          .members = std::move(record.members),
          .language = std::move(record.language),
          .wrapper = std::move(record.wrapper),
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

Status stamp_program(const Record& link, const Command& command, const Sweep& sweep,
                     const std::string& project_file, Facts& facts) {
  const std::string output = absolute_path(link.directory, link.output);
  const auto names_output = [](const Argument& argument) {
    return argument.goes_to_linker() && any_glob_matches("-o -o=* --output*", argument.value);
  };
  if (std::ranges::any_of(command.arguments, names_output)) {
    return fail("the link names its output to the linker alone");
  }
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
  Ingredients found = ingredients_of(
      link, command, {*image, has_match(link.as_run(), "*-gc-sections*")}, sweep, facts);
  Redactor redactor;
  const std::string source = name_roots(redactor, found.records, sweep, project_file);
  // The link of a build that lies outside its sources does not know where they are.
  if (link.commit.empty() && !source.empty()) {
    found.records.back().commit = commit_around(source);
  }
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
