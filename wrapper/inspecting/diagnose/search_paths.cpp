#include "inspecting/diagnose/search_paths.hpp"

#include "planning/toolchain/disk_facts.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <set>

namespace flagman {
namespace {

constexpr std::string_view k_system_libraries =
    "/usr/local/lib64 /usr/local/lib /usr/lib64 /usr/lib/x86_64-linux-gnu "
    "/usr/lib/aarch64-linux-gnu /usr/lib/powerpc64le-linux-gnu /lib64 /usr/lib";

// Module files name their prefixes so: NETCDF_DIR, CUDA_HOME, EasyBuild's EBROOTHDF5.
bool names_a_prefix(std::string_view name) {
  const std::string_view last_word = llvm::StringRef(name).rsplit('_').second;
  return name.starts_with("EBROOT") || name.ends_with("ROOT") || name == "CMAKE_PREFIX_PATH" ||
         name == "ROCM_PATH" || name == "CUDA_PATH" || listed("DIR HOME PREFIX BASE", last_word);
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
  const std::string environment = read_file_or_empty("/proc/self/environ");
  for (const std::string& entry : split(environment, std::string_view("\0", 1))) {
    const auto [name, value] = llvm::StringRef(entry).split('=');
    m_variables.emplace(name, value);
  }
  DiskFacts facts;
  facts.assume({{"LIBRARY_PATH", join(listed_in("LIBRARY_PATH"), ":")}}, {});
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

bool SearchPaths::is_on_link_path(const std::string& directory) const {
  return std::ranges::any_of(m_link.directories, [&](const std::string& searched) {
    return real_path(join_path(m_directory, searched)) == real_path(directory);
  });
}

Words SearchPaths::options_to_link(const std::string& library) const {
  const std::string directory(parent_path(library));
  llvm::StringRef name = file_name(library);
  if (!name.consume_front("lib") || !(name.consume_back(".so") || name.consume_back(".a"))) {
    return {library};
  }
  if (is_on_link_path(directory)) {
    return {"-l" + name.str()};
  }
  return {"-L" + directory, "-l" + name.str()};
}

} // namespace flagman
