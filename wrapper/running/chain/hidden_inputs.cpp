#include "running/chain/hidden_inputs.hpp"

#include "planning/nvcc/steps.hpp"
#include "running/supervisor/job_files.hpp"
#include "state/program_survey.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// A compile with one of these reads or writes a compiled module, which is in no preprocessed text.
constexpr std::string_view k_module_words =
    "-fmodules -fmodules-ts -fcxx-modules -fmodule-file* -fmodule-header* -fmodule-mapper* "
    "-fmodule-output* -fprebuilt-module-path* -fdeps-* *c++-module *.cppm *.ixx *.pcm";

// These have a C or C++ compiler preprocess once more, for a device.
constexpr std::string_view k_offload_words =
    "-fsycl -fsycl-targets=* -fopenmp-targets=* -qopenmp-targets=* --offload-arch=* "
    "--cuda-gpu-arch=*";

// These name a file that the compiler reads, and that ccache 4.7 or sccache 0.4 does not.
constexpr std::string_view k_options_with_file =
    "--config -specs --specs -fplugin -fpass-plugin -fsanitize-ignorelist -fsanitize-blacklist "
    "-fsanitize-coverage-allowlist -fsanitize-coverage-ignorelist -fprofile-list -fauto-profile "
    "-fprofile-remapping-file -fxray-attr-list -fxray-always-instrument -fxray-never-instrument "
    "-frandomize-layout-seed-file -mlink-builtin-bitcode -mlink-bitcode-file -ivfsoverlay";

// With the options that come from variables, and those in nvcc's lists for its host compiler.
Words all_words(const Job& job, const CompilerIdentity& identity) {
  Words words;
  for (const std::string& word : job.words) {
    const bool is_list = word.starts_with("-Xcompiler=") || word.starts_with("--compiler-options=");
    if (word != "-Xclang") {
      append(words, is_list ? split(word.substr(word.find('=') + 1), ",") : Words{word});
    }
  }
  for (const auto& [name, value] : identity.variables) {
    append(words, split(value, " "));
  }
  return words;
}

std::string digest_named_files(const Words& words) {
  std::string digests;
  Words files;
  for (size_t i = 0; i < words.size(); ++i) {
    const auto [option, value] = llvm::StringRef(words[i]).split('=');
    if (listed(k_options_with_file, option)) {
      const bool is_next = value.empty() && i + 1 < words.size();
      digests += digest_of_options(is_next ? words[i + 1] : value.str(), files);
    }
  }
  return digests;
}

} // namespace

std::string_view objection_to(std::string_view name, const Job& job, LiveFacts& facts) {
  const CompilerIdentity identity = facts.identity(job);
  const Words words = all_words(job, identity);
  if (job.language == Language::fortran) {
    return "it does not handle Fortran's modules";
  }
  if (job.language == Language::assembler) {
    return "it does not see what the assembler includes";
  }
  if (has_match(words, k_module_words)) {
    return "it does not handle C++'s modules";
  }
  const auto is_scratch = [&](const ScratchFile& file) { return file.path != job.source; };
  if (!job.stand_ins.empty() || !job.moves.empty() || std::ranges::any_of(job.files, is_scratch)) {
    return "the command needs scratch files, whose names never repeat";
  }
  const auto is_nvcc = [](const auto& program) { return program.compiler.family == Family::nvcc; };
  const bool runs_nvcc =
      drives_nvcc(job.dialect) || std::ranges::any_of(identity.programs, is_nvcc);
  const bool is_gpu = runs_nvcc || job.language == Language::cuda ||
                      job.language == Language::hip || has_match(words, k_offload_words);
  const bool is_wrapped = facts.underlying(job.words.front()).program != job.words.front();
  if (listed("distcc icecc", name)) {
    if (is_gpu) {
      return "it would send only one pass of a GPU compile";
    }
    const bool has_own_input =
        is_wrapped || !job.environment.empty() || !digest_named_files(words).empty();
    return has_own_input ? "the other machine would not see this command's variables and files"
                         : "";
  }
  if (runs_nvcc && (job.dialect != Dialect::nvcc || is_wrapped)) {
    return "it cannot see nvcc's passes through another program";
  }
  if (name == "buildcache" && (is_gpu || !hidden_inputs(job, facts).empty())) {
    return "flagman cannot tell it what else decides the object";
  }
  // For HIP alone, Clang's -E prints every pass.
  if (is_gpu && !runs_nvcc && (name != "ccache" || job.language != Language::hip)) {
    return "it would see only one pass of a GPU compile";
  }
  return "";
}

bool hides_input(const Job& job, LiveFacts& facts) {
  const Job bare = {.words = job.words, .dialect = job.dialect, .language = job.language};
  return !objection_to("ccache", bare, facts).empty();
}

std::string hidden_inputs(const Job& job, LiveFacts& facts) {
  const CompilerIdentity identity = facts.identity(job);
  std::string text = identity.is_plain() ? "" : identity.digest() + "\n";
  text += digest_named_files(all_words(job, identity));
  if (job.dialect == Dialect::nvcc) {
    // sccache takes -Xcompiler for a preprocessor's option, and leaves it out of its own key.
    const Command command = Command::parse(job.words, Dialect::nvcc);
    for (const Argument& argument : command.arguments) {
      const bool is_path = argument.meaning() == Meaning::include_directory ||
                           contains(argument.word, "-prefix-map=");
      if (argument.for_host && !is_path) {
        text += shell_line(spell(argument, Dialect::gcc)) + "\n";
      }
    }
  }
  return text;
}

bool has_hidden_passes(const Job& job) {
  return job.dialect == Dialect::nvcc && job.language == Language::cuda;
}

Result<std::string> preprocess_passes(const Job& job, Workspace& workspace) {
  std::string directory = TRY(workspace.new_directory());
  TRY_STATUS(prepare_files(job));
  Process process = TRY(workspace.process_for(job));
  process.words = all_passes_words(process.words, directory);
  process.environment["TMPDIR"] = workspace.settings.scratch_directory;
  TRY(workspace.query(std::move(process)));
  return directory;
}

Result<std::string> digest_passes(const Job& job, Workspace& workspace) {
  return digest_of_passes(TRY(preprocess_passes(job, workspace)));
}

} // namespace flagman
