#include "running/chain/chain.hpp"

#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

bool is_distributor(std::string_view name) {
  return listed("distcc icecc", name);
}

bool lists_all_headers(const Job& job) {
  return !job.dependency_file.empty() && has(job.words, "-MD") && !has(job.words, "-MMD");
}

// Why `name` must not stand in front of the job; empty when it may.
std::string_view objection(std::string_view name, const Job& job, const Facts& facts) {
  const bool is_gpu = job.language == Language::cuda || job.language == Language::hip;
  const bool is_wrapped = facts.underlying(job.words.front()).program != job.words.front();
  if (job.language == Language::fortran) {
    return "it does not handle Fortran's modules";
  }
  const auto is_scratch = [&](const ScratchFile& file) { return file.path != job.source; };
  if (!job.stand_ins.empty() || !job.moves.empty() || std::ranges::any_of(job.files, is_scratch)) {
    return "the command needs scratch files, whose names never repeat";
  }
  if (is_distributor(name)) {
    if (is_gpu || drives_nvcc(job.dialect)) {
      return "it would send only one pass of a GPU compile";
    }
    return is_wrapped || !job.environment.empty()
               ? "the other machine would not see this command's variables"
               : "";
  }
  if (job.dialect == Dialect::wrapper || (job.dialect == Dialect::nvcc && is_wrapped)) {
    return "it cannot see nvcc's passes through another program";
  }
  if (name == "buildcache" &&
      (is_gpu || is_wrapped || job.dialect == Dialect::nvcc || !job.environment.empty())) {
    return "flagman cannot tell it what else decides the object";
  }
  if (is_gpu && !drives_nvcc(job.dialect) && !(name == "ccache" && lists_all_headers(job))) {
    return "it might see only one pass of a GPU compile; ccache with -MD sees all";
  }
  return "";
}

} // namespace

std::string_view ChainChoice::cache() const {
  for (const std::string& word : words) {
    if (is_cache_or_distributor(word) && !is_distributor(file_name(word))) {
      return file_name(word);
    }
  }
  return "";
}

Words merge_chains(Words in_front, const Words& configured) {
  for (const std::string& word : configured) {
    if (!is_cache_or_distributor(word) ||
        std::ranges::count(in_front, file_name(word), file_name) == 0) {
      in_front.push_back(word);
    }
  }
  return in_front;
}

ChainChoice choose_chain(const Words& chain, const Job& job, const Facts& facts) {
  ChainChoice choice;
  if (!chain.empty() && facts.underlying(job.words.front()).through_flagman) {
    return {.left_to_inner = true};
  }
  for (const std::string& word : chain) {
    if (!is_cache_or_distributor(word)) {
      choice.words.push_back(word);
    } else if (job.makes_one_object) {
      const std::string_view cache = choice.cache();
      const bool fits_behind =
          cache.empty() || (cache == "ccache" && is_distributor(file_name(word)));
      const std::string_view reason = fits_behind ? objection(file_name(word), job, facts)
                                                  : "another cache is already in front";
      reason.empty() ? choice.words.push_back(word)
                     : choice.notes.push_back(formatted("{} is bypassed: {}", word, reason));
    }
  }
  return choice;
}

bool can_use_depend_mode(const ChainChoice& choice, const Job& job) {
  return choice.cache() == "ccache" && lists_all_headers(job) &&
         (job.language == Language::cuda || job.language == Language::hip);
}

std::string hidden_inputs(const Job& job, LiveFacts& facts) {
  const CompilerIdentity identity = facts.identity(job);
  std::string text = identity.is_plain() ? "" : identity.digest() + "\n";
  if (job.dialect == Dialect::nvcc) {
    // sccache takes -Xcompiler for a preprocessor's option, and leaves it out of its own key.
    const Command command = Command::parse(job.words, Dialect::nvcc);
    for (const Argument& argument : command.arguments) {
      const bool is_path = argument.meaning() == Meaning::include_directory ||
                           contains(argument.word, "-prefix-map=");
      text += argument.for_host && !is_path ? shell_line(spell(argument, Dialect::gcc)) + "\n" : "";
    }
  }
  return text;
}

Words chain_prefix(const ChainChoice& choice, const Job& job, const std::string& key_file,
                   VariableEdits& environment) {
  Words words = choice.words;
  if (!key_file.empty()) {
    const std::string name =
        choice.cache() == "ccache" ? "CCACHE_EXTRAFILES" : "SCCACHE_EXTRAFILES";
    const std::string own = variable(name);
    environment[name] = own.empty() ? key_file : own + ":" + key_file;
  }
  if (can_use_depend_mode(choice, job)) {
    // ccache falls back on -E unless all three are on.
    for (const std::string setting : {"DEPEND", "DIRECT", "CPP2"}) {
      environment["CCACHE_" + setting] = "1";
      environment["CCACHE_NO" + setting] = std::nullopt;
    }
  }
  // ccache takes its next word for the compiler, and runs a distributor through its prefix.
  const auto cache = std::ranges::find(words, "ccache", file_name);
  const auto next = std::find_if(
      cache, words.end(), [](const std::string& word) { return is_distributor(file_name(word)); });
  if (next != words.end()) {
    environment["CCACHE_PREFIX"] = join({next, words.end()}, " ");
    words.erase(next, words.end());
  }
  return words;
}

} // namespace flagman
