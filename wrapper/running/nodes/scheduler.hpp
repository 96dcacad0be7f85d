// How a compile is handed to Slurm or Flux, inside an allocation. docs/nodes.md has the reasoning.
#pragma once

#include "running/memory/memory_need.hpp"
#include "state/small_cache.hpp"

namespace flagman {

// Takes "srun" or "flux", with the options that follow it, out of the chain. With any other word
// after it, the program is a launcher like any other, and stays.
Words take_scheduler(Words& chain);

// Fails, with the reason, unless this process is in an allocation.
Status check_allocation(const Words& scheduler);

// How many steps may exist at a time.
size_t most_steps(const Words& scheduler);
// How many of those may wait for room.
size_t most_requests(const Words& scheduler);

// The record's note for a compile that stays on this host.
std::string local_note(const Words& scheduler, Status reason);

// What the launches of one build have learnt of their allocation, up to when it is first asked.
class Allocation {
public:
  // `run` is that of the build tool.
  Allocation(Words scheduler, const std::string& run);

  // Fails, with the reason, if no more steps are to be started.
  Status check_is_open();

  // The scheduler's command, which `program` is to follow. `name` is the step's own. srun gives
  // up after a second without room, or as soon as another step ends.
  Process step_for(const MemoryNeed& need, const std::string& name, const Words& program);

  // After a wait in vain. No room will ever come if another step holds every core, as under
  // `srun --pty bash`, or if Slurm 22.05 has lost count of the cores along with a node.
  void close_if_stalled();

  void note_step(std::string_view number);
  void avoid(std::string_view node);
  // `messages` are the scheduler's, of a step that gave no report.
  void note_failure(std::string_view messages);

private:
  Words unfit_nodes();
  std::string question(std::string_view topic) const { return m_key + std::string(topic); }

  Words m_scheduler;
  std::string m_job; // starts the questions that outlast the build
  std::string m_key; // and the others
  SmallCache m_known;
};

// Whether srun's messages say that there may be room later.
bool found_no_room(std::string_view messages);

// Ends what may be left of the step of that name, once the scheduler's command has been stopped.
void cancel_step(const Words& scheduler, const std::string& name);

} // namespace flagman
