// The steps that nvcc would run for one object, as `nvcc -dryrun` lists them.
//
// It preprocesses the source once for the host and once for each GPU architecture. cudafe++ reads
// the host's text, and cicc and then ptxas read each of the others. fatbinary packs the device
// code, and the host compiler makes the object from that and from what cudafe++ wrote.
//
// The list is no public interface. Whatever does not look as expected is refused with a reason, and
// the caller then leaves the compile to nvcc.
#pragma once

#include "planning/command/job.hpp"
#include "planning/toolchain/facts.hpp"

namespace flagman {

inline constexpr std::string_view k_module_id_option = "--module_id_file_name";

struct NvccStep {
  enum class Kind : uint8_t {
    preprocess,
    list_dependencies, // nvcc does this itself
    host_front_end,
    device_front_end,
    assemble,
    pack,
    remove, // likewise
    host_compile,
  };

  Kind kind = Kind::preprocess;
  std::string line; // for sh
  Words words;
  std::string output;        // after -o, or the dependency file; may be empty
  std::vector<size_t> after; // the steps whose files it reads, the module id aside

  // The word after `option`; empty when there is none.
  std::string_view value_of(std::string_view option) const;
};

struct NvccSteps {
  VariableEdits environment; // from nvcc's profile, for every step
  std::vector<NvccStep> list;
  std::string warnings; // of nvcc's own

  // The only step of that kind, or the last; null when there is none.
  const NvccStep* find(NvccStep::Kind kind) const;
  const NvccStep& host_preprocess() const;
};

// Fails unless the job compiles one CUDA source to an object, with only such options as are known
// to do nothing but change the steps.
Status check_options_are_known(const Job& job, const Facts& facts);

// The command that lists the job's steps.
Words dry_run_words(const Job& job);

Result<NvccSteps> read_steps(std::string_view listing);

// -E shows only one of nvcc's passes, so a cache that goes by it misses any edit that only another
// sees. This command runs every pass of `nvcc_words`, and leaves their text in `directory`.
Words all_passes_words(const Words& nvcc_words, const std::string& directory);

// A digest of that text. It leaves out the paths in line markers, which are the cache's to judge.
Result<std::string> digest_of_passes(const std::string& directory);

} // namespace flagman
