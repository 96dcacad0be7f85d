// Any text, read as a log and as a compilation database.
#include "fuzz.hpp"
#include "inspecting/ingest/database_reader.hpp"
#include "inspecting/ingest/log_reader.hpp"

void flagman::fuzz(std::string_view input) {
  const InputSink sink = {.command = [](const FoundCommand& found) {
    require(!found.record.asked.empty());
    return success();
  }};
  looks_like_database(input);
  llvm::consumeError(read_database(input, "fuzz.json", "/none", sink));

  LogReader reader("fuzz.log", {"/none"}, sink);
  while (!input.empty()) {
    llvm::consumeError(reader.take(take_line(input)));
  }
  llvm::consumeError(reader.finish());
}
