#include "inspecting/audit/mpi_libraries.hpp"

#include "planning/toolchain/elf.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr std::string_view k_open_mpi_libraries =
    "libmpi.so.[2-9]0 libmpi.so.[2-9]0.* libmpi_mpifh*.so.* libmpi_usempi*.so.* libmpi_ibm.so.*";
constexpr std::string_view k_mpich_libraries =
    "libmpich.so.* libmpichfort.so.* libmpifort*.so.12 libmpi_cray.so.12 libmpi_gnu*.so.12 "
    "libmpi_intel.so.12 libmpi_nvidia.so.12 libmpi_amd.so.12 libmpi_aocc.so.12";
// These translate one interface into the other.
constexpr std::string_view k_translators = "*wi4mpi* *mpixlate* *libmpiwrapper*";

MpiAbi abi_of_library(const LoadedLibrary& library) {
  if (any_glob_matches(k_open_mpi_libraries, library.name)) {
    return MpiAbi::open_mpi;
  }
  if (any_glob_matches(k_mpich_libraries, library.name)) {
    return MpiAbi::mpich;
  }
  // Open MPI 1.10 had this name too.
  const std::optional<ElfFile> file =
      library.name == "libmpi.so.12" ? optional_of(ElfFile::read(library.path)) : std::nullopt;
  if (!file) {
    return MpiAbi::unknown;
  }
  return contains(join(file->needed, " "), "libopen-pal") ? MpiAbi::open_mpi : MpiAbi::mpich;
}

} // namespace

std::string_view text_of(MpiAbi abi) {
  return abi == MpiAbi::open_mpi ? "Open MPI" : "the MPICH family";
}

std::optional<std::vector<MpiPart>> parts_among(const std::vector<LoadedLibrary>& libraries) {
  std::set<std::string> mpis;
  std::map<std::pair<std::string, MpiAbi>, MpiPart> parts;
  for (const LoadedLibrary& library : libraries) {
    if (any_glob_matches(k_translators, library.name + library.path)) {
      return std::nullopt;
    }
    const MpiAbi abi = abi_of_library(library);
    if (abi == MpiAbi::unknown) {
      continue;
    }
    mpis.insert(library.path);
    if (!mpis.contains(library.needed_by)) {
      const std::string evidence = formatted("it needs {}, of {}", library.name, text_of(abi));
      parts.try_emplace({library.needed_by, abi}, MpiPart{abi, {library.needed_by, 0, evidence}});
    }
  }
  const auto values = llvm::make_second_range(parts);
  return std::vector<MpiPart>(values.begin(), values.end());
}

std::vector<LoadedLibrary> libraries_of(const std::string& program, const Words& inputs) {
  std::map<std::string, std::string> linked; // by soname
  for (const std::string& input : inputs) {
    if (const auto file =
            contains(input, ".so") ? optional_of(ElfFile::read(input)) : std::nullopt) {
      linked.emplace(file->soname.empty() ? file_name(input) : file->soname, input);
    }
  }
  for (const LoadedLibrary& library :
       optional_of(libraries_loaded_by(program)).value_or(std::vector<LoadedLibrary>())) {
    linked.emplace(library.name, library.path);
  }
  std::vector<LoadedLibrary> libraries;
  Words files = {program};
  for (size_t i = 0; i < files.size(); ++i) {
    for (const std::string& name :
         optional_of(ElfFile::read(files[i])).value_or(ElfFile{}).needed) {
      const std::string& path = linked[std::string(file_name(name))];
      libraries.push_back({std::string(file_name(name)), path, files[i]});
      if (!path.empty() && !has(files, path)) {
        files.push_back(path);
      }
    }
  }
  return libraries;
}

MpiPart part_of_link(const Command& command, const Words& inputs, MpiAbi wrapper, Location where) {
  for (const std::string& input : inputs) {
    if (file_name(input).starts_with("libmpi")) {
      const std::string soname = optional_of(ElfFile::read(input)).value_or(ElfFile{}).soname;
      const MpiAbi abi = abi_of_library({soname, input});
      where.evidence = formatted("it is linked with {}, of {}", input, text_of(abi));
      return {abi, std::move(where)};
    }
  }
  // The linker finds this one in a directory of its own.
  const bool names_another = std::ranges::any_of(command.arguments, [](const Argument& argument) {
    return argument.meaning() == Meaning::library && argument.value.starts_with("mpi");
  });
  where.evidence =
      formatted("it is linked by {}, of {}", file_name(command.program), text_of(wrapper));
  return {names_another ? MpiAbi::unknown : wrapper, std::move(where)};
}

} // namespace flagman
