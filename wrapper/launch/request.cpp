#include "launch/request.hpp"

#include "support/paths.hpp"

#include <algorithm>

namespace flagman {

bool is_cmake_scratch(std::string_view path) {
  const size_t start = path.find("/CMakeFiles/");
  if (start == std::string_view::npos) {
    return false;
  }
  const std::string_view rest = path.substr(start);
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"/CMakeFiles/CMakeTmp", "/CMakeFiles/CMakeScratch/",
                                              "/CompilerId", "/CMakeFiles/FortranCInterface",
                                              "/CMakeFiles/_CMakeLTOTest"},
      [&](std::string_view mark) { return contains(rest, mark); });
}

bool is_configure_check(std::string_view directory, const Command& command, const Shape& shape) {
  const auto is_probe = [](std::string_view path) {
    const std::string_view name = file_name(path);
    return name == "conftest" || name.starts_with("conftest.") ||
           name.starts_with("libconftest.") || name.starts_with("cmTC_") ||
           contains(path, "meson-private/") || contains(path, "/cmTC_") ||
           path.ends_with("compile_tests/compiles_cuda.cu");
  };
  // nvcc tries its host compiler out before it sets the variables that give it away.
  const bool is_nvccs_probe = shape.only_preprocesses() &&
                              file_name(command.value_of(Meaning::input)).starts_with("tmpxft_");
  return is_nvccs_probe || is_cmake_scratch(directory) || contains(directory, "/meson-private") ||
         is_probe(shape.output) || is_probe(command.value_of(Meaning::input)) ||
         std::ranges::any_of(shape.sources, is_probe, &Source::path);
}

} // namespace flagman
