// Finds the compiles and links in the text that a build printed. Nothing in it is ever run.
#pragma once

#include "inspecting/ingest/input.hpp"

namespace flagman {

// Gets one line as it stands in the file.
using LineSink = llvm::function_ref<Status(std::string_view line)>;

// `each_line` passes on the whole log. The build may have started in any of `directories`.
Status read_log(llvm::function_ref<Status(LineSink take)> each_line, std::string name,
                Words directories, const InputSink& sink);

} // namespace flagman
