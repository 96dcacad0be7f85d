#include "planning/plan/precompiled_header.hpp"

#include "support/paths.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace flagman {
namespace {

// The words that come before a file's name. These go by words rather than by the option table,
// because -Xclang hides the options that CMake writes for Clang.
constexpr auto k_names_precompiled_file =
    std::to_array<std::string_view>({"-Xclang -include-pch -Xclang", "-include-pch", "-pch-use"});
constexpr auto k_names_header =
    std::to_array<std::string_view>({"-Xclang -include -Xclang", "-include"});

// A run of a command's words, of which the last is a file's name.
struct FileOption {
  size_t first = 0;
  size_t count = 0;
  std::string file;
};

std::vector<FileOption> find_options(const Words& words, std::span<const std::string_view> forms) {
  std::vector<FileOption> options;
  for (size_t i = 0; i < words.size(); ++i) {
    for (const std::string_view form : forms) {
      if (!form.starts_with(words[i])) {
        continue;
      }
      const Words before = split(form, " ");
      if (i + before.size() < words.size() &&
          std::ranges::equal(before, std::span(words).subspan(i, before.size()))) {
        options.push_back({i, before.size() + 1, words[i + before.size()]});
        i += before.size();
        break;
      }
    }
  }
  return options;
}

void replace_option(Words& words, const FileOption& option, const Words& replacement) {
  const auto first = words.begin() + static_cast<ptrdiff_t>(option.first);
  const auto place = words.erase(first, first + static_cast<ptrdiff_t>(option.count));
  words.insert(place, replacement.begin(), replacement.end());
}

bool is_cmakes(std::string_view path) {
  return file_name(path).starts_with("cmake_pch.");
}

// CMake compiles an empty source that is shared by all configurations, and forces the header on it.
std::string source_of(const std::string& header) {
  const size_t target_directory = header.rfind(".dir/");
  if (!is_cmakes(header) || target_directory == std::string::npos) {
    return header;
  }
  return formatted("{}.dir/{}{}", header.substr(0, target_directory), file_name(header),
                   header.ends_with(".hxx") ? ".cxx" : ".c");
}

// Both GCC and Clang's driver would look beside the header for a precompiled one.
Words words_to_include(const std::string& header, const EditedCommand& part, Facts& facts) {
  if (!part.toolchain.host.empty()) {
    return {"-include", header}; // nvcc has it preprocessed
  }
  const Family family = facts.compiler_if_harmless(part.toolchain.real()).family;
  const bool is_classic_intel = listed("icc icpc", file_name(part.toolchain.real()));
  if (has(std::array{Family::clang, Family::hipcc, Family::cray, Family::intel}, family) &&
      !is_classic_intel) {
    return {"-Xclang", "-include", "-Xclang", header};
  }
  // GCC looks only if the header is the first to be included.
  return {"-include", "/dev/null", "-include", header};
}

} // namespace

bool may_use_precompiled_header(const Command& command, const CommandSummary& summary) {
  if (summary.sources.empty() || summary.sources.front().is_header ||
      is_cmakes(summary.sources.front().path)) {
    return false;
  }
  return std::ranges::any_of(command.arguments, [](const Argument& argument) {
    return argument.word.starts_with("-include") || argument.word == "-Xclang";
  });
}

std::optional<PrecompiledHeader> find_precompiled_header(const Words& words,
                                                         std::string_view directory, Facts& facts) {
  const auto found = [&](const std::string& header, const std::string& output) {
    return PrecompiledHeader{header, source_of(absolute_path(directory, header)),
                             absolute_path(directory, output)};
  };
  const auto exists = [&](const std::string& path) {
    return facts.exists(absolute_path(directory, path));
  };
  for (const FileOption& option : find_options(words, k_names_precompiled_file)) {
    const std::string header = with_extension(option.file, "");
    if (is_cmakes(header) || exists(header)) {
      return found(header, option.file);
    }
  }
  for (const FileOption& option : find_options(words, k_names_header)) {
    for (const char* suffix : {".gch", ".pch"}) {
      if (is_cmakes(option.file) || (exists(option.file + suffix) && exists(option.file))) {
        return found(option.file, option.file + suffix);
      }
    }
  }
  return std::nullopt;
}

void include_as_text(EditedCommand& part, const PrecompiledHeader& precompiled, Facts& facts) {
  Words words = part.command.words();
  const Words inclusion = words_to_include(precompiled.header, part, facts);
  const std::vector<FileOption> headers = find_options(words, k_names_header);
  const auto named = std::ranges::find(headers, precompiled.header, &FileOption::file);
  const bool names_header = named != headers.end();
  if (names_header) {
    replace_option(words, *named, inclusion);
  }
  if (const std::vector<FileOption> files = find_options(words, k_names_precompiled_file);
      !files.empty()) {
    replace_option(words, files.front(), names_header ? Words{} : inclusion);
  }
  part.command = Command::parse(words, part.command.dialect, part.command.newer_nvcc_options);
  part.summary = summarize(part.command);
}

} // namespace flagman
