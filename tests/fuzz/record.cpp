// A journal. Whatever is read from it must survive being written again.
#include "fuzz.hpp"
#include "inspecting/ingest/recorded_build.hpp"
#include "support/files.hpp"

void flagman::fuzz(std::string_view input) {
  static const File journal = llvm::cantFail(File::in_memory());
  llvm::cantFail(write_file(journal.path(), input));
  optional_of(RecordedBuild::of_journal(journal.path()).read([](const Record& record) {
    Record again;
    require(parse_record(record_line(record), again) && again.asked == record.asked);
    return success();
  }));
}
