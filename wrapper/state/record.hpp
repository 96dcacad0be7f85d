// One compile or link: what was asked for, what ran, why, and how it ended.
//
// share/flagman/schemas/record.schema.json describes the stored form. Logs and compile databases
// are read into the same structure, with most of it left empty.
#pragma once

#include "planning/command/job.hpp"
#include "planning/config/policy.hpp"
#include "planning/policy/editor.hpp"
#include "support/json_reader.hpp"
#include "support/json_writer.hpp"

namespace flagman {

constexpr int k_record_format = 1;
// Every stored record starts with these bytes. They cannot occur inside a JSON string.
inline constexpr std::string_view k_record_start = R"({"format":)";

// One process that ran for the command.
struct Run {
  Words arguments;    // with response files expanded, and without the chain in front
  std::string source; // empty for a link
  std::string output;
};

struct RecordedOutput {
  std::string path; // absolute
  std::string stamp;
  std::string content; // a digest; empty for a program or a shared library
};

inline constexpr std::string_view k_as_own_wrapper = "as-nvcc-wrapper";
inline constexpr std::string_view k_from_nvcc = "from-nvcc";
inline constexpr std::string_view k_behind_cache = "behind-cache";
inline constexpr std::string_view k_asked_for_stamp = "asked-for-stamp";

// What it takes to tell whether the outputs are stale. Records before release 1.2 have none.
struct Footprint {
  std::string run;     // see BuildRun
  std::string root;    // likewise
  std::string variant; // likewise
  std::string journal; // as it was named then, which shows that a build has been moved or copied
  std::string plan;    // a digest
  std::vector<RecordedOutput> outputs;
  Variables inputs;    // by path, a digest of each module or source that a compiler may have made
  Words prerequisites; // the rule files that its dependency file names
  Words shell_secrets; // the secrets of its shell that stand in its commands

  // Digests, by name: of the compilers, of the variables that bear on the command, and of the
  // shell's value for each of those that the build has set otherwise.
  Variables compilers;
  Variables variables;
  Variables overridden;
  Variables given; // the build's own values, where the record may keep them and does not already

  // How the command arrived.
  Words arrival;
  Words kokkos_launch;
  std::string redirected_to;
};

struct Record {
  double start = 0; // seconds since the epoch
  std::string directory;
  Step step = Step::unknown;
  std::string output;
  Words sources;
  std::map<std::string, Words> members; // of each unity source that it compiled, as absolute paths
  std::string language;

  Words wrapper;         // the command of an MPI wrapper that started flagman
  Words asked;           // from the compiler on, with response files expanded
  std::vector<Run> runs; // empty when the command ran as asked
  // Not stored. Each word that a shell would have expanded, such as *.o, with how its log wrote it.
  Variables spellings;
  Words chain;
  Words bypassed; // the programs that were left out of the chain
  Shortcut host_only = Shortcut::not_tried;
  Shortcut overlap = Shortcut::not_tried;
  std::string isolation; // its id, for code that is kept apart
  std::vector<AppliedRule> rules;
  Words notes; // the reasons for its decisions, for people only

  std::string release; // of the flagman that wrote it; empty for 1.0.0
  std::string host;
  std::string node; // where a scheduler ran the compiler; empty if it ran on the host
  std::string machine;
  std::string commit; // of the sources; only a link and the first compile of a run look for it
  std::optional<Words> departed; // see departed_outputs()
  Words packs;
  std::vector<LoadedFile> rule_files;
  ToolchainSummary toolchain;
  Variables environment; // the listed toolchain variables that were set
  Footprint freshness;

  double wall_seconds = 0;
  double cpu_seconds = 0;
  uint64_t peak_memory = 0; // bytes
  int exit_status = 0;
  int signal = 0;
  std::string diagnostics; // what a failed command printed, as kept_output() cuts it

  bool is_link() const { return step == Step::link || step == Step::device_link; }
  bool failed() const { return exit_status != 0 || signal != 0; }

  // "signal 9" or "exit status 1"; empty unless it failed.
  std::string failure_text() const;

  // The file by which people know the command: its first source, or a link's output.
  const std::string& main_file() const { return sources.empty() ? output : sources.front(); }
  // Records with equal keys describe the same output, and the newest counts.
  std::string key() const;
  // The command that compiled `source`, or else the last that ran.
  const Words& as_run(std::string_view source = "") const;
};

// Fills in step, output, sources and language.
void describe(Record& record, const Command& command, const CommandSummary& summary);

// Remembers what may be a secret in its commands, since other text may quote it without its name.
void learn_secrets(const Record& record);

// One line, with its newline.
std::string record_line(const Record& record, Masking masking = Masking::certain);
void write_rules(JsonWriter& json, std::span<const AppliedRule> rules);

enum class Extent : uint8_t { key_only, whole };
// False when `line` is not a record. The memory that `record` holds is reused.
bool parse_record(std::string_view line, Record& record, Extent extent = Extent::whole);

} // namespace flagman
