// A stamped program, a stamp's packed bytes, and its text.
#include "fuzz.hpp"
#include "inspecting/ingest/recorded_build.hpp"
#include "support/packing.hpp"

namespace {

void read_all(const flagman::RecordedBuild& build) {
  flagman::optional_of(build.read([](const flagman::Record&) { return flagman::success(); }));
}

} // namespace

void flagman::fuzz(std::string_view input) {
  static const File program = llvm::cantFail(File::in_memory());
  llvm::cantFail(write_file(program.path(), input));
  if (const auto build =
          optional_of(RecordedBuild::of_program(program.path())).value_or(std::nullopt)) {
    read_all(*build);
  }
  // A checksum would keep the fuzzer away from the text.
  RecordedBuild build;
  build.stamp = optional_of(ProgramStamp::unpack(packed(input)));
  if (build.stamp) {
    read_all(build);
    require(llvm::cantFail(ProgramStamp::unpack(build.stamp->pack())).records ==
            build.stamp->records);
  }
  // Whatever takes a stamp gives it back.
  const ProgramStamp stamp = {.id = "id", .records = "a record\n"};
  if (!llvm::errorToBool(write_stamp(program.path(), stamp))) {
    const auto again = optional_of(read_stamp(program.path())).value_or(std::nullopt);
    require(again && again->records == stamp.records);
  }
}
