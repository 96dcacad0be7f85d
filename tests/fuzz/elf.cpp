// Any bytes as a program, a library, an object or an archive.
#include "planning/toolchain/elf.hpp"

#include "fuzz.hpp"
#include "planning/toolchain/archive.hpp"
#include "planning/toolchain/compiler_traces.hpp"
#include "planning/toolchain/device_code.hpp"
#include "running/isolation/device_copies.hpp"
#include "running/isolation/private_copies.hpp"

void flagman::fuzz(std::string_view input) {
  static const File file = llvm::cantFail(File::in_memory());
  llvm::cantFail(write_file(file.path(), input));
  require(!optional_of(ElfFile::read(file.path())) || is_elf(file.path()));
  local_variables_of(file.path());
  versions_defined_by(file.path());
  device_targets_in(file.path());
  driver_can_relink(file.path(), "sm_90");
  each_defined_symbol(file.path(), [&](std::string_view name) { require(contains(input, name)); });
  if (const std::optional<CompilerTraces> traces = optional_of(traces_in(input))) {
    require(traces->has_symbols || !traces->has_fast_math_startup);
    for (const CompilerTraces::Unit& unit : traces->units) {
      require(!unit.source.empty() && !unit.compiler.empty());
    }
  }
  if (std::optional<ObjectFile> object = optional_of(ObjectFile::read(std::string(input)))) {
    const Isolation isolation = {.id = "1"};
    llvm::consumeError(make_device_copies(*object, isolation, {}));
    llvm::consumeError(make_private_copies(*object, isolation, {}));
    std::move(*object).bytes();
  }
  for (const ArchiveMember& member : archive_members(input)) {
    require(contains(input, member.bytes));
  }
}
