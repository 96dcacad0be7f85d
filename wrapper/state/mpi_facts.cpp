#include "state/mpi_facts.hpp"

#include "planning/command/launcher_prefix.hpp"
#include "planning/command/quoting.hpp"
#include "planning/toolchain/mpi.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// It takes the place of the options that Open MPI's wrappers have for the preprocessor.
constexpr std::string_view k_own_options_variable = "OMPI_CPPFLAGS";

bool is_mpi_wrapper(std::string_view program) {
  const Driver* driver = find_driver(program);
  return driver != nullptr && driver->is_mpi_wrapper();
}

bool is_nvcc(std::string_view program) {
  const Driver* driver = find_driver(program);
  return driver != nullptr && drives_nvcc(driver->dialect);
}

// The value on the first line NAME=VALUE, in MPICH's script or in a data file of Open MPI's.
std::string setting_in(std::string_view text, std::string_view name) {
  const std::string start = formatted("\n{}=", name);
  const size_t at = text.find(start);
  if (at == std::string_view::npos) {
    return "";
  }
  return llvm::StringRef(first_line(text.substr(at + start.size()))).trim(" \"").str();
}

// Empty for a wrapper with no mpi.h around it.
Words options_in_files(const std::string& wrapper) {
  const std::string path = real_path(wrapper);
  const std::string root(parent_path(parent_path(path)));
  const bool is_open_mpi = file_name(path) == "opal_wrapper";
  const std::string text = read_file_or_empty(
      is_open_mpi ? formatted("{}/share/openmpi/{}-wrapper-data.txt", root, file_name(wrapper))
                  : path,
      k_mebibyte);
  Words places = {replace_all(setting_in(text, "includedir"), "${prefix}", root)};
  if (is_open_mpi) {
    // Its library alone knows the directory, which Debian moves to lib/TRIPLE/openmpi.
    for (const std::string& triple : list_directory(root + "/lib")) {
      places.push_back(formatted("{}/lib/{}/openmpi/include", root, triple));
    }
  }
  places.push_back(root + "/include");
  const auto headers = std::ranges::find_if(places, [](const std::string& place) {
    return place.starts_with('/') && is_regular_file(place + "/mpi.h");
  });
  if (headers == places.end()) {
    return {};
  }
  Words options = {"-I" + *headers};
  for (const std::string_view name : {"preprocessor_flags", "final_cppflags"}) {
    for (const std::string& word : split_shell_words(setting_in(text, name))) {
      options.push_back(replace_all(word, "${includedir}", *headers));
    }
  }
  return options;
}

Words preprocessor_options_in(const Words& options) {
  Words words = {""};
  append(words, options);
  const Command command = Command::parse(words, Dialect::gcc);
  Words kept;
  for (const Argument& argument : command.arguments) {
    if (argument.is_macro() || argument.meaning() == Meaning::include_directory) {
      append(kept, spell(argument, Dialect::gcc));
    }
  }
  return kept;
}

// Where the build's shell may have found a wrapper. A record has its PATH only if the build set
// that itself, but an MPI's module often leaves its directories in other variables.
Words recorded_directories(const Record& record) {
  Words directories = split(value_in(record.freshness.given, "PATH").value_or(""), ":");
  for (const std::string_view name : {"CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH"}) {
    for (const std::string& place : split(value_in(record.environment, name).value_or(""), ":")) {
      if (!mpi_in_path(place).empty()) {
        directories.push_back(absolute_path(place, "../bin"));
      }
    }
  }
  return directories;
}

} // namespace

// Empty if there is none, or only one of another MPI, whose mpi.h would mislead.
std::string MpiFacts::find_wrapper(const std::string& program, const Record& record) {
  const std::string& mpi = record.toolchain.mpi;
  Words paths;
  if (contains(program, "/")) {
    paths = {join_path(record.directory, program)};
  } else {
    for (const std::string& directory : recorded_directories(record)) {
      paths.push_back(join_path(directory, program));
    }
    paths.push_back(program);
  }
  for (const std::string& candidate : paths) {
    const std::string& path = locate(candidate);
    if (path.empty() || is_own_executable(path)) {
      continue;
    }
    const auto [its_mpi, is_new] = m_mpis.try_emplace(path);
    if (is_new) {
      its_mpi->second = mpi_of_wrapper(path, *this);
    }
    if (mpi.empty() || its_mpi->second == mpi) {
      return path;
    }
  }
  return "";
}

Words MpiFacts::options_of(const std::string& program, const Record& record) {
  const std::optional<std::string_view> own = value_in(record.environment, k_own_options_variable);
  if (own && record.toolchain.mpi == "openmpi") {
    return preprocessor_options_in(split_shell_words(*own));
  }
  const std::string path = find_wrapper(program, record);
  const auto [entry, is_new] = m_options.try_emplace(path);
  Words& options = entry->second;
  if (is_new && !path.empty()) {
    const std::string name(file_name(path));
    if (locate(name) == path && !find_variable(k_own_options_variable)) {
      options = preprocessor_options_in(configured_options(name));
    }
    if (options.empty()) {
      options = preprocessor_options_in(options_in_files(path));
    }
  }
  if (options.empty()) {
    m_lost.insert(program);
  }
  return options;
}

Words MpiFacts::unwrapped(const Words& words, const Record& record) {
  const std::string& program = words.front();
  if (is_nvcc(program)) {
    const Command command = Command::parse(words, find_driver(program)->dialect);
    std::string host(command.value_of(Meaning::host_compiler));
    if (host.empty()) {
      host = value_in(record.environment, "NVCC_CCBIN").value_or("");
    }
    Words result = words;
    if (is_mpi_wrapper(host)) {
      append(result, options_of(host, record));
    }
    return result;
  }
  if (!is_mpi_wrapper(program)) {
    return words;
  }
  Facts recorded;
  recorded.recall(record.environment, record.toolchain);
  std::string behind = recorded.underlying(program).program;
  Words result;
  for (const std::string& word : words) {
    // Clang knows no -cxx=g++.
    if (const Words chosen = compiler_chosen_by(word, find_driver(program)); !chosen.empty()) {
      behind = chosen.front();
    } else {
      result.push_back(word);
    }
  }
  if (record.toolchain.compiler.family == Family::nvcc) {
    // An MPI that was built with nvcc_wrapper starts it without being told to.
    result.front() = is_nvcc(behind) ? behind : "nvcc_wrapper";
  }
  append(result, options_of(program, record));
  return result;
}

} // namespace flagman
