#include "cli/common.hpp"
#include "launch/build_tree.hpp"
#include "launch/nesting.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "toolchain/live_facts.hpp"

namespace flagman {
namespace {

struct FoundCompiler {
  std::string name;
  std::string path;
  std::string behind; // the compiler that a variable puts behind a wrapper
  Compiler identity;
};

std::vector<FoundCompiler> find_compilers() {
  LiveFacts facts(Nesting{.depth = 1}.variables());
  std::vector<FoundCompiler> compilers;
  for (const std::string& name :
       split("cc c++ gfortran CC ftn mpicc mpicxx mpifort nvcc hipcc", " ")) {
    const std::string program = name == "nvcc" ? facts.nvcc() : name;
    if (const std::string& path = facts.locate(program); !path.empty()) {
      const std::string behind = facts.underlying(program).program;
      compilers.push_back({name, path, behind == program ? "" : behind, facts.compiler(program)});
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

void print_as_text(const Policy& policy, const std::string& journal) {
  const Machine& machine = policy.machine;
  print_row("flagman", formatted("{} at {}", FLAGMAN_VERSION, own_executable()));
  print_row("machine",
            machine.lineage.empty()
                ? formatted("none: {}; FLAGMAN_MACHINE can name one", machine.reason)
                : formatted("{}, because of {}", join(machine.lineage, " < "), machine.reason));
  for (const FoundCompiler& compiler : find_compilers()) {
    print_row(compiler.name,
              formatted("{}{}{}: {}", compiler.path, compiler.behind.empty() ? "" : " runs ",
                        compiler.behind,
                        compiler.identity.family.empty()
                            ? "of no known family"
                            : compiler.identity.family + " " + compiler.identity.version));
  }
  print_row("rules", formatted("{} in force, from the built-in files{}", policy.rules.size(),
                               policy.files.empty() ? " alone" : " and"));
  for (const LoadedFile& file : policy.files) {
    print_row("", file.path);
  }
  print_row("searched", join(policy.searched, " "));
  print_row("packs", policy.packs.empty() ? "none" : join(policy.packs, " "));
  print_row("chain", policy.chain.empty() ? "none" : shell_line(policy.chain));
  print_row("records",
            journal.empty()
                ? "none here: no .flagman or CMakeCache.txt is at or above this directory"
                : journal);
  print_line("\nTo build through flagman, use one of:\n  {}", join(lines_to_paste(), "\n  "));
}

Result<int> run(const Arguments& arguments) {
  const Policy policy = TRY(policy_in_force(arguments));
  const std::string journal = find_build_tree(TRY(working_directory())).journal;
  if (!arguments.wants_json()) {
    print_as_text(policy, journal);
    return 0;
  }
  print_json(2, [&](JsonWriter& json) {
    json.field("version", FLAGMAN_VERSION);
    json.field("executable", own_executable());
    json.field("machine", policy.machine.profile.name);
    json.field("lineage", policy.machine.lineage);
    json.field("reason", policy.machine.reason);
    json.key("compilers").objects(find_compilers(), [&](const FoundCompiler& compiler) {
      json.field("name", compiler.name);
      json.field("path", compiler.path);
      json.field("runs", compiler.behind);
      json.field("family", compiler.identity.family);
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
  return {.name = "doctor",
          .summary = "Say what machine, compilers and rule files were found, and why",
          .example = "flagman doctor",
          .options = {k_machine_option, k_use_option, k_format_option},
          .max_operands = 0,
          .run = run};
}

} // namespace flagman
