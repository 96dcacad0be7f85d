// Any text as the output of a command that failed, which always gets a diagnosis.
#include "fuzz.hpp"
#include "inspecting/diagnose/first_cause.hpp"
#include "inspecting/diagnose/output_lines.hpp"
#include "state/kept_output.hpp"

void flagman::fuzz(std::string_view input) {
  static const Catalogue catalogue(llvm::cantFail(Policy().failures()));
  const Record record = {.directory = "/none",
                         .sources = {"a.cpp"},
                         .asked = {"g++", "-c", "a.cpp"},
                         .exit_status = 1,
                         .diagnostics = kept_output(input)};
  const std::optional<Diagnosis> diagnosis =
      diagnose_command(record, catalogue, [](std::string_view) { return HazardSign(); });
  require(diagnosis && !diagnosis->errors.empty());
  without_echoed_source(input);
}
