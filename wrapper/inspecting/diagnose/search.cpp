#include "inspecting/diagnose/search.hpp"

#include "planning/policy/rule.hpp"
#include "planning/toolchain/disk_facts.hpp"
#include "planning/toolchain/elf.hpp"
#include "support/paths.hpp"
#include "support/workplace.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace flagman {
namespace {

constexpr size_t k_max_programs = 20;
constexpr size_t k_max_named_files = 300;
constexpr std::string_view k_system_files =
    "/usr/bin/* /usr/lib* /usr/include/* /usr/share/* /usr/local/bin/* /usr/local/lib* "
    "/usr/local/include/* /usr/local/cuda* /bin/* /lib* /etc/* /opt/intel/* /opt/rocm* /opt/cray/* "
    "/opt/nvidia/*";

// Module files name their prefixes so: NETCDF_DIR, CUDA_HOME, EasyBuild's EBROOTHDF5.
bool names_a_prefix(std::string_view name) {
  const std::string_view last_word = llvm::StringRef(name).rsplit('_').second;
  return name.starts_with("EBROOT") || name.ends_with("ROOT") || name == "CMAKE_PREFIX_PATH" ||
         name == "ROCM_PATH" || name == "CUDA_PATH" || listed("DIR HOME PREFIX BASE", last_word);
}

// The program that the user or the log names.
Words named_programs(const Diagnosis& diagnosis, const Surroundings& surroundings) {
  if (!surroundings.program.empty()) {
    return {surroundings.program};
  }
  const auto named = diagnosis.captures.find("program");
  if (named == diagnosis.captures.end()) {
    return {};
  }
  for (const std::string& directory : surroundings.directories) {
    if (std::string path = absolute_path(directory, named->second); is_elf(path)) {
      return {std::move(path)};
    }
  }
  const std::optional<std::string> on_path = find_program(named->second, variable("PATH"));
  return on_path && is_elf(*on_path) ? Words{*on_path} : Words{};
}

// A GPU's runtime does not say which program it served, so those that lie about are candidates.
Words programs_in(const Words& directories, const SearchPaths& paths) {
  Words programs;
  for (const std::string& top : directories) {
    for (const std::string& directory : {top, join_path(top, "bin")}) {
      for (const std::string& name : list_directory(directory)) {
        if (programs.size() == k_max_programs || paths.is_out_of_time()) {
          return programs;
        }
        const std::string path = join_path(directory, name);
        const std::optional<FileStatus> status = file_status(path);
        if (status && status->executable && !contains(name, ".so") && is_elf(path) &&
            !has(programs, path)) {
          programs.push_back(path);
        }
      }
    }
  }
  return programs;
}

} // namespace

SearchPaths::SearchPaths(const Diagnosis& diagnosis, const Variables& recorded)
    : m_directory(diagnosis.directory), m_variables(recorded.begin(), recorded.end()),
      m_deadline(now() + k_search_seconds) {
  if (!is_directory(m_directory)) {
    m_directory = optional_of(working_directory()).value_or("/");
  }
  if (!diagnosis.command.empty()) {
    const Driver* driver = find_driver(diagnosis.command.front());
    m_command =
        Command::parse(diagnosis.command, driver != nullptr ? driver->dialect : Dialect::gcc);
  }
  m_variables.merge(own_variables());
  DiskFacts facts;
  facts.recall({{"LIBRARY_PATH", join(listed_in("LIBRARY_PATH"), ":")}}, {});
  m_link = read_link_line(m_command, m_directory, facts);
  append(m_link.directories, split(k_system_libraries, " "));
}

Words SearchPaths::option_values(Meaning meaning) const {
  Words paths;
  for (const Argument& argument : m_command.arguments) {
    if (argument.meaning() == meaning) {
      paths.push_back(absolute_path(m_directory, argument.value));
    }
  }
  return paths;
}

Words SearchPaths::listed_in(std::string_view variables) const {
  Words paths;
  for (const std::string& name : split(variables, " ")) {
    for (const auto& [key, value] : llvm::make_range(m_variables.equal_range(name))) {
      append(paths, split(value, ":"));
    }
  }
  return paths;
}

Words SearchPaths::existing(const Words& directories) const {
  Words found;
  std::set<std::string> seen;
  for (const std::string& directory : directories) {
    std::string path = absolute_path(m_directory, directory);
    if (!is_out_of_time() && is_directory(path) && seen.insert(real_path(path)).second) {
      found.push_back(std::move(path));
    }
  }
  return found;
}

Words SearchPaths::prefixes() const {
  Words found;
  Words below = option_values(Meaning::library_directory);
  append(below, option_values(Meaning::include_directory));
  append(below, listed_in("LD_LIBRARY_PATH LIBRARY_PATH CPATH"));
  for (const std::string& directory : below) {
    found.push_back(directory + "/..");
  }
  for (const auto& [name, value] : m_variables) {
    if (names_a_prefix(name) && value.starts_with('/')) {
      append(found, split(value, ":;"));
    }
  }
  for (const std::string& directory : listed_in("PKG_CONFIG_PATH")) {
    found.push_back(directory + "/../..");
  }
  for (const std::string& directory : listed_in("PATH")) {
    found.push_back(directory + "/..");
  }
  return existing(found);
}

Words SearchPaths::library_directories() const {
  Words directories = option_values(Meaning::library_directory);
  for (const Argument& argument : m_command.arguments) {
    if (argument.meaning() == Meaning::linker_option && argument.value.starts_with("-rpath=")) {
      append(directories, split(llvm::StringRef(argument.value).split('=').second, ":"));
    } else if (argument.meaning() == Meaning::input &&
               file_name(argument.value).starts_with("lib")) {
      directories.emplace_back(parent_path(argument.value));
    }
  }
  directories.push_back(m_directory);
  append(directories, listed_in("LIBRARY_PATH LD_LIBRARY_PATH CRAY_LD_LIBRARY_PATH"));
  for (const std::string& prefix : prefixes()) {
    if (prefix != "/" && prefix != "/usr") {
      append(directories, Words{prefix + "/lib64", prefix + "/lib"});
    }
  }
  append(directories, split(k_system_libraries, " "));
  return existing(directories);
}

Words SearchPaths::include_directories() const {
  Words directories = option_values(Meaning::include_directory);
  directories.push_back(m_directory);
  append(directories, listed_in("CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH INCLUDE FPATH"));
  for (const std::string& prefix : prefixes()) {
    append(directories, Words{prefix + "/include", prefix + "/mod"});
  }
  // Open MPI keeps its Fortran modules beside its libraries.
  append(directories, listed_in("LD_LIBRARY_PATH"));
  append(directories, Words{"/usr/local/include", "/usr/include"});
  return existing(directories);
}

Words SearchPaths::linked_files() const {
  DiskFacts facts;
  Words files;
  for (const std::string& path : find_inputs(m_link, m_directory, facts)) {
    files.push_back(absolute_path(m_directory, path));
  }
  return files;
}

Words SearchPaths::options_to_link(const std::string& library) const {
  const std::string directory(parent_path(library));
  llvm::StringRef name = file_name(library);
  if (!name.consume_front("lib") || !(name.consume_back(".so") || name.consume_back(".a"))) {
    return {library};
  }
  const auto is_its_directory = [&](const std::string& searched) {
    return real_path(join_path(m_directory, searched)) == real_path(directory);
  };
  if (std::ranges::any_of(m_link.directories, is_its_directory)) {
    return {"-l" + name.str()};
  }
  return {"-L" + directory, "-l" + name.str()};
}

bool was_made_here(const Diagnosis& diagnosis, const Words& directories) {
  Words starts = directories;
  for (const std::string& directory : directories) {
    for (const std::string& name : list_directory(directory)) {
      if (is_regular_file(formatted("{}/{}/CMakeCache.txt", directory, name))) {
        starts.push_back(join_path(directory, name));
      }
    }
  }
  if (!diagnosis.directory.empty()) {
    starts.push_back(diagnosis.directory);
  }
  Words names = split(join(diagnosis.output, " ") + " " + diagnosis.place, " :(),[]'\"`");
  append(names, std::span(diagnosis.command).subspan(diagnosis.command.empty() ? 0 : 1));
  names.resize(std::min(names.size(), k_max_named_files));
  return std::ranges::any_of(names, [&](const std::string& name) {
    return (looks_like_input(name) || contains(name, "/")) &&
           std::ranges::any_of(starts, [&](const std::string& start) {
             const std::string path = absolute_path(start, name);
             return is_regular_file(path) && !any_glob_matches(k_system_files, path);
           });
  });
}

void search_machine(Diagnosis& diagnosis, const Surroundings& surroundings) {
  if (diagnosis.look == Look::none) {
    return;
  }
  const SearchPaths paths(diagnosis, surroundings.recorded);
  Words programs = named_programs(diagnosis, surroundings);
  switch (std::exchange(diagnosis.look, Look::none)) {
  case Look::symbol:
    search_for_symbol(diagnosis, paths);
    break;
  case Look::header:
    search_for_header(diagnosis, paths);
    break;
  case Look::module:
    search_for_module(diagnosis, paths);
    break;
  case Look::library:
    search_for_library(diagnosis, paths);
    break;
  case Look::loader:
    search_as_loader(diagnosis, paths, programs);
    break;
  case Look::gpu:
    if (programs.empty()) {
      programs = programs_in(surroundings.directories, paths);
    }
    search_for_device_code(diagnosis, programs, surroundings.gpu);
    break;
  case Look::none:
    break;
  }
  if (paths.is_out_of_time()) {
    diagnosis.checked.push_back(
        formatted("The search stopped after {} seconds, and is not complete.", k_search_seconds));
  }
}

std::string rule_that_adds(const Words& options, std::string_view step, std::string_view file) {
  const std::string_view name = file_name(file);
  const Condition at_that_step = {find_condition_key("step"), {std::string(step)}};
  return rule_text({.id = formatted("find-{}", name.substr(0, name.find('.'))),
                    .why = formatted("The {} needs {}.", step, name),
                    .guard = {.when = {{at_that_step}}},
                    .options = {.add = options}});
}

} // namespace flagman
