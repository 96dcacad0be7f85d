#include "planning/nvcc/for_clang.hpp"

#include "planning/command/summary.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <array>

namespace flagman {
namespace {

// Clang refuses options of GCC that it lacks, so only those that bear on parsing are kept.
bool bears_on_parsing(const Argument& argument) {
  constexpr std::array meanings = {
      Meaning::define,         Meaning::undefine, Meaning::include_directory,
      Meaning::forced_include, Meaning::optimise, Meaning::standard,
      Meaning::output};
  constexpr std::string_view switches =
      "-fPIC -fpic -fPIE -fopenmp -pthread -fno-exceptions -fno-rtti -funsigned-char "
      "-fsigned-char -ffast-math -nostdinc -nostdinc++ -mfma -mavx* -msse* -w";
  const std::string_view word = argument.word;
  const bool is_warning =
      word.starts_with("-W") && !contains(word, ",") && argument.option->route == Route::host;
  return has(meanings, argument.meaning()) || is_warning || any_glob_matches(switches, word) ||
         listed("-march= -mcpu= -stdlib= --sysroot -imacros", argument.option->name());
}

Words toolkit_options(const std::string& toolkit) {
  if (toolkit.empty()) {
    return {};
  }
  Words words = {"--cuda-path=" + toolkit};
  if (is_directory(toolkit + "/include/cccl")) {
    append(words, Words{"-isystem", toolkit + "/include/cccl"});
  }
  // Clang always includes these. Conda and the HPC SDK keep the first apart, and CUDA 13 dropped
  // the second. Empty ones stand in, at the end of the search path and only in Clang's memory.
  for (const char* header : {"curand_mtgp32_kernel.h", "texture_fetch_functions.h"}) {
    if (!is_regular_file(formatted("{}/include/{}", toolkit, header))) {
      append(words, Words{"-idirafter", toolkit, "-Xclang", "-remap-file", "-Xclang",
                          formatted("{}/{};/dev/null", toolkit, header)});
    }
  }
  return words;
}

} // namespace

Words words_for_clang(const Words& words, std::string_view source, std::string_view directory,
                      Facts& facts) {
  const Driver* driver = find_driver(words.front());
  if (driver == nullptr || !drives_nvcc(driver->dialect)) {
    return words;
  }
  const Command command = Command::parse(words, driver->dialect);
  const CommandSummary summary = summarize(command);
  Words result = {"clang++", "-Wno-unknown-warning-option"};
  const Language language =
      summary.sources.empty() ? Language::cuda : summary.sources.front().language;
  if (language == Language::cuda) {
    // No architecture is named, since the host pass needs none and Clang may not know a new one.
    append(result, Words{"-x", "cuda", "--cuda-host-only", "-nocudalib", "--no-cuda-version-check",
                         "-Wno-unknown-cuda-version"});
    std::string nvcc = driver->dialect == Dialect::nvcc ? words.front() : facts.nvcc();
    nvcc = contains(nvcc, "/") ? join_path(directory, nvcc) : nvcc;
    append(result, toolkit_options(facts.cuda_toolkit(nvcc)));
    if (command.find_last("--extended-lambda") != nullptr) {
      result.emplace_back("-D__CUDACC_EXTENDED_LAMBDA__");
    }
    if (is_relocatable(command)) {
      append(result, Words{"-fgpu-rdc", "-D__CUDACC_RDC__"});
    }
  } else if (language == Language::c) {
    result.front() = "clang";
  }
  for (const Argument& argument : command.arguments) {
    if (bears_on_parsing(argument)) {
      append(result, spell(argument, Dialect::gcc));
    }
  }
  append(result, Words{"-c", std::string(source)});
  return result;
}

} // namespace flagman
