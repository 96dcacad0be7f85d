#include "inspecting/audit/stale_modules.hpp"

#include "state/footprint.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// A file's date comes from a coarser clock than a record's.
constexpr double k_tick_seconds = 0.02;

double date_of(const std::string& path) {
  return file_status(path).value_or(FileStatus{}).modified;
}

struct ModuleContent {
  std::string source;    // a file name, which only gfortran keeps
  std::string interface; // without what differs between two compiles of one module
};

ModuleContent content_of(const std::string& path) {
  constexpr std::string_view before_source = " created from ";
  constexpr size_t intels_date = 48;
  constexpr size_t date_size = 8;
  std::string bytes = read_module_file(path);
  if (bytes.starts_with("GFORTRAN module")) {
    const auto [banner, rest] = llvm::StringRef(bytes).split('\n');
    const auto [version, source] = banner.split(before_source);
    return {std::string(file_name(source)), version.str() + rest.str()};
  }
  if (bytes.size() > intels_date && bytes.substr(1, 3) == std::string_view("\0\1\0", 3)) {
    bytes.erase(intels_date, date_size);
  }
  return {"", std::move(bytes)};
}

// Under Ninja, CMake compiles a.f90 as a.f90-pp.f90.
bool names_source(std::string_view name, std::string_view source) {
  return name == file_name(source) || name.starts_with(formatted("{}-pp.", file_name(source)));
}

} // namespace

bool StaleModules::Compile::may_define(const std::string& name) const {
  return statements.defined.contains(name) ||
         (statements.uses_macro && modules.contains(module_file(name)));
}

std::string StaleModules::Compile::module_file(const std::string& name) const {
  return join_path(module_directory, name + ".mod");
}

std::string StaleModule::sentence() const {
  if (new_file.empty()) {
    return formatted("{} is left from {}, and no source of the build writes it any more.", file,
                     source);
  }
  return formatted("The old {} hides {}, which the build writes from {}.", file, new_file, source);
}

std::vector<StaleModules::Compile> StaleModules::compiles_in(const Record& record) {
  if (record.step == Step::preprocess || std::ranges::none_of(record.sources, is_fortran_source)) {
    return {};
  }
  std::vector<Compile> compiles;
  for (const std::string& name : record.sources) {
    const Command command = Command::parse(record.as_run(name), record.toolchain.compiler.dialect);
    const std::string source = absolute_path(record.directory, name);
    const Family family = record.toolchain.compiler.family;
    Compile compile = {.source = source,
                       .directory = record.directory,
                       .module_directory = module_directory(command, record.directory),
                       .path = module_path(command, family, record.directory, source),
                       .statements = module_statements_in(source, command, record.directory),
                       .objects = outputs_of(record),
                       .run = record.freshness.run,
                       .family = family,
                       .start = record.start,
                       .end = record.start + record.wall_seconds,
                       .has_failed = record.failed(),
                       .is_cmakes = !cmake_target_in(record.output).empty()};
    for (const RecordedOutput& output : record.freshness.outputs) {
      if (is_module_file(output.path)) {
        compile.modules[output.path] = output.content;
      }
    }
    compiles.push_back(std::move(compile));
  }
  return compiles;
}

void StaleModules::take(const Record& record) {
  if (m_input.is_of_elsewhere()) {
    return;
  }
  m_last_run = record.freshness.run;
  if (record.is_link() && !m_objects.empty()) {
    for (const std::string& word : record.asked) {
      if (std::string path = absolute_path(record.directory, word); m_objects.contains(path)) {
        m_linked.insert(std::move(path));
      }
    }
  }
  for (Compile& compile : compiles_in(record)) {
    m_source_directories.emplace(parent_path(compile.source));
    m_module_directories.insert(compile.module_directory);
    m_objects.insert(compile.objects.begin(), compile.objects.end());
    m_compiles.push_back(std::move(compile));
  }
}

const Words& StaleModules::files_in(const std::string& directory) {
  const auto [entry, is_new] = m_listings.try_emplace(directory);
  if (is_new) {
    entry->second = list_directory(directory);
  }
  return entry->second;
}

const std::vector<const StaleModules::Compile*>&
StaleModules::definers_of(const std::string& name) {
  const auto [entry, is_new] = m_definers.try_emplace(name);
  for (size_t i = 0; is_new && i < m_compiles.size(); ++i) {
    if (m_compiles[i].may_define(name)) {
      entry->second.push_back(&m_compiles[i]);
    }
  }
  return entry->second;
}

// In the order of the search, and each once.
Words StaleModules::files_on_path(const std::string& name, const Compile& user) {
  const std::string file = name + ".mod";
  Words files;
  for (const std::string& directory : user.path.directories) {
    if (std::ranges::binary_search(files_in(directory), file) &&
        !has(files, join_path(directory, file))) {
      files.push_back(join_path(directory, file));
    }
  }
  return files;
}

// A source has no record if its object was up to date when the recording began.
bool StaleModules::is_defined_in(const std::string& directory, const std::string& name,
                                 const std::string& except) {
  return std::ranges::any_of(files_in(directory), [&](const std::string& file) {
    const std::string source = join_path(directory, file);
    if (!is_fortran_source(file) || file_name(except) == file || !is_regular_file(source)) {
      return false;
    }
    const auto [entry, is_new] = m_unrecorded.try_emplace(source);
    if (is_new) {
      entry->second = module_statements_in(source, Command(), directory);
    }
    return entry->second.defined.contains(name);
  });
}

std::optional<StaleModule> StaleModules::hidden(const std::string& name, const Words& files,
                                                const Compile& user) {
  const std::string& first = files.front();
  const Compile* writer = nullptr;
  for (const Compile* definer : definers_of(name)) {
    const std::string written = definer->module_file(name);
    // flang does not read a module back that it has just compiled.
    if (real_path(written) == real_path(first) ||
        (definer == &user && user.family == Family::flang)) {
      return std::nullopt;
    }
    const bool is_conditional =
        !definer->statements.defined.contains(name) || definer->statements.defined.at(name);
    if (has(files, written) && (!definer->has_failed || definer == &user) &&
        date_of(first) < definer->start &&
        (!is_conditional || definer->modules.contains(written))) {
      writer = definer;
    }
  }
  if (writer == nullptr) {
    return std::nullopt;
  }
  const ModuleContent old = content_of(first);
  const auto is_its_original = [&](const Compile* definer) {
    return content_of(definer->module_file(name)).interface == old.interface;
  };
  const std::string place(parent_path(first));
  const bool has_own_source =
      is_defined_in(place, name, place == parent_path(writer->source) ? writer->source : "");
  if (old.interface.empty() || has_own_source ||
      std::ranges::any_of(definers_of(name), is_its_original)) {
    return std::nullopt;
  }
  // A library may well have a module of the same name, such as `kinds`.
  const bool is_own = place == user.directory || place == writer->directory ||
                      m_source_directories.contains(place) ||
                      m_module_directories.contains(place) ||
                      names_source(old.source, writer->source) ||
                      (old.source.empty() && lies_in(real_path(m_input.directory), place));
  return StaleModule{name, first, writer->source, writer->module_file(name), is_own};
}

const std::vector<StaleModules::Compile>& StaleModules::history() {
  if (m_history) {
    return *m_history;
  }
  std::vector<Compile>& compiles = m_history.emplace();
  Record record;
  for (const std::string& name : journal_files(m_input.path)) {
    const std::optional<MappedFile> file =
        optional_of(MappedFile::open(join_path(m_input.path, name)));
    for (std::string_view rest = file ? file->bytes() : ""; !rest.empty();) {
      const std::string_view line = take_line(rest);
      if (!contains(line, R"("fortran")") || !parse_record(line, record)) {
        continue;
      }
      if (record.sources.size() == 1 && is_ninja_fortran_intermediate(record.sources.front())) {
        const std::string original =
            DiskFacts().preprocessed_from(join_path(record.directory, record.sources.front()));
        record.sources.front() = original.empty() ? record.sources.front() : original;
      }
      append(compiles, compiles_in(record));
    }
  }
  return compiles;
}

bool StaleModules::was_written_by(const std::string& file, const Compile& compile) {
  if (parent_path(file) != compile.module_directory) {
    return false;
  }
  if (const auto digest = value_in(compile.modules, file)) {
    return *digest == digest_of_file(file);
  }
  const double date = date_of(file);
  const bool is_during = date >= compile.start - k_tick_seconds && date <= compile.end;
  const bool is_beside =
      parent_path(compile.source) == compile.directory && date < date_of(compile.source);
  // The records of CMake's targets list no modules, and a module may be older than all records.
  if (!(compile.is_cmakes && is_during) && !is_beside) {
    return false;
  }
  const std::string source = content_of(file).source;
  return source.empty() ? compile.is_cmakes && is_during : names_source(source, compile.source);
}

// Whether a source that once wrote the module will not do so again.
bool StaleModules::is_past(const Compile& writer, const std::string& name) {
  if (is_regular_file(writer.source)) {
    const bool is_built = std::ranges::any_of(
        m_compiles, [&](const Compile& compile) { return compile.source == writer.source; });
    if (!is_built) {
      return writer.is_cmakes;
    }
    // A macro may make the name, and so may a statement that was not understood.
    return !writer.statements.uses_macro &&
           !has(names_in_fortran(read_file_or_empty(writer.source)), name);
  }
  // make removes a source that it has generated, as soon as that is compiled.
  const std::string stem = formatted("{}.", with_extension(file_name(writer.source), ""));
  const auto is_template = [&](const std::string& file) {
    return file.starts_with(stem) && !listed(".o .lo .obj .mod .smod .d", extension(file));
  };
  const auto has_template = [&](const std::string& directory) {
    return std::ranges::any_of(files_in(directory), is_template);
  };
  const auto is_linked = [&](const std::string& object) { return m_linked.contains(object); };
  return writer.is_cmakes || ((writer.run.empty() || writer.run != m_last_run) &&
                              std::ranges::none_of(writer.objects, is_linked) &&
                              std::ranges::none_of(m_source_directories, has_template));
}

// Empty unless the file is a leftover.
std::string StaleModules::former_source_of(const std::string& file, const std::string& name) {
  const auto [entry, is_new] = m_former_sources.try_emplace(file);
  // A target that has left the project may have had a directory of its own.
  if (!is_new || (!m_module_directories.contains(std::string(parent_path(file))) &&
                  !lies_in(real_path(m_input.directory), file))) {
    return entry->second;
  }
  std::string source;
  for (const Compile& past : history()) {
    if (!past.has_failed && was_written_by(file, past)) {
      // Of several compiles that ran side by side, any may be the writer.
      const bool is_gone = is_past(past, name);
      if (!is_gone && (past.statements.uses_macro || past.modules.contains(file))) {
        return "";
      }
      if (is_gone &&
          (source.empty() || date_of(past.source) > past.end || !is_regular_file(past.source))) {
        source = past.source;
      }
    }
  }
  const auto defines_it = [&](const std::string& directory) {
    return is_defined_in(directory, name, directory == parent_path(source) ? source : "");
  };
  if (!source.empty() && std::ranges::none_of(m_source_directories, defines_it)) {
    entry->second = source;
  }
  return entry->second;
}

std::vector<StaleModule> StaleModules::read_by(const Compile& user,
                                               const std::set<std::string>& names) {
  std::vector<StaleModule> found;
  for (const std::string& name : names) {
    const Words files = files_on_path(name, user);
    if (files.empty() || (files.size() > 1 && !user.path.is_in_order)) {
      continue;
    }
    std::optional<StaleModule> stale;
    if (definers_of(name).empty()) {
      if (std::string source = former_source_of(files.front(), name); !source.empty()) {
        stale = {name, files.front(), std::move(source)};
      }
    } else if (files.size() > 1) {
      stale = hidden(name, files, user);
    }
    if (stale && date_of(stale->file) <= user.end) {
      found.push_back(std::move(*stale));
    }
  }
  return found;
}

void StaleModules::report(HazardChecks& hazards) {
  std::map<std::string, std::pair<StaleModule, Words>> users; // by the old file
  for (const Compile& user : m_compiles) {
    for (const StaleModule& stale : user.has_failed ? std::vector<StaleModule>()
                                                    : read_by(user, user.statements.surely_used)) {
      if (stale.is_surely_own) {
        users.try_emplace(stale.file, stale, Words()).first->second.second.push_back(user.source);
      }
    }
  }
  for (const auto& [file, use] : users) {
    const auto& [stale, sources] = use;
    const std::string origin = stale.new_file.empty()
                                   ? formatted("it is left from {}", stale.source)
                                   : formatted("it hides {}", stale.new_file);
    const std::string others =
        sources.size() > 1 ? formatted(" and {}", counted(sources.size() - 1, "other source")) : "";
    hazards.report(
        stale.id(),
        {file, 0, formatted("{}, and was read for {}{}", origin, sources.front(), others)});
  }
}

} // namespace flagman
