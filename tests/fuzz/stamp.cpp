// A program with a stamp, and a stamp's text.
#include "fuzz.hpp"
#include "inspecting/ingest/recorded_build.hpp"
#include "support/packing.hpp"

namespace flagman {
namespace {

void read_all(const RecordedBuild& build) {
  optional_of(build.read([](const Record&) { return success(); }));
}

void read_program(const std::string& path) {
  if (const auto build = optional_of(RecordedBuild::of_program(path)).value_or(std::nullopt)) {
    read_all(*build);
  }
}

} // namespace

void fuzz(std::string_view input) {
  // The checksum would keep the fuzzer away from the text.
  RecordedBuild build;
  build.stamp = optional_of(ProgramStamp::unpack(pack_frame(input)));
  if (build.stamp) {
    read_all(build);
  }

  static const File program = llvm::cantFail(File::in_memory());
  llvm::cantFail(write_file(program.path(), input));
  read_program(program.path());
  const ProgramStamp stamp = {.id = "id", .records = "a record\n"};
  if (llvm::errorToBool(write_stamp(program.path(), stamp))) {
    return;
  }
  read_program(program.path());
  // The input's last bytes choose one of those that were added, and damage it.
  std::string bytes = read_file_or_empty(program.path());
  const uint64_t choice = hash_of(input.substr(input.size() - sizeof(uint64_t)));
  bytes[input.size() + (choice % (bytes.size() - input.size()))] ^= static_cast<char>(choice >> 56);
  llvm::cantFail(write_file(program.path(), bytes));
  const auto damaged = optional_of(read_stamp(program.path())).value_or(std::nullopt);
  require(!damaged || damaged->records == stamp.records);
}

} // namespace flagman
