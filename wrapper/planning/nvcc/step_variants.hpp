// Other ways to run three of nvcc's steps, which give the same code sooner.
#pragma once

#include "planning/nvcc/steps.hpp"

namespace flagman {

// The front ends have to agree on a module id, which cudafe++ writes and cicc reads. This line has
// cicc work the id out itself, and write it to `path`.
std::string line_with_own_module_id(const NvccStep& device_front_end, const std::string& path);

// Whether ptxas will take long enough over this text for the variants below to gain anything.
bool is_large_ptx(std::string_view ptx);

// How many threads ptxas can keep busy with `ptx`, since each takes whole kernels. It is 1 unless
// the step's options are known to give the same code and messages with threads.
size_t useful_threads(const NvccStep& assemble, std::string_view ptx);
// Empty if the line is not as expected, and so for the lines below.
std::string line_with_threads(const NvccStep& assemble, size_t threads, const std::string& output);

// The host compiler needs nothing from ptxas but the numbers in the C file that fatbinary writes.
// With a file that has an `.include` in their place, it can compile to assembly while ptxas runs.
struct PackedCode {
  std::string numbers; // as lines for the assembler
  std::string frame;   // the C text, which includes those from a file and is silent on their count
};
PackedCode take_apart(std::string_view packed, const std::string& numbers_path);

// Where the step writes its C file.
std::string packed_path(const NvccStep& pack);
// Writes such a file into `directory`, without any device code.
std::string line_without_code(const NvccStep& pack, const std::string& directory);

// The host compiler also needs the stub of one cicc, which launches and registers the kernels.
bool writes_stub_for_host(const NvccStep& device_front_end, const NvccSteps& steps);
std::string stub_path(const NvccStep& device_front_end);
// Writes the same stub into `directory`, but spends no time on the kernels.
std::string line_for_stub_alone(const NvccStep& device_front_end, const std::string& directory);
// Whether it has so many kernels that cicc will take long over them.
bool is_large_stub(std::string_view stub);

// Whether the host compiler is GCC, and no option has it go by the name of its output.
bool can_stop_at_assembly(const NvccSteps& steps);
const std::string& source_of(const NvccStep& host_compile);
// The two halves of the step.
std::string line_to_assembly(const NvccStep& host_compile, const std::string& source,
                             const std::string& assembly);
std::string line_from_assembly(const NvccStep& host_compile, const std::string& assembly);

} // namespace flagman
