#include "cli/common.hpp"
#include "planning/toolchain/mpi.hpp"
#include "state/build_tree.hpp"
#include "state/live_facts.hpp"
#include "support/console.hpp"
#include "support/files.hpp"

namespace flagman {
namespace {

struct FoundCompiler {
  std::string name;
  std::string path;
  std::string behind; // the compiler that a variable puts behind a wrapper
  Compiler identity;
  std::string mpi; // that it is a wrapper of
};

std::vector<FoundCompiler> find_compilers() {
  LiveFacts facts;
  std::vector<FoundCompiler> compilers;
  for (const std::string& name :
       split("cc c++ gfortran CC ftn mpicc mpicxx mpifort nvcc hipcc", " ")) {
    const std::string program = name == "nvcc" ? facts.nvcc() : name;
    if (const std::string& path = facts.locate(program); !path.empty()) {
      FoundCompiler found = {name, path, facts.underlying(program).program, facts.compiler(program),
                             std::string(mpi_of_wrapper(program, facts))};
      if (found.behind == program) {
        found.behind.clear();
      }
      compilers.push_back(std::move(found));
    }
  }
  return compilers;
}

// An executable that was copied alone has neither the CMake module nor the other names.
Words lines_to_paste() {
  const std::string prefix = shell_quote(install_prefix());
  const std::string flagman = shell_quote(own_executable());
  if (!is_regular_file(install_prefix() + "/share/flagman/flagman.cmake")) {
    return {formatted("cmake -DCMAKE_CXX_COMPILER_LAUNCHER={} -B build", flagman),
            formatted("{} record -- make", flagman)};
  }
  return {formatted("cmake -C {}/share/flagman/flagman.cmake -B build", prefix),
          formatted("{} record -- make", flagman),
          formatted("export OMPI_CXX={0}/bin/flagman-c++ MPICH_CXX={0}/bin/flagman-c++", prefix),
          formatted("cmake -DCMAKE_CXX_COMPILER={}/libexec/flagman/nvcc_wrapper -B build", prefix)};
}

// The profile's, or else that of the first wrapper on PATH.
std::string mpi_in_use(const Machine& machine, std::span<const FoundCompiler> compilers) {
  std::string mpi = machine.profile.mpi;
  for (const FoundCompiler& compiler : compilers) {
    if (mpi.empty()) {
      mpi = compiler.mpi;
    }
  }
  return mpi;
}

void print_machine(const Machine& machine, std::span<const FoundCompiler> compilers) {
  const Profile& profile = machine.profile;
  if (machine.lineage.empty()) {
    print_row("machine", formatted("none: {}; FLAGMAN_MACHINE can name one", machine.reason));
  } else {
    print_row("machine",
              formatted("{}, because of {}", join(machine.lineage, " < "), machine.reason));
  }
  if (profile.arch.empty()) {
    print_row("gpu", "none is known for this machine");
  } else {
    print_row("gpu", formatted("{} ({}), from the profile", profile.arch, name_of(profile.gpu)));
  }
  const std::string mpi = mpi_in_use(machine, compilers);
  if (mpi.empty()) {
    print_row("mpi", "none is known for this machine, and no wrapper on PATH shows one");
  } else if (profile.mpi.empty()) {
    print_row("mpi", mpi + ", from the wrapper on PATH");
  } else {
    print_row("mpi", mpi + ", from the profile");
  }
}

std::string description_of(const FoundCompiler& compiler) {
  std::string text = compiler.path;
  if (!compiler.behind.empty()) {
    text += " runs " + compiler.behind;
  }
  if (compiler.identity.family == Family::unknown) {
    return text + ": of no known family";
  }
  return formatted("{}: {} {}", text, name_of(compiler.identity.family), compiler.identity.version);
}

void print_as_text(const Policy& policy, std::span<const FoundCompiler> compilers,
                   const std::string& journal) {
  print_row("flagman", formatted("{} at {}", FLAGMAN_VERSION, own_executable()));
  print_machine(policy.machine, compilers);
  for (const FoundCompiler& compiler : compilers) {
    print_row(compiler.name, description_of(compiler));
  }
  print_row("rules", formatted("{} in force, from the built-in files{}", policy.rules.size(),
                               policy.files.empty() ? " alone" : " and"));
  for (const LoadedFile& file : policy.files) {
    print_row("", file.path);
  }
  print_row("searched", join(policy.searched, " "));
  print_row("packs", policy.packs.empty() ? "none" : join(policy.packs, " "));
  print_row("chain", policy.chain.empty() ? "none" : shell_line(policy.chain));
  if (journal.empty()) {
    print_row("records", "none here: no .flagman or CMakeCache.txt is at or above this directory");
  } else {
    print_row("records", journal);
  }
  print_line("\nTo build through flagman, use one of:\n  {}", join(lines_to_paste(), "\n  "));
}

Result<int> run(const Arguments& arguments) {
  const Policy policy = TRY(policy_in_force(arguments));
  const std::string journal = find_build_tree(TRY(working_directory())).journal;
  const std::vector<FoundCompiler> compilers = find_compilers();
  if (!arguments.wants_json()) {
    print_as_text(policy, compilers, journal);
    return 0;
  }
  print_json(2, [&](JsonWriter& json) {
    json.field("version", FLAGMAN_VERSION);
    json.field("executable", own_executable());
    json.field("machine", policy.machine.profile.name);
    json.field("lineage", policy.machine.lineage);
    json.field("reason", policy.machine.reason);
    json.field("gpu", name_of(policy.machine.profile.gpu));
    json.field("arch", policy.machine.profile.arch);
    json.field("mpi", mpi_in_use(policy.machine, compilers));
    json.key("compilers").objects(compilers, [&](const FoundCompiler& compiler) {
      json.field("name", compiler.name);
      json.field("path", compiler.path);
      json.field("runs", compiler.behind);
      json.field("family", name_of(compiler.identity.family));
      json.field("version", compiler.identity.version);
    });
    json.key("files").objects(policy.files,
                              [&](const LoadedFile& file) { json.field("path", file.path); });
    json.field("searched", policy.searched);
    json.field("packs", policy.packs);
    json.field("chain", policy.chain);
    json.field("records", journal);
    json.field("paste", lines_to_paste());
  });
  return 0;
}

} // namespace

Subcommand doctor_subcommand() {
  return {.summary = "Say what machine, compilers and rule files were found, and why",
          .example = "flagman doctor",
          .options = {k_machine_option, k_use_option, k_format_option},
          .max_operands = 0,
          .run = run};
}

} // namespace flagman
