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

  const auto each_line = [&](LineSink take) {
    while (!input.empty()) {
      llvm::consumeError(take(take_line(input)));
    }
    return success();
  };
  llvm::consumeError(read_log(each_line, "fuzz.log", {"/none"}, sink));
}
