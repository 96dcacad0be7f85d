// The process between flagman and a program that it starts.
//
// SIGKILL gives flagman no chance to stop its compiler. The kernel can signal a child when its
// parent dies, but g++ then dies and leaves cc1plus running. A process group of the compiler's own
// would hide it from the terminal and from the build tool. So the program is the child of a keeper,
// which stays in the group, only waits, and ends all that is below it if flagman disappears.
//
// The keeper shares flagman's memory and descriptors, which costs far less than a fork. It
// therefore touches neither the heap nor errno while flagman runs.
#pragma once

#include "support/process/process_image.hpp"

#include <atomic>
#include <memory>

#include <semaphore.h>

namespace flagman {

class Keeper {
public:
  // Descriptors that the program gets in place of flagman's streams; -1 leaves a stream as it is.
  struct Streams {
    int input = -1;
    int output = -1;
    int error = -1;
  };

  Keeper() = default;
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() = default; // only once collect() has said that it has ended

  // Returns when the program has started, or has failed to.
  Status start(const Process& process, const HeldSignals& signals, Streams streams);

  int id() const { return m_id; }
  int program_id() const { return m_program_id; }

  // Whether the program has ended. If so, `outcome` is told how, and what it cost.
  bool collect(Outcome& outcome) const;

private:
  static constexpr int k_still_running = -1;

  static int keep(void* keeper);
  static int become_program(void* keeper);
  int start_program();
  void wait_for_start();
  bool wait_for_program();

  // These are valid only until the program has started.
  const ProcessImage* m_image = nullptr;
  const HeldSignals* m_signals = nullptr;
  Streams m_streams;

  std::unique_ptr<char[]> m_stacks; // NOLINT(*-avoid-c-arrays): a vector would touch every page
  size_t m_stacks_size = 0;
  std::function<void(const std::vector<int>&)> m_clean_up;
  sem_t m_started{};
  int m_flagman_id = 0;
  int m_id = 0;
  std::atomic<int> m_program_id = 0;
  std::atomic<int> m_failure = 0;              // errno, if the program could not be started
  std::atomic<int> m_status = k_still_running; // as wait() gives it
};

} // namespace flagman
