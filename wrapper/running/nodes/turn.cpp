#include "running/nodes/turn.hpp"

#include "state/kept_files.hpp"
#include "support/process/children.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Each look costs a call for every launch in the queue, so those far back look less often.
constexpr double k_pause_for_each_ahead = 0.03;
constexpr double k_longest_pause = 2;

// A ticket is the build's name and then a time, so that the earlier one sorts first.
Status wait_in_queue(const SlotFile& place, const std::string& build, size_t count,
                     Workspace& workspace) {
  // Whoever looks before the time is written takes this launch to be ahead, as it may be.
  TRY_STATUS(place.write(build));
  const std::string ticket = formatted("{} {:.6f} {}", build, now(), process_id());
  TRY_STATUS(place.write(ticket));
  while (workspace.stopped_by == 0) {
    const size_t ahead = std::ranges::count_if(TRY(place.others()), [&](const std::string& other) {
      return other.starts_with(build) && other < ticket;
    });
    if (ahead < count) {
      break;
    }
    const double pause = k_pause_for_each_ahead * static_cast<double>(ahead - count + 1);
    workspace.stopped_by =
        sleep_unless_stopped(std::min(pause, k_longest_pause), workspace.signals);
  }
  return success();
}

} // namespace

Turn::Turn(std::string_view kind, std::string_view run, size_t count, Workspace& workspace) {
  if (count != SIZE_MAX) {
    m_place = optional_of(SlotFile::join(formatted("{}-{}", memory_ledger_path(), kind)));
  }
  if (m_place) {
    // A build without records has no name for its run, but it has an allocation.
    const std::string build = std::string(run) + variable("SLURM_JOB_ID") + variable("FLUX_URI");
    llvm::consumeError(wait_in_queue(*m_place, digest(build), count, workspace));
  }
}

// A keeper that was started meanwhile shares the slot's lock, and may hold it for longer.
Turn::~Turn() {
  if (m_place) {
    llvm::consumeError(m_place->write(""));
  }
}

} // namespace flagman
