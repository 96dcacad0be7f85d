// One compile on another node of the allocation.
//
// The scheduler starts a flagman there, which finds the compile in a variable and reports on
// standard output. Only that report counts. srun's own status is 0 when it loses a node, and looks
// like a failed compile when it is refused a step.
#pragma once

#include "running/chain/handover.hpp"
#include "running/supervisor/workspace.hpp"

namespace flagman {

// Shows the compiler's output and gives the node's report. The failure says why the compile has to
// run on this host, and then nothing has been shown. `name` is the step's own.
Result<Handback> compile_on_node(Handover handover, const Process& compiler,
                                 const std::string& name, Workspace& workspace);

} // namespace flagman
