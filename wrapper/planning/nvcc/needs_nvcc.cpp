#include "planning/nvcc/needs_nvcc.hpp"

#include "planning/command/includes.hpp"
#include "planning/nvcc/dependencies.hpp"
#include "planning/nvcc/tokens.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

constexpr std::string_view k_device_keywords =
    "__global__ __device__ __host__ __shared__ __constant__ __managed__ __launch_bounds__ "
    "__grid_constant__";

// The starts of the macros that nvcc defines, and of the built-ins and pragmas that it knows.
constexpr auto k_starts_of_nvccs_words = std::to_array<std::string_view>(
    {"__CUDA", "__NVCC", "__NV_", "__nv_", "CUDA_DOUBLE_MATH_FUNCTIONS", "nv_diag",
     "nv_exec_check_disable", "hd_warning_disable"});

constexpr auto k_directories_of_compilers =
    std::to_array<std::string_view>({"/c++/", "/lib/gcc/", "/lib64/gcc/", "/lib/clang/"});

// glibc and libstdc++ test these to hide 128-bit floating point, and {fmt} to avoid faults in
// nvcc's front end. The host compiler is given the same macros, so the tests come out as under
// nvcc.
constexpr std::string_view k_known_tests =
    "__NVCC__ __CUDACC__ __CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__";
// nvcc's front end has its own view of these.
constexpr auto k_starts_of_hidden_types = std::to_array<std::string_view>(
    {"__float128", "_Float128", "__HAVE_FLOAT128", "__HAVE_DISTINCT_FLOAT128", "__HAVE_FLOAT64X",
     "_Float64x", "FLT128_"});

// A library's header may lie anywhere, but it begins by saying what it is part of.
bool has_banner(std::string_view text, std::string_view banner) {
  constexpr size_t banner_size = 2048;
  return contains(text.substr(0, banner_size), banner);
}

// Many programs bundle it, as LAMMPS does, and include it everywhere.
bool is_fmt(std::string_view text) {
  return has_banner(text, "Formatting library for C++");
}

bool starts_with_any(std::string_view token, std::span<const std::string_view> starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return token.starts_with(start); });
}

std::string without_splices(std::string_view text) {
  return replace_all(replace_all(text, "\\\r\n", ""), "\\\n", "");
}

std::string need_of_name(std::string_view name) {
  if (name.starts_with("__") && listed(k_device_keywords, name)) {
    return formatted("has {}", name);
  }
  if (starts_with_any(name, k_starts_of_nvccs_words)) {
    return formatted("names {}, which is nvcc's", name);
  }
  return "";
}

// As opposed to a keyword that an expression may follow.
bool may_name_a_type(std::string_view token) {
  constexpr std::string_view keywords =
      "return else do case using throw sizeof delete co_return co_yield "
      "co_await and or not xor bitand bitor compl not_eq and_eq or_eq xor_eq __extension__";
  return is_name(token) && !listed(keywords, token);
}

// Whether a name such as `min`, with these two tokens before it and the text `after` it, may stand
// for CUDA's function. `a.min(`, `a->min(` and `std::min(` call another and `void min(` declares
// one, but `(min)(`, `::min(` and `using ::min` mean CUDA's.
bool may_mean_global_function(std::string_view before, std::string_view before_that,
                              std::string_view after) {
  std::string_view next = take_token(after);
  while (next == ")") {
    next = take_token(after);
  }
  if (before != "::") {
    return next == "(" && before != "." && before != "->" && !may_name_a_type(before);
  }
  if (before_that == ">") {
    // `2 > ::max(a, b)` cannot be told from a member of a template, except by its arguments.
    return next == "(" && take_token(after) != ")";
  }
  return !may_name_a_type(before_that);
}

std::string need_in_library_file(std::string_view text) {
  // Reading the standard library token by token would be most of the check's time.
  const auto is_in_text = [&](std::string_view start) { return contains(text, start); };
  if (std::ranges::none_of(std::array{"__CUDA", "__NV", "__device__"}, is_in_text)) {
    return "";
  }
  const std::string code = without_splices(text);
  text = code;
  for (std::string_view token = take_token(text); !token.empty(); token = take_token(text)) {
    if (std::string need = need_of_name(token); !need.empty() && !listed(k_known_tests, token)) {
      return need;
    }
  }
  return "";
}

std::string with_file(std::string_view path, const std::string& need) {
  return need.empty() ? "" : formatted("{} {}", path, need);
}

// Whether it belongs to the C or C++ library, or to the compiler.
bool is_standard_file(const LineMarker& marker, std::string_view text,
                      const ImpliedHeaders& implied) {
  const auto is_in_path = [&](std::string_view part) { return contains(marker.file, part); };
  return marker.is_system && (implied.library_files.contains(marker.file) ||
                              std::ranges::any_of(k_directories_of_compilers, is_in_path) ||
                              has_banner(text, "GNU C Library"));
}

} // namespace

std::string need_in_text(std::string_view text, const ImpliedHeaders* implied) {
  const std::string code = without_splices(text);
  text = code;
  std::array<std::string_view, 2> before; // the nearest first
  for (std::string_view token = take_token(text); !token.empty(); token = take_token(text)) {
    if (token == "<<<" && before[0] != "operator") {
      return "launches a kernel";
    }
    if (std::string need = need_of_name(token); !need.empty()) {
      return need;
    }
    if (starts_with_any(token, k_starts_of_hidden_types)) {
      return formatted("uses {}, which the libraries hide from nvcc", token);
    }
    if (implied != nullptr) {
      const bool is_member = before[0] == "." || before[0] == "->";
      const bool is_call = implied->functions.contains(token) &&
                           may_mean_global_function(before[0], before[1], text);
      if (is_call || (implied->names.contains(token) && !is_member)) {
        return formatted("uses {}, which nvcc's implied headers declare", token);
      }
    }
    before = {token, before[0]};
  }
  return "";
}

std::string need_in_translation_unit(const std::string& source, std::string_view preprocessed,
                                     const ImpliedHeaders& implied) {
  std::map<std::string_view, bool> is_library; // for each file that has been read
  const auto need_in_file = [&](const LineMarker& marker) {
    const std::optional<std::string> text = optional_of(read_file(std::string(marker.file)));
    if (!text) {
      return with_file(marker.file, "cannot be read");
    }
    is_library[marker.file] = is_standard_file(marker, *text, implied) || is_fmt(*text);
    if (is_library[marker.file]) {
      return with_file(marker.file, need_in_library_file(*text));
    }
    return with_file(marker.file, need_in_text(*text, &implied));
  };
  std::string need = need_in_file({.file = source});
  std::string expanded; // the text of the files that are not the libraries'
  bool in_library = false;
  while (need.empty() && !preprocessed.empty()) {
    const std::string_view line = take_line(preprocessed);
    if (const std::optional<LineMarker> marker = read_line_marker(line)) {
      // Clang also enters "<built-in>" and "<command line>".
      if (marker->enters && !marker->file.starts_with('<') && !is_library.contains(marker->file)) {
        need = need_in_file(*marker);
      }
      const auto known = is_library.find(marker->file);
      in_library = known != is_library.end() && known->second;
    } else if (!in_library) {
      // Or the last word of a #pragma would pass for the type in a declaration.
      expanded.append(line).append(line.starts_with('#') ? ";\n" : "\n");
    }
  }
  if (!need.empty()) {
    return need;
  }
  if (is_library.size() == 1) {
    return "the preprocessor names none of its headers";
  }
  return with_file(source + ", with its macros expanded,", need_in_text(expanded, &implied));
}

std::string QuickSearch::need_of(const std::string& source, const Command& command,
                                 std::string_view directory) {
  Words directories = include_directories(command, directory);
  // Only the preprocessor can tell the C library's headers, with their known tests, from others.
  std::erase(directories, "/usr/include");
  return need_in_file(absolute_path(directory, source), directories);
}

std::string QuickSearch::need_in_file(const std::string& path, const Words& directories) {
  if (const auto [known, is_new] = m_needs.try_emplace(path); !is_new) {
    return known->second;
  }
  const std::string text = read_file_or_empty(path, k_max_text_bytes);
  std::string need =
      with_file(path, is_fmt(text) ? need_in_library_file(text) : need_in_text(text, m_implied));
  for (std::string_view rest = text; need.empty() && !rest.empty();) {
    const Include include = read_include(take_line(rest));
    if (include.name.empty()) {
      continue;
    }
    if (const std::string header = find_included(include, path, directories, is_regular_file);
        !header.empty()) {
      need = need_in_file(header, directories);
    }
  }
  return m_needs[path] = need;
}

} // namespace flagman
