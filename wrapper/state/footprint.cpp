#include "state/footprint.hpp"

#include "planning/toolchain/compile_variables.hpp"
#include "state/fortran_modules.hpp"
#include "state/spack_stage.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// These lead to the compiler and the rule files.
constexpr std::string_view k_steering_variables = "PATH HOME XDG_CONFIG_HOME";

void add_variables_in(std::set<std::string>& names, std::string_view text) {
  for (std::string& name : variables_named_in(text)) {
    names.insert(std::move(name));
  }
}

void add_variables_outside_options(std::set<std::string>& names, const Policy& policy) {
  for (const Rule& rule : policy.rules) {
    for (const auto& [name, text] : rule.environment) {
      add_variables_in(names, text);
    }
    for (const Condition* condition : rule.guard.conditions()) {
      if (condition->key->kind == ConditionKey::Kind::variable) {
        names.insert(condition->variable);
      }
      for (std::string& name : split(condition->key->reads.variables, " ")) {
        names.insert(std::move(name));
      }
    }
  }
  for (const Sign& sign : policy.machine.profile.gpu_from) {
    for (const auto& [name, glob] : sign.variables) {
      names.insert(name);
    }
  }
}

void add_variables(Footprint& footprint, const Policy& policy, const BuildRun& run) {
  // Their values show in the commands, so a record tells nothing new by keeping them.
  std::set<std::string> may_be_kept = variables_in_options(policy);
  std::ranges::copy(split(k_steering_variables, " "),
                    std::inserter(may_be_kept, may_be_kept.end()));
  std::set<std::string> names = may_be_kept;
  add_variables_outside_options(names, policy);
  for (const CompileVariable& known : compile_variables()) {
    if (find_variable(known.name) || run.shell.contains(known.name)) {
      names.emplace(known.name);
    }
  }
  for (const std::string& name : names) {
    const std::optional<std::string_view> value = find_variable(name);
    const std::optional<std::string_view> in_shell = value_in(run.shell, name);
    footprint.variables[name] = digest_of_value(value);
    if (value != in_shell) {
      footprint.overridden[name] = digest_of_value(in_shell);
    }
    if (value && value != in_shell && may_be_kept.contains(name)) {
      footprint.given[name] = *value;
    }
  }
}

void add_inputs(Record& record, Words paths) {
  for (const std::string& source : record.sources) {
    if (is_fortran_source(source) || listed(".i .ii .s", extension(source))) {
      paths.push_back(absolute_path(record.directory, source));
    }
  }
  for (const std::string& path : paths) {
    record.freshness.inputs[relative_path(record.directory, path)] = digest_of_file(path);
  }
}

} // namespace

std::string digest_of(const Plan& plan) {
  Words parts;
  for (const Job& job : plan.jobs) {
    append(parts, job.words);
    if (!job.isolation.id.empty()) {
      parts.push_back(job.isolation.id);
    }
    for (const auto& [name, value] : job.environment) {
      parts.push_back(formatted("{}={}", name, value.value_or("")));
    }
  }
  const std::string text = join(parts, "\n");
  return digest(plan.scratch_directory.empty() ? text
                                               : replace_all(text, plan.scratch_directory, ""));
}

std::string digest_of_compiler(const std::string& program, LiveFacts& facts) {
  // FLAGMAN_CXX and its like may hold options besides the compiler.
  const Driver* driver = program.starts_with("flagman-") ? find_driver(program) : nullptr;
  const std::string chosen = driver != nullptr ? variable(driver->variables) : "";
  return digest(facts.identity(program).digest() + chosen);
}

std::string digest_of_value(std::optional<std::string_view> value) {
  return value ? digest(*value) : "";
}

std::set<std::string> variables_in_options(const Policy& policy) {
  std::set<std::string> names;
  for (const Rule& rule : policy.rules) {
    for (const std::string& text : option_texts(rule)) {
      add_variables_in(names, text);
    }
  }
  return names;
}

std::set<std::string> variables_read_by(const Policy& policy) {
  std::set<std::string> names = variables_in_options(policy);
  add_variables_outside_options(names, policy);
  // Spack sets it for the build alone, so it has not changed when a shell lacks it.
  if (!find_variable(k_spack_spec_variable)) {
    names.erase(std::string(k_spack_spec_variable));
  }
  return names;
}

Footprint footprint_of(const CompileRequest& request, const Plan& plan, const Policy& policy,
                       const BuildRun& run, const std::string& called, LiveFacts& facts) {
  Footprint footprint = {.run = run.id,
                         .root = run.root,
                         .variant = run.variant,
                         .plan = digest_of(plan),
                         .redirected_to = request.redirected_to};
  if (request.kokkos) {
    footprint.kokkos_launch = {request.kokkos->kokkos_compiler, request.kokkos->cxx_compiler};
  }
  if (request.own_wrapper) {
    footprint.arrival.emplace_back(k_as_own_wrapper);
  }
  if (request.from_nvcc) {
    footprint.arrival.emplace_back(k_from_nvcc);
  }
  const auto add_compiler = [&](const std::string& program) {
    if (!program.empty() && !footprint.compilers.contains(program)) {
      footprint.compilers[program] = digest_of_compiler(program, facts);
    }
  };
  add_compiler(called);
  add_compiler(run.mpi_wrapper.empty() ? "" : run.mpi_wrapper.front());
  for (const EditedCommand& part : plan.decision.parts) {
    add_compiler(part.toolchain.compiler);
    add_compiler(part.toolchain.chosen);
    add_compiler(part.toolchain.host.empty() ? "" : part.toolchain.host.front());
  }
  add_variables(footprint, policy, run);
  Words words = request.words;
  for (const Job& job : plan.as_asked ? std::span<const Job>() : plan.jobs) {
    append(words, job.words);
  }
  footprint.shell_secrets = shell_secrets_in(words);
  return footprint;
}

Footprint lasting_part(Footprint footprint) {
  return {.run = std::move(footprint.run),
          .journal = std::move(footprint.journal),
          .plan = std::move(footprint.plan),
          .shell_secrets = std::move(footprint.shell_secrets),
          .compilers = std::move(footprint.compilers)};
}

void add_outputs(Record& record, const CommandSummary& summary) {
  // Some Fortran builds make their modules in a pass of their own.
  Words paths = summary.stage == Stage::syntax ? Words{} : outputs_of(record);
  if (summary.stage == Stage::preprocess && paths.empty()) { // as in gfortran -E a.F90 > a.f90
    paths = {link_target("/proc/self/fd/1").value_or("")};
    std::erase_if(paths, std::not_fn(looks_like_input));
  }
  const ModuleFiles modules = module_files_of(record, /*has_just_run=*/true);
  append(paths, modules.written);
  add_inputs(record, modules.read);
  for (const std::string& path : paths) {
    const FileStatus status = file_status(path).value_or(FileStatus{});
    if (status.type != FileStatus::Type::regular) {
      continue;
    }
    RecordedOutput output = {.path = path, .stamp = status.stamp()};
    // A program may have gigabytes, and is no member of an archive. An object from -r may be one.
    if (summary.stage != Stage::link || is_module_file(path) || extension(path) == ".o") {
      output.content = digest_of_file(path);
    }
    record.freshness.outputs.push_back(std::move(output));
  }
}

Words outputs_of(const Record& record) {
  if (!record.output.empty()) {
    return {absolute_path(record.directory, record.output)};
  }
  Words objects;
  for (const std::string& source : record.step == Step::compile ? record.sources : Words{}) {
    const std::string name = default_output(Stage::compile, {.path = source});
    objects.push_back(absolute_path(record.directory, name));
  }
  return objects;
}

} // namespace flagman
