// A GCC-style command in nvcc's terms. docs/kokkos-scripts.md says what becomes of each option.
#pragma once

#include "planning/command/job.hpp"
#include "planning/command/summary.hpp"
#include "planning/toolchain/facts.hpp"

namespace flagman {

struct Rewrite {
  std::string nvcc;
  Words host;               // the host compiler, with any options of its own
  std::string architecture; // to ask for if the command names none; may be empty
  std::string directory;    // where the command runs
  std::string scratch;      // the start of any scratch file's path
  Facts& facts;
};

// `command` compiles or preprocesses one CUDA source.
Result<std::vector<Job>> rewrite_compile(const Command& command, const CommandSummary& summary,
                                         const Rewrite& rewrite);

// nvcc reorders a link's inputs, so the host compiler links, after a device link if one is needed.
// `relocatable_objects` are inputs that do not exist yet, but will hold relocatable device code.
Result<std::vector<Job>> rewrite_link(const Command& asked, const CommandSummary& summary,
                                      const Rewrite& rewrite, const Words& relocatable_objects);

// The options that link the CUDA runtime.
Words runtime_libraries(const Command& command, const Rewrite& rewrite);

// What the objects and static libraries of a link hold.
DeviceCode device_code_of_inputs(const Command& command, std::string_view directory, Facts& facts);

// The command for the host compiler alone, without nvcc's options.
Words host_words(const Command& command, const Words& host);

// `command` has no inputs: --version, -dumpmachine and the like.
Words rewrite_query(const Command& command, const Rewrite& rewrite);

// The rest is what compiles and links share.

// nvcc, its host compiler, the command's options that are nvcc's alone, and an architecture.
Result<Words> nvcc_words(const Command& command, const Rewrite& rewrite);

// The options that nvcc takes from NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS.
std::vector<Argument> options_from_variable(Command& command, const Facts& facts,
                                            std::string_view name);

// Puts the options of both variables where nvcc would read them.
void add_options_from_variables(Command& command, const Facts& facts);

// The name to give nvcc for `output`. If it cannot take that one, the job moves a scratch file
// there.
std::string output_for_nvcc(Job& job, const std::string& output, const Rewrite& rewrite);

} // namespace flagman
