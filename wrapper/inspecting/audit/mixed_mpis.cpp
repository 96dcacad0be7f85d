#include "inspecting/audit/mixed_mpis.hpp"

#include "inspecting/audit/coverage.hpp"
#include "planning/command/includes.hpp"
#include "planning/toolchain/archive.hpp"
#include "planning/toolchain/elf.hpp"
#include "planning/toolchain/link_inputs.hpp"
#include "planning/toolchain/mpi.hpp"
#include "state/footprint.hpp"
#include "state/fortran_modules.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

constexpr std::string_view k_hazard = "mixed-mpis";
constexpr size_t k_examples = 5;
constexpr double k_clock_slack_seconds = 2;
constexpr std::array k_mpi_files = {"mpi.h", "mpif.h", "mpi.mod", "mpi_f08.mod"};

MpiAbi abi_of_wrapper(const Record& record, const Command& command, PastFacts& facts) {
  if (command.driver == nullptr || !command.driver->is_mpi_wrapper()) {
    return MpiAbi::unknown;
  }
  // Today's mpicc need not be that of the build, so a log's counts only if its name tells.
  Facts by_name;
  std::string_view mpi = record.toolchain.mpi;
  if (mpi.empty()) {
    mpi = mpi_of_wrapper(command.program, by_name);
  } else if (mpi == mpi_in_options(command) && mpi != mpi_of_wrapper(command.program, facts)) {
    mpi = ""; // the record may have it from the name of a directory
  }
  if (listed("openmpi spectrum", mpi)) {
    return MpiAbi::open_mpi;
  }
  return listed("mpich cray-mpich intel-mpi mvapich", mpi) ? MpiAbi::mpich : MpiAbi::unknown;
}

bool has_symbol_starting(const std::string& object, std::string_view start) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(object));
  return file && contains(section_named(*file, ".strtab"), std::string(1, '\0').append(start));
}

// Which of MPI's files a source has surely read; empty for none.
std::string mpi_file_of_fortran(const ModuleStatements& statements, const std::string& object) {
  for (const std::string name : {"mpi_f08", "mpi"}) {
    if (!statements.defined.contains(name) &&
        (statements.surely_used.contains(name) ||
         (statements.used.contains(name) && has_symbol_starting(object, "mpi_")))) {
      return name + ".mod";
    }
  }
  return statements.surely_included.contains("mpif.h") ? "mpif.h" : "";
}

// How a C or C++ source includes mpi.h itself, outside every #if and comment.
std::optional<Include> sure_include_of_mpi(std::string_view text) {
  int conditions = 0;
  bool is_in_comment = false;
  while (!text.empty()) {
    const std::string_view line = trim(take_line(text));
    if (!is_in_comment && line.starts_with('#')) {
      const std::string_view directive = trim(line.substr(1));
      conditions +=
          (directive.starts_with("if") ? 1 : 0) - (directive.starts_with("endif") ? 1 : 0);
      if (conditions == 0 && read_include(line).name == "mpi.h") {
        return read_include(line);
      }
    }
    if (const size_t opening = line.rfind("/*"); opening != std::string_view::npos) {
      is_in_comment = !contains(line.substr(opening), "*/");
    } else if (contains(line, "*/")) {
      is_in_comment = false;
    }
  }
  return std::nullopt;
}

// The odd parts come first.
void report_if_mixed(const std::vector<MpiPart>& parts, std::string_view program,
                     HazardChecks& hazards) {
  const auto count = [&](MpiAbi abi) { return std::ranges::count(parts, abi, &MpiPart::abi); };
  std::array abis = {MpiAbi::open_mpi, MpiAbi::mpich};
  if (count(abis.front()) > count(abis.back())) {
    std::ranges::reverse(abis);
  }
  if (count(abis.front()) == 0) {
    return;
  }
  for (const MpiAbi abi : abis) {
    size_t shown = 0;
    for (const MpiPart& part : parts) {
      if (part.abi == abi && shown++ < k_examples) {
        Location where = part.where;
        where.evidence += file_name(where.file) == program ? "" : formatted(", in {}", program);
        hazards.report(k_hazard, std::move(where));
      }
    }
  }
}

} // namespace

const Variables& MixedMpis::files_in(const std::string& directory) {
  const auto [entry, is_new] = m_files.try_emplace(directory);
  if (is_new && is_directory(directory)) {
    for (const char* name : k_mpi_files) {
      if (std::string path = join_path(directory, name); is_regular_file(path)) {
        entry->second[name] = std::move(path);
      }
    }
  }
  return entry->second;
}

// A serial stub, or a header that only forwards to another, is neither.
MpiAbi MixedMpis::abi_of_file(const std::string& path) {
  const auto [entry, is_new] = m_abis.try_emplace(path);
  if (!is_new) {
    return entry->second;
  }
  const std::string text = join(split(lower(read_module_file(path)), " \t"), " ");
  const bool is_c = path.ends_with("/mpi.h");
  const bool is_open_mpi =
      is_c ? contains(text, "define open_mpi ")
           : contains(text, "ompi_major_version") || contains(text, "'mpif-config.h'");
  // The number is MPICH's MPI_COMM_WORLD, and the other name that of its common blocks.
  const bool is_mpich =
      is_c ? contains(text, "define mpich_version ") || contains(text, "define mpich2_version ")
           : contains(text, "1140850688") || contains(text, "mpipriv1");
  if (is_open_mpi != is_mpich) {
    entry->second = is_open_mpi ? MpiAbi::open_mpi : MpiAbi::mpich;
  }
  return entry->second;
}

std::set<MpiAbi> MixedMpis::abis_in(const std::string& directory) {
  std::set<MpiAbi> abis;
  for (const auto& [name, path] : files_in(directory)) {
    abis.insert(abi_of_file(path));
  }
  abis.erase(MpiAbi::unknown);
  return abis;
}

const MixedMpis::Setup& MixedMpis::setup_of(const Record& record, PastFacts& facts) {
  const Words& words = record.as_run(record.main_file());
  const std::string_view cpath = value_in(record.environment, "CPATH").value_or("");
  uint64_t key = hash_of(record.directory, hash_of(record.toolchain.mpi, hash_of(cpath)));
  key = hash_of(record.asked.front(), key);
  for (size_t i = 1; i < words.size(); ++i) {
    const auto names_directory = [](std::string_view word) {
      return word.starts_with("-I") || word.starts_with("-i") || word.starts_with("-J") ||
             word.starts_with("-module");
    };
    const std::string_view last = words[i - 1];
    if (names_directory(words[i]) || (names_directory(last) && !contains(last, "/"))) {
      key = hash_of(words[i], key);
    }
  }
  const auto [entry, is_new] = m_setups.try_emplace(key);
  Setup& setup = entry->second;
  if (!is_new) {
    return setup;
  }
  const Command command = facts.parse(words);
  setup.wrapper = abi_of_wrapper(record, facts.parse(record.asked), facts);
  const auto add = [&](Words& places, std::string_view name) {
    if (std::string directory = absolute_path(record.directory, name);
        !files_in(directory).empty()) {
      setup.possible.merge(abis_in(directory));
      places.push_back(std::move(directory));
    }
  };
  // A wrapper puts its -I after the user's, which is still before CPATH and every -isystem.
  for (const std::string& directory : split(cpath, ":")) {
    add(setup.after_wrapper, directory);
  }
  for (const Argument& argument : command.arguments) {
    if (argument.is("-I") || argument.is("-isystem")) {
      add(argument.is("-I") ? setup.before_wrapper : setup.after_wrapper, argument.value);
    }
  }
  // Nothing shows what any other wrapper adds, such as Cray's.
  const Driver* driver = find_driver(record.asked.front());
  if (setup.wrapper != MpiAbi::unknown) {
    setup.possible.insert(setup.wrapper);
  } else if (driver == nullptr || driver->is_mpi_wrapper() ||
             record.environment.contains("PE_ENV")) {
    setup.after_wrapper.clear();
  }
  if (!setup.possible.empty()) {
    setup.words = words;
    setup.directory = record.directory;
    setup.dialect = command.dialect;
    setup.family = record.toolchain.compiler.family;
  }
  return setup;
}

void MixedMpis::take_compile(const Record& record, const Location& where, bool links,
                             PastFacts& facts) {
  const Setup& setup = setup_of(record, facts);
  if (setup.possible.empty() && m_objects.empty()) {
    return;
  }
  const Words outputs = outputs_of(record);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (setup.possible.empty() || (record.failed() && !links) ||
        (facts.is_recorded() && !sign_of_rewriting(record, outputs[i]).empty())) {
      m_objects.erase(outputs[i]);
      continue;
    }
    const std::string source = absolute_path(record.directory, record.sources[i]);
    Object object = {&setup, source, where.line > 0 ? where : Location{source}, setup.possible};
    object.possible.merge(abis_in(std::string(parent_path(source))));
    object.possible.merge(abis_in(record.directory));
    m_seen.insert(object.possible.begin(), object.possible.end());
    if (m_objects.insert_or_assign(outputs[i], std::move(object)).second) {
      m_paths_by_name.emplace(file_name(outputs[i]), outputs[i]);
    }
  }
}

const MpiPart& MixedMpis::part_of(const std::string& path, Object& object) {
  if (object.part) {
    return *object.part;
  }
  MpiPart& part = object.part.emplace(MpiPart{.where = object.where});
  const Setup& setup = *object.setup;
  const std::string beside(parent_path(object.source));
  std::string name;
  Words places = setup.before_wrapper;
  if (is_fortran_source(object.source)) {
    const Command command = Command::parse(setup.words, setup.dialect);
    name = mpi_file_of_fortran(module_statements_in(object.source, command, setup.directory), path);
    places.insert(places.begin(), beside);
    if (is_module_file(name)) {
      places = module_path(command, setup.family, setup.directory, object.source).directories;
    }
  } else {
    const std::string text = read_file_or_empty(object.source);
    const std::optional<Include> include = sure_include_of_mpi(text);
    if (include && include->is_quoted) {
      places.insert(places.begin(), beside);
    }
    name = include || has_symbol_starting(path, "MPI_") ? "mpi.h" : "";
  }
  if (name.empty()) {
    return part;
  }
  // gfortran reads neither CPATH nor -isystem for these files.
  if (setup.wrapper == MpiAbi::unknown && name == "mpi.h") {
    append(places, setup.after_wrapper);
  }
  const auto place = std::ranges::find_if(
      places, [&](const std::string& directory) { return files_in(directory).contains(name); });
  const std::string file = place == places.end() ? "" : join_path(*place, name);
  part.abi = file.empty() ? setup.wrapper : abi_of_file(file);
  part.where.evidence =
      formatted("it is compiled with {}, of {}",
                file.empty() ? formatted("its wrapper's {}", name) : file, text_of(part.abi));
  // The object knows better than its command.
  if (part.abi == MpiAbi::mpich && has_symbol_starting(path, "ompi_mpi_")) {
    part.abi = MpiAbi::unknown;
  }
  return part;
}

// A member of an archive is known by its bytes.
Words MixedMpis::objects_among(const Words& inputs) const {
  Words objects;
  for (const std::string& input : inputs) {
    if (m_objects.contains(input)) {
      objects.push_back(input);
    }
    const std::optional<MappedFile> archive = input.ends_with(".a") && m_seen.size() > 1
                                                  ? optional_of(MappedFile::open(input))
                                                  : std::nullopt;
    for (const ArchiveMember& member : archive_members(archive ? archive->bytes() : "")) {
      Words makers;
      for (const auto& [name, path] :
           llvm::make_range(m_paths_by_name.equal_range(file_name(member.name)))) {
        if (m_objects.contains(path) && !member.bytes.empty() &&
            read_file_or_empty(path) == member.bytes) {
          makers.push_back(path);
        }
      }
      // One that comes out alike for several builds does not depend on their MPIs.
      if (makers.size() == 1) {
        objects.push_back(makers.front());
      }
    }
  }
  return objects;
}

void MixedMpis::check_link(const Record& record, const Location& where, Checks& checks) {
  const auto mentions_mpi = [](const std::string& word) { return contains(word, "mpi"); };
  if (m_seen.empty() && std::ranges::none_of(record.asked, mentions_mpi)) {
    return;
  }
  const Command command = checks.facts.parse(record.as_run());
  const std::string output = absolute_path(record.directory, record.output);
  Words inputs = link_inputs(command, record.directory, checks.facts);
  // What a log's link has made may have been replaced since.
  const bool has_program = checks.facts.is_recorded() && !record.failed() && is_elf(output) &&
                           file_status(output).value_or(FileStatus{}).modified <=
                               record.start + record.wall_seconds + k_clock_slack_seconds;
  std::optional<std::vector<MpiPart>> parts =
      parts_among(has_program ? libraries_of(output, inputs) : std::vector<LoadedLibrary>());
  if (!parts) {
    return;
  }
  if (parts->empty() && !has(record.asked, "-r") && record.step != Step::device_link) {
    const Command asked = checks.facts.parse(record.asked);
    parts->push_back(
        part_of_link(asked, inputs, abi_of_wrapper(record, asked, checks.facts), where));
  }
  std::set<MpiAbi> possible;
  for (const MpiPart& part : *parts) {
    if (part.abi != MpiAbi::unknown) {
      possible.insert(part.abi);
      m_seen.insert(part.abi);
    }
  }
  // A command that compiles and links has its source as an object at the output's path.
  inputs.push_back(record.sources.empty() ? "" : output);
  const Words objects = objects_among(inputs);
  for (const std::string& path : objects) {
    possible.insert(m_objects.at(path).possible.begin(), m_objects.at(path).possible.end());
  }
  if (possible.size() > 1) {
    for (const std::string& path : objects) {
      parts->push_back(part_of(path, m_objects.at(path)));
    }
    report_if_mixed(*parts, file_name(output), checks.hazards);
  }
}

void MixedMpis::take(const Record& record, const Location& where, bool links, Checks& checks) {
  if (!record.sources.empty() && record.step != Step::preprocess) {
    take_compile(record, where, links, checks.facts);
  }
  if (links) {
    check_link(record, where, checks);
  }
}

void check_loaded_mpis(const Input& input, HazardChecks& hazards) {
  if (const auto libraries = optional_of(libraries_loaded_by(input.path))) {
    report_if_mixed(parts_among(*libraries).value_or(std::vector<MpiPart>()), file_name(input.path),
                    hazards);
  }
}

} // namespace flagman
