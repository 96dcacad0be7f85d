// Runs tests side by side until each has a verdict. A run that the scheduler loses is made again.
#pragma once

#include "inspecting/bisect/test_run.hpp"
#include "inspecting/workbench/workbench.hpp"

namespace flagman {

struct PlannedRun {
  std::string test; // with its marks filled in
  std::string title;
  std::string label; // "run  3"
  std::string log;
  std::string scratch; // a directory to empty for each attempt; may be none
};

class RoundRunner {
public:
  using Listener = llvm::function_ref<Status(size_t index, const RunEnding& ending)>;

  RoundRunner(Workbench& bench, const TestRequest& request) : m_bench(bench), m_request(request) {}

  Status start();
  // Passes on each verdict as it comes. Fails when one cannot be had, and leaves no job behind.
  Status run(std::span<const PlannedRun> runs, Listener take_verdict);

private:
  struct Slot {
    const PlannedRun* planned = nullptr;
    std::optional<TestRun> attempt;
    size_t losses = 0;
    bool was_doubted = false;
    bool awaits_room = false; // it was refused, perhaps because the user has too many jobs
    bool is_done = false;
    double not_before = 0;
  };

  Status run_slots(Listener take_verdict);
  Status begin(Slot& slot, Children& children);
  Status judge_returned(Listener take_verdict);
  Status settle(Slot& slot, const RunEnding& ending, Listener take_verdict);
  Status try_again(Slot& slot, const RunEnding& ending, bool was_refused);
  void say(const Slot& slot, std::string_view text);

  Workbench& m_bench;
  const TestRequest& m_request;
  std::optional<Catalogue> m_catalogue;
  std::optional<JobId> m_allocation;
  std::vector<Slot> m_slots;
  bool m_is_line_open = false;
};

// Those of all runs that have no verdict, also of a search that was killed.
void cancel_jobs_of(const Workbench& bench);

// A test's way to say that it cannot tell, as for `git bisect run`.
constexpr int k_cannot_tell_status = 125;

} // namespace flagman
