// Where a header, a Fortran module or a library is that a command did not find.
#include "inspecting/diagnose/namesakes.hpp"
#include "inspecting/diagnose/search.hpp"
#include "inspecting/diagnose/spack_cures.hpp"
#include "planning/toolchain/elf.hpp"
#include "planning/toolchain/loader.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Distributions put headers as deep as include/hdf5/serial.
constexpr int k_include_depth = 2;

std::string capture(const Diagnosis& diagnosis, std::string_view name) {
  return std::string(value_in(diagnosis.captures, name).value_or(""));
}

// The directories that hold `name`, among `directories` and down to `depth` below them.
Words directories_with(const std::string& name, Words directories, int depth,
                       const SearchPaths& paths) {
  Words found;
  for (int level = 0; level <= depth && found.empty(); ++level) {
    Words deeper;
    for (const std::string& directory : directories) {
      if (found.size() == k_max_finds || paths.is_out_of_time()) {
        return found;
      }
      if (is_regular_file(join_path(directory, name)) && !has(found, directory) &&
          !is_namesake(name, directory, level)) {
        found.push_back(directory);
      }
      for (const std::string& entry : level < depth ? list_directory(directory) : Words()) {
        // Taking a name with a dot for a file's saves a call for each header.
        if (!contains(entry, ".")) {
          deeper.push_back(join_path(directory, entry));
        }
      }
    }
    directories = std::move(deeper);
  }
  return found;
}

// Under Spack, a file that happens to be on the machine is no cure for a missing dependency.
bool takes_options(const Diagnosis& diagnosis, const SearchPaths& paths) {
  return paths.has_command() && !diagnosis.captures.contains(k_spack_package);
}

void report_nothing(Diagnosis& diagnosis, std::string_view name) {
  diagnosis.checked.push_back(formatted(
      "There is no {} in the directories of the command, the loaded modules or the system.", name));
}

void search_include_path(const std::string& name, Diagnosis& diagnosis, const SearchPaths& paths) {
  const Words found = directories_with(name, paths.include_directories(), k_include_depth, paths);
  for (const std::string& directory : found) {
    diagnosis.finds.push_back({join_path(directory, name), {"-I" + directory}});
    diagnosis.checked.push_back(formatted("{} is there, which {} would reach.",
                                          join_path(directory, name),
                                          shell_quote("-I" + directory)));
  }
  if (found.empty()) {
    report_nothing(diagnosis, name);
    return;
  }
  // MPI and the C++ library need more than their directory, as the failure's own fix says.
  const bool needs_more = name.starts_with("mpi") || extension(name).empty();
  if (takes_options(diagnosis, paths) && !needs_more) {
    const std::string option = "-I" + found.front();
    diagnosis.advice.fix = formatted("Add {} to the compile.", shell_quote(option));
    diagnosis.advice.rule = rule_that_adds({option}, "compile", name);
  }
}

// The files in the library directories whose names start with `start`.
Words libraries_starting(const std::string& start, const SearchPaths& paths) {
  Words found;
  for (const std::string& directory : paths.library_directories()) {
    for (const std::string& name : paths.is_out_of_time() ? Words() : list_directory(directory)) {
      if (name.starts_with(start) && is_regular_file(join_path(directory, name))) {
        found.push_back(join_path(directory, name));
      }
    }
  }
  return found;
}

// "GLIBCXX_3.4.28", of a library that is asked for GLIBCXX_3.4.30.
std::string newest_like(std::string_view version, const std::string& library) {
  const std::string_view series = version.substr(0, version.rfind('_') + 1);
  std::string newest;
  for (const std::string& defined : versions_defined_by(library)) {
    if (defined.starts_with(series) && llvm::StringRef(defined).compare_numeric(newest) > 0) {
      newest = defined;
    }
  }
  return newest;
}

void report_loaders_choice(Diagnosis& diagnosis, const std::string& program, std::string_view name,
                           std::string_view version) {
  for (const LoadedLibrary& library :
       optional_of(libraries_loaded_by(program)).value_or(std::vector<LoadedLibrary>())) {
    if (library.name != name) {
      continue;
    }
    if (library.path.empty()) {
      diagnosis.checked.push_back(
          formatted("{} needs it, and the loader finds none.", library.needed_by));
      continue;
    }
    const std::string newest = version.empty() ? "" : newest_like(version, library.path);
    diagnosis.checked.push_back(formatted("For {}, the loader now picks {}{}.", program,
                                          library.path,
                                          newest.empty() ? "" : ", which goes up to " + newest));
  }
}

} // namespace

void search_for_header(Diagnosis& diagnosis, const SearchPaths& paths) {
  if (const std::string header = capture(diagnosis, "header"); !header.empty()) {
    search_include_path(header, diagnosis, paths);
  }
}

void search_for_module(Diagnosis& diagnosis, const SearchPaths& paths) {
  std::string name = lower(file_name(capture(diagnosis, "module")));
  if (name.empty()) {
    return;
  }
  if (extension(name).empty()) {
    name += ".mod";
  }
  if (diagnosis.advice.id == "module-missing") {
    search_include_path(name, diagnosis, paths);
    return;
  }
  for (const std::string& directory :
       directories_with(name, paths.include_directories(), 0, paths)) {
    diagnosis.checked.push_back(formatted("One copy is {}.", join_path(directory, name)));
  }
}

void search_for_library(Diagnosis& diagnosis, const SearchPaths& paths) {
  const std::string library = capture(diagnosis, "library");
  if (library.empty() || diagnosis.captures.contains("skipped")) {
    return;
  }
  Words usable;
  std::string versioned;
  for (const std::string& path : libraries_starting(formatted("lib{}.", library), paths)) {
    const std::string_view ending = file_name(path).substr(library.size() + 3);
    if (ending == ".so" || ending == ".a") {
      usable.push_back(path);
    } else if (ending.starts_with(".so.") && versioned.empty()) {
      versioned = path;
    }
  }
  for (const std::string& path : std::span(usable).first(std::min(usable.size(), k_max_finds))) {
    const Words options = {formatted("-L{}", parent_path(path))};
    if (std::ranges::count(diagnosis.finds, options, &Find::options) == 0) {
      diagnosis.finds.push_back({path, options});
    }
    diagnosis.checked.push_back(formatted("{} is there, which {} would reach.", path,
                                          shell_quote(formatted("-L{}", parent_path(path)))));
  }
  if (!usable.empty() && takes_options(diagnosis, paths)) {
    const std::string option = formatted("-L{}", parent_path(usable.front()));
    diagnosis.advice.fix = formatted("Add {} to the link.", shell_quote(option));
    diagnosis.advice.rule = rule_that_adds({option}, "link", usable.front());
  } else if (usable.empty() && !versioned.empty()) {
    diagnosis.checked.push_back(formatted(
        "Only {} is there, without the lib{}.so of its development package. -l:{} would take it.",
        versioned, library, file_name(versioned)));
  } else if (usable.empty()) {
    report_nothing(diagnosis, "lib" + library);
  }
}

void search_as_loader(Diagnosis& diagnosis, const SearchPaths& paths, const Words& programs) {
  const std::string version = capture(diagnosis, "version");
  std::string name(file_name(capture(diagnosis, "library")));
  // The message may name only the version.
  if (name.empty() && any_glob_matches("GLIBCXX* CXXABI*", version)) {
    name = "libstdc++.so.6";
  } else if (name.empty() && version.starts_with("GFORTRAN")) {
    name = "libgfortran.so.5";
  }
  if (name.empty() || version.starts_with("GLIBC_")) {
    return;
  }
  for (const std::string& program : programs) {
    report_loaders_choice(diagnosis, program, name, version);
  }
  Words serving;
  for (const std::string& path : libraries_starting(name, paths)) {
    if (file_name(path) == name && serving.size() < k_max_finds &&
        (version.empty() || has(versions_defined_by(path), version))) {
      serving.push_back(path);
      diagnosis.checked.push_back(formatted("{} would serve.", path));
    }
  }
  if (serving.empty()) {
    report_nothing(diagnosis, version.empty() ? name : formatted("{} with {}", name, version));
  } else if (!programs.empty() && !diagnosis.captures.contains(k_spack_package)) {
    const std::string directory = shell_quote(parent_path(serving.front()));
    diagnosis.advice.fix = formatted(
        "Put {0} in front on LD_LIBRARY_PATH, or link the program with -Wl,-rpath,{0}.", directory);
  }
}

} // namespace flagman
