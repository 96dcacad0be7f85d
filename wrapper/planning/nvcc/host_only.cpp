#include "planning/nvcc/host_only.hpp"

#include "planning/command/quoting.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// nvcc's macros, and the options that choose the libraries.
constexpr std::string_view k_bear_on_implied_headers =
    "-D__CUDA* -D__NV* -std* --gcc-* --sysroot=* --target=* -m32* -m64*";

} // namespace

Words implied_headers_words(const std::string& host, const NvccSteps& steps) {
  const Words& all = steps.host_preprocess().words;
  Words words = {host};
  std::ranges::copy_if(all, std::back_inserter(words), [](const std::string& word) {
    return any_glob_matches(k_bear_on_implied_headers, word);
  });
  for (const char* name : {"INCLUDES", "SYSTEM_INCLUDES"}) {
    if (const auto setting = steps.environment.find(name); setting != steps.environment.end()) {
      append(words, split_shell_words(setting->second.value_or("")));
    }
  }
  append(words, Words{"-E", "-dD", "-dI", "-x", "c++", "-include", "cuda_runtime.h", "/dev/null"});
  return words;
}

Words host_only_words(const std::string& host, const NvccSteps& steps,
                      const ImpliedHeaders& implied) {
  const Words& all = steps.host_preprocess().words; // it ends with "SOURCE -o TEXT"
  Words words = {host};
  for (const std::string& word : std::span(all).subspan(1, all.size() - 3)) {
    if (word == "cuda_runtime.h" && words.back() == "-include") {
      words.pop_back();
      for (const std::string& header : implied.standard_headers) {
        append(words, Words{"-include", header});
      }
    } else if (word != "-E") {
      words.push_back(word);
    }
  }
  // Only the last step gets the likes of -Wno-psabi.
  for (const std::string& word : steps.list.back().words) {
    const bool is_option = word.starts_with('-') && !word.starts_with("-D") && word != "-c";
    if (is_option && !has(all, word)) {
      words.insert(words.end() - 1, word);
    }
  }
  return words;
}

Job host_only_job(const Job& nvcc_job, Words words, const NvccSteps& steps,
                  const DependencyRequest& dependencies) {
  if (!dependencies.file.empty()) {
    words.emplace_back(dependencies.skips_system_headers ? "-MMD" : "-MD");
    append(words, Words{"-MT", dependencies.target, "-MF", dependencies.file});
  }
  if (dependencies.has_empty_rules) {
    words.emplace_back("-MP");
  }
  append(words, Words{"-c", "-o", steps.list.back().output});
  Job job = nvcc_job;
  job.words = std::move(words);
  job.launch_words.clear();
  job.dialect = Dialect::gcc;
  job.language = Language::cxx;
  return job;
}

} // namespace flagman
