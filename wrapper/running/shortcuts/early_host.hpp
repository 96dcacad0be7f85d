// Compiles the host code to assembly while the device code is still being made.
//
// The host compiler includes two files from the device's side, and here gets stand-ins for both, in
// a directory of its own. Its assembly is used only if they turn out to match the real ones.
//
// - fatbinary's has the device code as numbers. Its stand-in has an `.include` in their place.
// - cicc's stub launches and registers the kernels. It is whole only when cicc ends, so where cores
//   abound, a second cicc that does not optimise writes it sooner.
#pragma once

#include "running/shortcuts/guesses.hpp"

namespace flagman {

class EarlyHostCompile {
public:
  // `may_be_long` is false for a file that is known to compile quickly.
  EarlyHostCompile(StepTasks& graph, bool may_be_long);

  // Each adds a guess. The first two belong before the last ptxas, which would
  // leave them no core. `preprocess` is the task whose text `cicc` reads.
  void add_quick_stub(const NvccStep& cicc, size_t preprocess);
  size_t add_empty_frame(size_t host_front_end);
  size_t add_assembly(size_t empty_frame);

  // Is told of each step that has ended.
  void note_end(const NvccStep& step);

  // The last step: the assembler if the guesses hold, and otherwise the step as listed.
  Result<TaskWork> finish();
  // Puts the compiler's messages before the assembler's.
  void add_messages(Outcome& outcome) const;

  // For the record's note. Empty unless the assembly was used.
  std::string remark() const;

private:
  bool is_stub_wrong() const { return m_real_stub && m_real_stub != m_stub; }
  Result<TaskWork> begin_empty_frame();
  Result<TaskWork> begin_assembly();
  std::string beside_source(std::string_view path) const;

  StepTasks& m_graph;
  const bool m_may_be_long;
  const std::string m_directory; // of the source and the stand-ins
  const bool m_is_possible;
  const NvccStep* m_stub_step = nullptr;
  StepGuess& m_quick_stub;
  StepGuess& m_empty_frame;
  StepGuess& m_assembly;
  std::string m_stub;                     // that the host compiler is given
  std::string m_frame;                    // likewise
  std::optional<std::string> m_real_stub; // once its cicc has ended
  bool m_is_before_cicc = false;
  size_t m_cicc_due = 0; // the steps that have yet to end
  size_t m_ptxas_due = 0;
  bool m_is_used = false;
};

} // namespace flagman
