#include "toolchain/cmake.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <array>
#include <cstring>

namespace flagman {
namespace {

// CMake's compiler ids, and the families that they are.
constexpr auto k_families_by_id = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"GNU", "gcc"},
    {"Clang", "clang"},
    {"NVIDIA", "nvcc"},
    {"NVHPC PGI", "nvhpc"},
    {"Intel IntelLLVM", "intel"},
    {"Cray CrayClang", "cray"},
    {"Flang LLVMFlang", "flang"},
});

} // namespace

std::string cmake_cache_value(std::string_view cache, std::string_view name) {
  const std::string key = formatted("\n{}{}", name, contains(name, ":") ? '=' : ':');
  const void* found =
      cache.empty() ? nullptr : memmem(cache.data(), cache.size(), key.data(), key.size());
  if (found != nullptr) {
    cache.remove_prefix(static_cast<size_t>(static_cast<const char*>(found) - cache.data()) + 1);
  } else if (!without_bom(cache).starts_with(key.substr(1))) {
    return "";
  }
  return llvm::StringRef(first_line(cache)).split('=').second.rtrim('\r').str();
}

std::string_view cmake_target_in(std::string_view path) {
  llvm::StringRef folder = llvm::StringRef(path).rsplit("CMakeFiles/").second.split('/').first;
  return folder.consume_back(".dir") ? folder : "";
}

bool is_true_to_cmake(std::string_view value) {
  return !value.empty() && !listed("0 off no false n ignore", lower(trim(value))) &&
         !value.ends_with("NOTFOUND");
}

std::map<std::string, Compiler, std::less<>> cmake_compilers(const std::string& root) {
  std::map<std::string, Compiler, std::less<>> compilers;
  for (const std::string& release : list_directory(join_path(root, "CMakeFiles"))) {
    for (const std::string& language :
         split(llvm::isDigit(release.front()) ? "C CXX CUDA HIP Fortran" : "", " ")) {
      const std::string text =
          optional_of(read_file(formatted("{}/CMakeFiles/{}/CMake{}Compiler.cmake", root, release,
                                          language),
                                k_mebibyte))
              .value_or("");
      const auto setting = [&](std::string_view suffix) {
        const std::string start = formatted("set(CMAKE_{}_COMPILER{} \"", language, suffix);
        return llvm::StringRef(text).split(start).second.split('"').first.str();
      };
      for (const auto& [ids, family] : k_families_by_id) {
        if (listed(ids, setting("_ID"))) {
          compilers[setting("")] = {std::string(family), setting("_VERSION")};
        }
      }
    }
  }
  return compilers;
}

} // namespace flagman
