#include "launch/failure_notes.hpp"

#include <llvm/Support/ConvertUTF.h>

#include <algorithm>

namespace flagman {
namespace {

bool is_utf8(std::string_view text) {
  const auto* start = reinterpret_cast<const llvm::UTF8*>(text.data());
  return llvm::isLegalUTF8String(&start, start + text.size()) != 0;
}

} // namespace

Words notes_on_failure(std::span<const Hazard> hazards, const Subject& subject,
                       std::string_view diagnostics) {
  const Words lines = split(without_colours(diagnostics), "\n");
  Words notes;
  for (const Hazard& hazard : hazards) {
    const auto symptom = std::ranges::find_if(hazard.symptoms, [&](const Symptom& candidate) {
      return std::ranges::any_of(
                 lines, [&](const std::string& line) { return candidate.shows_in_line(line); }) &&
             candidate.reads_output_of(subject);
    });
    if (symptom != hazard.symptoms.end()) {
      notes.push_back(formatted("{} [{}]\n  fix: {}", symptom->why, hazard.id, symptom->fix));
    }
  }
  // nvcc points at the line that uses such a macro, where nothing looks wrong.
  for (const Argument& argument : subject.command.arguments) {
    if (argument.meaning() == Meaning::define && !is_utf8(argument.value) &&
        contains(diagnostics, "invalid multibyte")) {
      notes.push_back(formatted("nvcc reads only UTF-8, and the macro {} holds other bytes; write "
                                "them as escapes such as \\351",
                                macro_name(argument.value)));
    }
  }
  return notes;
}

} // namespace flagman
