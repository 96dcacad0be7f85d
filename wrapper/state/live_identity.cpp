// The part of LiveFacts that follows a program through its wrappers, and asks for versions.
#include "planning/command/launcher_prefix.hpp"
#include "planning/command/quoting.hpp"
#include "planning/toolchain/compile_variables.hpp"
#include "planning/toolchain/elf.hpp"
#include "planning/toolchain/forwarding_script.hpp"
#include "state/live_facts.hpp"
#include "state/program_survey.hpp"
#include "support/paths.hpp"
#include "support/process/process.hpp"

namespace flagman {
namespace {

constexpr size_t k_most_wrappers = 8;

// These choose what a wrapper starts, besides those of compile_variables().
constexpr std::string_view k_steering_variables =
    "PATH OPAL_PREFIX SPACK_CC SPACK_CXX SPACK_F77 SPACK_FC";

// The modules from which Cray's wrappers build their options.
constexpr std::string_view k_cray_modules =
    "cray* PrgEnv-* cce* gcc* intel* nvhpc* nvidia* amd* aocc* rocm* cuda* perftools* darshan*";

std::string state_of(const std::string& path, const FileStatus& status) {
  return formatted("{} {} {} {}\n", path, status.inode, status.stamp(), status.changed);
}

std::string state_of(const Words& paths) {
  std::string state;
  for (const std::string& path : paths) {
    state += state_of(path, file_status(path).value_or(FileStatus{}));
  }
  return state;
}

// Which compiler a variable chooses shows in the programs, however it is spelt.
bool only_chooses_program(std::string_view name, std::string_view value) {
  const auto is_its_own = [&](const Driver& driver) { return listed(driver.variables, name); };
  return !contains(value, " ") &&
         (listed("NVCC_CCBIN NVCC_WRAPPER_DEFAULT_COMPILER CUDA_ROOT", name) ||
          std::ranges::any_of(driver_table(), is_its_own));
}

// The options in a variable that bear on a compile. The value stays as it is if all do.
std::string without_link_options(const std::string& value, Family family) {
  Words words = split_shell_words(value);
  words.insert(words.begin(), "");
  Command command =
      Command::parse(words, family == Family::nvcc ? Dialect::nvcc : Dialect::unknown);
  const auto is_for_link = [](const Argument& a) { return a.option->route == Route::link; };
  if (std::erase_if(command.arguments, is_for_link) == 0) {
    return value;
  }
  words = command.words();
  return shell_line(std::span(words).subspan(1));
}

void add_variables(Variables& found, std::string_view program, Family family, const Facts& facts) {
  for (const CompileVariable* known : variables_read_by(program, family, Step::compile, facts)) {
    std::string value = facts.variable(known->name);
    if (known->name == k_modules_variable) {
      Words modules = split(value, ":");
      std::erase_if(modules,
                    [](const auto& name) { return !any_glob_matches(k_cray_modules, name); });
      value = join(modules, ":");
    }
    if (!value.empty() && (known->content == CompileVariable::Content::options_before ||
                           known->content == CompileVariable::Content::options_after)) {
      value = without_link_options(value, family);
    }
    if (value.empty() || only_chooses_program(known->name, value)) {
      continue;
    }
    if (Words files; known->content == CompileVariable::Content::options_file) {
      value = digest_of_options(value, files);
    }
    found.emplace(known->name, std::move(value));
  }
}

// Such a script is as harmless to ask as the compiler itself.
bool only_starts_compiler(const std::string& script) {
  const std::string behind = program_behind_forwarding(script);
  return behind != real_path(script) && find_driver(behind) != nullptr && is_elf(behind);
}

} // namespace

// An answer holds for these files, as long as nothing has changed that could steer a wrapper.
std::string LiveFacts::question_about(std::string_view topic, const std::string& files) {
  if (m_steering.empty()) {
    std::string values;
    for (const std::string& name : split(k_steering_variables, " ")) {
      values.append("\n").append(variable(name));
    }
    for (const CompileVariable& known : compile_variables()) {
      values.append("\n").append(find_variable(known.name).value_or(""));
    }
    m_steering = digest(values);
  }
  return formatted("{} {} {} {}", FLAGMAN_VERSION, topic, m_steering, files);
}

std::optional<std::string> LiveFacts::answer_of(const std::string& path,
                                                const std::string& option) {
  const auto [entry, is_new] = m_answers.try_emplace(path + " " + option);
  if (is_new) {
    VariableEdits environment = m_query_environment;
    environment["HIPCC_VERBOSE"] = "1"; // it then names its Clang
    entry->second = ask({.path = path, .words = {path, option}, .environment = environment});
  }
  return entry->second;
}

// Nothing when it did not answer.
std::optional<Compiler> LiveFacts::version_of(const std::string& path, const std::string& files) {
  const std::string answer =
      m_cache.answer(question_about("version", files), [&] { return ask_version(path); });
  if (answer.empty()) {
    return std::nullopt;
  }
  const Words parts = split(answer, " ");
  const Driver* real = parts.size() >= 2 ? find_driver(parts[0]) : nullptr;
  if (real == nullptr) {
    return compiler_from_name(path);
  }
  Compiler compiler = compiler_of(*real, parts.size() > 2 ? parts[2] : "");
  compiler.dialect = named<Dialect>(parts[1]);
  return compiler;
}

// As the cache keeps it. Nothing when the query failed, as it may on a crowded machine.
std::optional<std::string> LiveFacts::ask_version(const std::string& path) {
  const Driver* known = find_driver(path);
  const Driver driver = known != nullptr ? *known : Driver{};
  const Words options = version_options(driver);
  for (const std::string& option : options) {
    const std::optional<std::string> banner = answer_of(path, option);
    const Compiler found = compiler_from_banner(banner.value_or(""), driver.language);
    // The later options are guesses, which count only with the compiler that they are for.
    const bool is_its_own = found.family == Family::xl || found.family == Family::nag;
    if (banner && (option == options.front() || is_its_own)) {
      return formatted("{} {} {}", found.name, name_of(found.dialect), found.version);
    }
  }
  return std::nullopt;
}

// `files` has the state of the program itself, and gains that of the files that it reads.
ProgramSurvey LiveFacts::survey(const std::string& path, std::string& files) {
  const std::string question = question_about("survey", files);
  const std::string kept = m_cache.find(question).value_or("");
  const auto [checked, stored] = llvm::StringRef(kept).split(' ');
  if (std::optional<ProgramSurvey> known = ProgramSurvey::from_stored(stored)) {
    if (const std::string watched = state_of(known->watched); digest(watched) == checked) {
      files += watched;
      return std::move(*known);
    }
  }
  bool was_refused = false;
  ProgramSurvey found = survey_program(path, [&](const std::string& option) {
    std::optional<std::string> answer = answer_of(path, option);
    was_refused = !answer;
    return answer;
  });
  const std::string watched = state_of(found.watched);
  if (!was_refused) {
    m_cache.store(question, formatted("{} {}", digest(watched), found.stored()));
  }
  files += watched;
  return found;
}

// A script or a link that has its compiler's name starts the next program of that name.
std::string LiveFacts::locate_untraced(const std::string& name) {
  if (contains(name, "/")) {
    return has(m_tracing, name) ? "" : name;
  }
  if (const std::string& first = locate(name); !has(m_tracing, first)) {
    return first;
  }
  for (const std::string& directory : split(variable("PATH"), ":")) {
    const std::optional<std::string> found = find_program(name, directory, true);
    if (found && !has(m_tracing, *found)) {
      return *found;
    }
  }
  return "";
}

LiveFacts::Traced LiveFacts::trace_file(const std::string& path) {
  const FileStatus status = file_status(path).value_or(FileStatus{});
  if (status.type != FileStatus::Type::regular || !status.executable) {
    return {};
  }
  m_paths.try_emplace(path, path); // which spares locate() a second look
  Traced traced = {.files = state_of(path, status)};
  ProgramSurvey found = survey(path, traced.files);
  traced.may_ask = found.may_ask;
  traced.options = found.options;
  if (const std::string chosen = underlying(path).program; chosen != path) {
    found.behind.push_back(chosen);
  }
  CompilerIdentity behind;
  m_tracing.push_back(path);
  for (const std::string& word : found.behind) {
    const Traced next = trace(program_named_by(word));
    behind.merge(next.identity);
    traced.files += next.files;
    traced.options.insert(traced.options.begin(), next.options.begin(), next.options.end());
  }
  m_tracing.pop_back();
  for (const std::string& name : found.variables) {
    if (const std::string value = variable(name); !value.empty()) {
      append(traced.options, value.starts_with('-') ? split_shell_words(value) : Words{});
      behind.variables.emplace(name, value);
      traced.files += value;
    }
  }
  if (!is_cache_or_distributor(found.path) && found.path != own_executable()) {
    // What a rule has had a script asked is left out, or the digest would depend on the rules.
    const std::optional<Compiler> asked =
        found.may_ask ? version_of(path, traced.files) : std::nullopt;
    const Compiler compiler = asked.value_or(compiler_from_name(found.path));
    traced.identity.programs = {{.path = found.path,
                                 .content = found.script.empty() ? status.stamp() : found.script,
                                 .configuration = found.configuration,
                                 .compiler = compiler}};
    add_variables(traced.identity.variables, path, compiler.family, *this);
  }
  traced.identity.merge(behind);
  return traced;
}

// A copy, since what a name leads to within a wrapper depends on that wrapper.
LiveFacts::Traced LiveFacts::trace(std::string_view program) {
  if (const auto known = m_traced.find(program); known != m_traced.end() && m_tracing.empty()) {
    return known->second;
  }
  std::string name(contains(program, ".flagman/bin/") ? file_name(program) : program);
  if (file_name(name).starts_with("flagman-")) {
    name = underlying(name).program;
  }
  if (name.empty() || m_tracing.size() > k_most_wrappers) {
    return {};
  }
  Traced traced;
  const Driver* driver = find_driver(name);
  if (driver != nullptr && driver->dialect == Dialect::wrapper) {
    traced = trace(nvcc());
    if (const std::string& script = locate(name); !script.empty() && !is_own_executable(script)) {
      traced.identity.programs.insert(
          traced.identity.programs.begin(),
          {flagman::real_path(script), digest(read_file_or_empty(script))});
    }
    add_variables(traced.identity.variables, name, Family::nvcc, *this);
  } else if (const std::string path = locate_untraced(name); !path.empty()) {
    traced = trace_file(path);
  }
  if (m_tracing.empty()) {
    m_traced.emplace(program, traced);
  }
  return traced;
}

CompilerIdentity LiveFacts::identity(std::string_view program) {
  return identity(Job{.words = {std::string(program)}});
}

CompilerIdentity LiveFacts::identity(const Job& job) {
  const Words& words = job.words;
  CompilerIdentity identity = trace(words.front()).identity;
  if (identity.programs.empty()) {
    identity.programs = {{.path = words.front()}};
  }
  for (const auto& [name, value] : job.environment) {
    if (name != "TMPDIR") {
      identity.variables[name] = value.value_or("(unset)");
    }
    if (value && only_chooses_program(name, *value)) {
      identity.merge(trace(*value).identity);
    }
  }
  const Driver* wrapper = find_driver(words.front());
  for (const std::string& word : words) {
    if (const Words chosen = compiler_chosen_by(word, wrapper); !chosen.empty()) {
      identity.merge(trace(chosen.front()).identity);
    }
  }
  const auto is_nvcc = [](const auto& program) { return program.compiler.family == Family::nvcc; };
  if (std::ranges::none_of(identity.programs, is_nvcc)) {
    return identity;
  }
  const Driver* driver = find_driver(underlying(words.front()).program);
  const bool is_wrapper = driver != nullptr && driver->dialect == Dialect::wrapper;
  std::string host =
      program_named_by(is_wrapper ? "${NVCC_WRAPPER_DEFAULT_COMPILER:-g++}" : "${NVCC_CCBIN:-gcc}");
  // The variables are read before and after the command, and may name the host compiler too.
  Words all = {words.front()};
  append(all, split_shell_words(variable("NVCC_PREPEND_FLAGS")));
  append(all, std::span(words).subspan(1));
  append(all, split_shell_words(variable("NVCC_APPEND_FLAGS")));
  const Command command = Command::parse(all, is_wrapper ? Dialect::wrapper : Dialect::nvcc);
  if (const Argument* chosen = command.find_last(Meaning::host_compiler)) {
    host = chosen->value;
  }
  const bool names_directory = contains(host, "/") && is_directory(host);
  identity.merge(trace(names_directory ? join_path(host, "gcc") : host).identity);
  return identity;
}

Compiler LiveFacts::identify(std::string_view program, bool run_scripts) {
  if (const auto known = m_compilers.find(program); known != m_compilers.end()) {
    return known->second;
  }
  std::string target = underlying(program).program;
  const Driver* driver = find_driver(target);
  if (driver != nullptr && driver->dialect == Dialect::wrapper) {
    target = nvcc();
  }
  const Traced traced = trace(target);
  const std::string& path = locate(target);
  // What another launch has asked of a script does not count, or the plan and the record would
  // depend on what the cache happens to hold.
  if (path.empty() || !(run_scripts || traced.may_ask || only_starts_compiler(path))) {
    return compiler_from_name(target);
  }
  Compiler result = version_of(path, traced.files).value_or(compiler_from_name(target));
  m_compilers.emplace(program, result);
  return result;
}

} // namespace flagman
