#include "running/chain/chain.hpp"

#include "planning/command/quoting.hpp"
#include "planning/policy/match_context.hpp"
#include "planning/toolchain/compile_variables.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

bool is_distributor(std::string_view name) {
  return listed("distcc icecc", name);
}

bool is_mpi_wrapper(std::string_view program) {
  const Driver* driver = find_driver(program);
  return driver != nullptr && driver->is_mpi_wrapper();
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

std::string digest_of_file(const std::string& path) {
  return digest(optional_of(read_file(path)).value_or("(missing)"));
}

class HiddenInputs {
public:
  explicit HiddenInputs(LiveFacts& facts) : m_facts(facts) {}

  void add_variables(std::string_view names) {
    for (const std::string& name : split(names, " ")) {
      if (const std::string value = m_facts.variable(name); !value.empty()) {
        text += formatted("{}={}\n", name, value);
      }
    }
  }

  // The search paths show in the headers that a cache looks at anyway.
  void add_variables_read_by(const std::string& program) {
    for (const CompileVariable* known : variables_read_by(program, Step::compile, m_facts)) {
      const std::string value = m_facts.variable(known->name);
      if (value.empty() || known->reader == CompileVariable::Reader::any_compiler) {
        continue;
      }
      if (known->content == CompileVariable::Content::options_file) {
        text += formatted("{} holds {}\n", known->name, digest_of_file(value));
      } else {
        text += formatted("{}={}\n", known->name, value);
      }
    }
  }

  // Without their variable, Intel's compilers read icpx.cfg and its like from their own directory.
  void add_default_options_file(const std::string& program) {
    if (m_facts.compiler_if_harmless(program).family == Family::intel) {
      const std::string path = m_facts.locate(m_facts.underlying(program).program) + ".cfg";
      text += file_status(path) ? formatted("its options are {}\n", digest_of_file(path)) : "";
    }
  }

  void add_identity(const std::string& program) {
    const Compiler compiler = m_facts.compiler(program);
    text +=
        formatted("{} {} {} {}\n", file_name(program), name_of(compiler.family), compiler.version,
                  file_status(m_facts.locate(program)).value_or(FileStatus{}).stamp());
  }

  // The cache itself looks at the file that it is given, but at nothing behind it.
  void add_what_is_behind(const std::string& program) {
    const std::string underlying = m_facts.underlying(program).program;
    if (underlying != program) {
      add_variables(find_driver(program)->variables);
      add_identity(underlying);
    }
    if (is_mpi_wrapper(program)) {
      const std::string command = m_facts.output_of({program, "-show"}).value_or("");
      text += command;
      if (const Words words = split_shell_words(command); !words.empty()) {
        add_identity(words.front());
      }
    }
    add_variables_read_by(program);
    add_default_options_file(program);
  }

  std::string text;

private:
  LiveFacts& m_facts;
};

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
  HiddenInputs inputs(facts);
  for (const auto& [name, value] : job.environment) {
    inputs.text += name == "TMPDIR" ? "" : formatted("{}={}\n", name, value.value_or("(unset)"));
  }
  inputs.add_what_is_behind(job.words.front());
  if (job.dialect == Dialect::nvcc) {
    inputs.add_identity(job.words.front());
    // The variables are read before and after the command, and may name the host compiler too.
    Words words = {job.words.front()};
    append(words, split_shell_words(facts.variable("NVCC_PREPEND_FLAGS")));
    append(words, std::span(job.words).subspan(1));
    append(words, split_shell_words(facts.variable("NVCC_APPEND_FLAGS")));
    const Command command = Command::parse(words, Dialect::nvcc);
    const std::string host = toolchain_as_asked(command, facts).host.front();
    inputs.add_identity(is_directory(host) ? join_path(host, "g++") : host);
    inputs.add_what_is_behind(host);
    // sccache takes -Xcompiler for a preprocessor's option, and leaves it out of its own key.
    for (const Argument& argument : command.arguments) {
      const bool is_path = argument.meaning() == Meaning::include_directory ||
                           contains(argument.word, "-prefix-map=");
      inputs.text +=
          argument.for_host && !is_path ? shell_line(spell(argument, Dialect::gcc)) + "\n" : "";
    }
  }
  return inputs.text;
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
