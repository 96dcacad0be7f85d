#include "inspecting/workbench/program_copy.hpp"

#include "planning/toolchain/elf.hpp"
#include "planning/toolchain/elf_edit.hpp"
#include "planning/toolchain/loader.hpp"
#include "state/outdating.hpp"
#include "support/file_copy.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/STLExtras.h>

namespace flagman {
namespace {

// No program looks for these, and a build may have thousands.
constexpr std::string_view k_unmirrored = ".flagman *.o *.lo *.d *.smod *.c *.cc *.cpp *.[fF]90";

// libtool puts a script in the program's place.
std::string behind_libtool(const std::string& path) {
  const std::string hidden = formatted("{}/.libs/{}", parent_path(path), file_name(path));
  return !is_elf(path) && is_elf(hidden) && libtool_target_of(hidden) == path ? hidden : path;
}

} // namespace

Result<ProgramCopier> ProgramCopier::find(const std::string& program, const std::string& root,
                                          const Words& products) {
  ProgramCopier copier;
  const std::string named = absolute_path(TRY(working_directory()), program);
  copier.m_program =
      behind_libtool(join_path(real_path(std::string(parent_path(named))), file_name(named)));
  const std::string file = real_path(copier.m_program);
  if (!is_elf(file)) {
    return fail("--program names {}, which is {}", program,
                is_regular_file(file) ? "not a compiled program" : "no file");
  }
  if (llvm::none_of(products, [&](const std::string& made) { return real_path(made) == file; })) {
    return fail("--program names {}, which the rebuild does not make", program);
  }

  std::set<std::string> needed;
  for (const std::string& product : products) {
    const ElfFile elf = optional_of(ElfFile::read(product)).value_or(ElfFile{});
    for (const std::string& name : elf.needed) {
      needed.emplace(file_name(name));
    }
    if (elf.machine != 0 && (!elf.soname.empty() || contains(file_name(product), ".so"))) {
      const std::string name(file_name(elf.soname.empty() ? product : elf.soname));
      copier.m_libraries.emplace(name, real_path(product));
    }
  }
  Variables loaded;
  for (const LoadedLibrary& library : TRY(libraries_loaded_by(file))) {
    loaded.emplace(library.name, real_path(library.path));
  }
  TRY_STATUS(copier.add_with_libraries(file, loaded));
  copier.m_is_whole_build = llvm::all_of(products, [&](const std::string& product) {
    return copier.copies(product) || !is_elf(product) ||
           digest_of_file(product) == digest_of_file(file);
  });
  // A library that nothing links with is a plugin, or is loaded through another's library.
  for (const auto& [name, path] : copier.m_libraries) {
    if (!needed.contains(name) || value_in(loaded, name) == path) {
      TRY_STATUS(copier.add_with_libraries(path, loaded));
    }
  }

  Words paths = {copier.m_program};
  append(paths, llvm::make_first_range(copier.m_files));
  copier.m_top = root;
  for (const std::string& path : paths) {
    while (!copier.m_top.empty() && !lies_in(copier.m_top, path)) {
      copier.m_top = std::string(parent_path(copier.m_top));
    }
  }
  for (std::string_view path : paths) {
    while (path.size() > std::max<size_t>(copier.m_top.size(), 1)) {
      path = parent_path(path);
      copier.m_directories.emplace(path);
    }
  }
  return copier;
}

Status ProgramCopier::add_with_libraries(const std::string& path, const Variables& loaded) {
  if (!m_files.try_emplace(path).second) {
    return success();
  }
  for (const std::string& name : TRY(ElfFile::read(path)).needed) {
    if (const std::string library = TRY(library_for(name, loaded)); !library.empty()) {
      m_files[path][name] = library;
      TRY_STATUS(add_with_libraries(library, loaded));
    }
  }
  return success();
}

// The build's library counts even where the loader would take an installed one, or find none. The
// test may set LD_LIBRARY_PATH. Empty for a name that is not the build's.
Result<std::string> ProgramCopier::library_for(const std::string& name,
                                               const Variables& loaded) const {
  std::set<std::string> namesakes;
  for (const auto& entry :
       llvm::make_range(m_libraries.equal_range(std::string(file_name(name))))) {
    namesakes.insert(entry.second);
  }
  const std::string found(value_in(loaded, file_name(name)).value_or(""));
  if (llvm::is_contained(llvm::make_second_range(m_libraries), found)) {
    return found;
  }
  std::set<std::string> contents;
  for (const std::string& path : namesakes) {
    contents.insert(digest_of_file(path));
  }
  if (contents.size() > 1) {
    return fail(
        "the build makes both {} and {}; set LD_LIBRARY_PATH to say which the program loads",
        *namesakes.begin(), *namesakes.rbegin());
  }
  return namesakes.empty() ? "" : *namesakes.begin();
}

std::string ProgramCopier::mirrored(std::string_view path, const std::string& mirror) const {
  return absolute_path(mirror, "./" + std::string(path.substr(m_top.size())));
}

// For dlopen, and for the libraries that are not the build's.
std::string ProgramCopier::run_path_for(const std::string& file, std::string_view run_path,
                                        const std::string& mirror) const {
  Words directories;
  for (std::string directory : split(run_path, ":")) {
    for (const std::string_view origin : {"${ORIGIN}", "$ORIGIN"}) {
      directory = replace_all(directory, origin, parent_path(file));
    }
    if (const std::string real = real_path(directory); m_directories.contains(real)) {
      directories.push_back(mirrored(real, mirror));
    }
    directories.push_back(directory);
  }
  return join(directories, ":");
}

Status ProgramCopier::link_the_rest(const std::string& directory, const std::string& mirror) const {
  const std::string listed_directory = directory.empty() ? "/" : directory;
  for (const std::string& name : list_directory(listed_directory)) {
    const std::string path = join_path(listed_directory, name);
    if (m_files.contains(path) || m_directories.contains(path) ||
        any_glob_matches(k_unmirrored, name)) {
      continue;
    }
    const std::string real = real_path(path);
    const bool is_mirrored = m_files.contains(real) || m_directories.contains(real);
    TRY_STATUS(replace_link(mirrored(path, mirror), is_mirrored ? mirrored(real, mirror) : path));
  }
  return success();
}

Status ProgramCopier::copy_to(const std::string& mirror) const {
  remove_tree(mirror);
  for (const std::string& directory : m_directories) {
    TRY_STATUS(create_directories(mirrored(directory, mirror)));
    TRY_STATUS(link_the_rest(directory, mirror));
  }
  for (const auto& [file, libraries] : m_files) {
    const ElfFile elf = TRY(ElfFile::read(file));
    Variables copies;
    for (const auto& [name, library] : libraries) {
      copies[name] = mirrored(library, mirror);
    }
    const std::string copy = mirrored(file, mirror);
    TRY_STATUS(copy_file(file, copy));
    const std::string& run_path = elf.runpath.empty() ? elf.rpath : elf.runpath;
    TRY_STATUS(redirect_libraries(copy, copies, run_path_for(file, run_path, mirror)));
  }
  for (const LoadedLibrary& library : TRY(libraries_loaded_by(program_in(mirror)))) {
    if (llvm::is_contained(llvm::make_second_range(m_libraries), real_path(library.path))) {
      return fail(
          "a trial's copy of {} would load {} from the build itself, for {}; search without "
          "--program",
          m_program, library.path, library.needed_by);
    }
  }
  return success();
}

} // namespace flagman
