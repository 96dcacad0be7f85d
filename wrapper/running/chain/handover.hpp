// What a flagman tells another that is to run one compile for it, and what it hears back.
//
// A cache has to see the compiler's own command. So nvcc's steps can overlap, and a scheduler can
// take the compile, only behind it. ccache starts a compile that it lacks through CCACHE_PREFIX,
// and that is made a second flagman. The scheduler starts a third.
#pragma once

#include "planning/command/job.hpp"
#include "running/memory/memory_need.hpp"
#include "running/nodes/node_view.hpp"

namespace flagman {

struct Handover {
  Job job; // its words, dialect, language and files, its scheduler, and whether it may overlap
  CompileLength length = CompileLength::brief;
  MemoryNeed need;
  MemoryBudget budget; // for when it runs on this host after all
  std::string run;     // of the build tool, for which what is learnt of an allocation holds

  // Only for another node.
  std::string directory;
  std::vector<Landmark> landmarks;
  double clock = 0;       // when it was sent
  size_t columns = 0;     // of the terminal that takes the messages, or 0
  unsigned file_mask = 0; // the umask, which Flux does not pass on
  bool has_one_stream = false;
};

struct Handback {
  Shortcut overlap = Shortcut::not_tried;
  Words notes;

  // Only from another node.
  std::string node;
  std::string step;    // Slurm's number
  std::string refusal; // why nothing was compiled there
  bool is_node_unfit = false;
  double start = 0;
  double end = 0;
  Outcome outcome; // its `output` is standard error
  std::string standard_output;
  std::string inner_report;        // as in Nesting
  std::vector<Landmark> landmarks; // all that the compile has read, looked for and written
  Words new_files;                 // those of them that were not there before
};

// One line of JSON each.
std::string text_of(const Handover& handover);
std::string text_of(const Handback& handback);
std::optional<Handover> read_handover(std::string_view text);
std::optional<Handback> read_handback(std::string_view text);

} // namespace flagman
