#include "inspecting/diagnose/signature_checks.hpp"

#include "inspecting/diagnose/output_lines.hpp"
#include "inspecting/ingest/log_lines.hpp"
#include "inspecting/ingest/log_reader.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Why the signature has no effect on `log`; empty if it has.
std::string obstacle(std::string_view log, const Regex& regex, const FailureCase& owner,
                     const FailureKind& kind, const Catalogue& catalogue) {
  const auto is_matched = [&](const std::string& line) {
    std::string plain;
    normalize(without_tags(without_time_stamp(line)), plain);
    const auto occurs = [&](const Regex& other) { return other.occurs_in(plain); };
    return occurs(regex) && std::ranges::none_of(owner.except, occurs);
  };
  if (std::ranges::none_of(split(log, "\r\n"), is_matched)) {
    return "has no line that the signature matches";
  }
  if (owner.role < LineRole::cause || owner.role > LineRole::verdict) {
    return "";
  }
  const std::vector<Diagnosis> causes = causes_in(log, catalogue);
  if (causes.empty()) {
    return "is not taken for a failure";
  }
  const std::string& id = causes.front().advice.id;
  return id == kind.id ? "" : "is taken for " + id;
}

} // namespace

std::vector<Diagnosis> causes_in(std::string_view log, const Catalogue& catalogue) {
  Scanner scanner(catalogue);
  const auto take_command = [&](const FoundCommand& found) {
    scanner.take_command(found.record);
    return success();
  };
  const auto take_other = [&](std::string_view text, size_t line) {
    scanner.take(text, line);
    return success();
  };
  const auto each_line = [&](LineSink take) -> Status {
    while (!log.empty()) {
      TRY_STATUS(take(take_line(log)));
    }
    return success();
  };
  llvm::consumeError(read_log(each_line, "example", {"/none"},
                              {.command = take_command, .other_line = take_other}));
  scanner.finish();
  return causes_in(scanner);
}

Words check_signature(const FailureSignature& signature, const FailureCase& owner,
                      const FailureKind& kind, const Catalogue& catalogue) {
  Words faults;
  if (!signature.example.empty()) {
    const std::string fault = obstacle(signature.example, signature.regex, owner, kind, catalogue);
    if (!fault.empty()) {
      faults.push_back("the example " + fault);
    }
  }
  if (!signature.near_miss.empty() &&
      obstacle(signature.near_miss, signature.regex, owner, kind, catalogue).empty()) {
    faults.push_back("the near miss is taken for " + kind.id);
  }
  return faults;
}

} // namespace flagman
