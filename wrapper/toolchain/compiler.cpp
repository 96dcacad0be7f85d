#include "toolchain/compiler.hpp"

#include "command/drivers.hpp"
#include "support/paths.hpp"
#include "support/version.hpp"

#include <llvm/ADT/StringExtras.h>

#include <array>

namespace flagman {
namespace {

struct Banner {
  std::string_view mark;
  std::string_view family;
  std::string_view before_version; // the version is the first one after this
};

// The first that fits wins: hipcc, Cray and Intel all go on to print Clang's banner.
constexpr auto k_banners = std::to_array<Banner>({
    {"Cuda compiler", "nvcc", ", V"},
    {"HIP version", "hipcc", "HIP version"},
    {"Cray clang", "cray", "Cray clang"},
    {"Cray Fortran", "cray", "Version"},
    {"Cray C", "cray", "Version"},
    {"Intel(R)", "intel", "Intel(R)"},
    {"Intel Corporation", "intel", ")"},
    {"NVIDIA Compilers and Tools", "nvhpc", ""},
    {"PGI Compilers and Tools", "nvhpc", ""},
    {"flang", "flang", "version"},
    {"clang version", "clang", "clang version"},
    {"Free Software Foundation", "gcc", ") "},
    {"GNU Fortran", "gcc", ") "},
    {"(GCC)", "gcc", ") "},
});

} // namespace

Compiler compiler_from_banner(std::string_view banner) {
  for (const Banner& known : k_banners) {
    if (contains(banner, known.mark)) {
      const size_t start = banner.find(known.before_version);
      return {std::string(known.family),
              find_version(banner.substr(start < banner.size() ? start : 0))};
    }
  }
  return {};
}

Compiler compiler_from_name(std::string_view program) {
  const Driver* driver = find_driver(program);
  if (driver == nullptr || driver->family.empty()) {
    return {};
  }
  const llvm::StringRef suffix = llvm::StringRef(file_name(program)).rsplit('-').second;
  const bool numbered = !suffix.empty() && llvm::isDigit(suffix.front());
  return {std::string(driver->family),
          numbered ? suffix.str()
                   : version_in_path(program, driver->family == "nvcc" ? "cuda" : driver->family)};
}

std::string version_in_path(std::string_view path, std::string_view product) {
  for (size_t at = path.find(product); at != std::string_view::npos;
       at = path.find(product, at + 1)) {
    llvm::StringRef rest = path.substr(at + product.size());
    rest.consume_front("toolkit");
    const bool starts_name = at == 0 || !llvm::isAlnum(path[at - 1]);
    if (starts_name && (rest.consume_front("-") || rest.consume_front("/"))) {
      const llvm::StringRef version =
          rest.take_while([](char c) { return llvm::isDigit(c) || c == '.'; });
      if (!version.empty() && llvm::isDigit(version.front())) {
        return version.rtrim('.').str();
      }
    }
  }
  return "";
}

} // namespace flagman
