// SARIF 2.1.0, which code hosts and editors show next to the source.
#include "audit/baseline.hpp"
#include "audit/report.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

// Relative to the working directory where it can be, which is how a code host finds the file.
std::string uri_of(llvm::StringRef path) {
  path.consume_front(join_path(optional_of(working_directory()).value_or("/"), ""));
  std::string uri = std::string_view(path).starts_with('/') ? "file://" : "";
  for (const char c : path) {
    uri += llvm::isAlnum(c) || has(std::string_view("/._-~"), c)
               ? std::string(1, c)
               : formatted("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

void write_text(JsonWriter& json, std::string_view key, std::string_view text) {
  json.key(key).object([&] { json.field("text", text); });
}

void write_result(JsonWriter& json, const Finding& finding) {
  json.field("ruleId", finding.id);
  json.field("level", finding.severity);
  write_text(json, "message", finding.message + " " + finding.fix);
  json.key("locations").objects(finding.locations, [&](const Location& location) {
    json.key("physicalLocation").object([&] {
      json.key("artifactLocation").object([&] { json.field("uri", uri_of(location.file)); });
      if (location.line > 0) {
        json.key("region").object([&] { json.field("startLine", location.line); });
      }
    });
    write_text(json, "message", location.evidence.empty() ? finding.id : location.evidence);
  });
  json.key("partialFingerprints").object([&] {
    json.field("flagman/v1", fingerprint(finding, finding.locations.front()));
  });
}

} // namespace

std::string report_as_sarif(const Report& report) {
  std::map<std::string_view, const Finding*> by_id;
  for (const Finding& finding : report.findings.all) {
    by_id.emplace(finding.id, &finding);
  }
  JsonWriter json(6);
  const auto write_driver = [&] {
    json.field("name", "flagman");
    json.field("version", FLAGMAN_VERSION);
    json.key("rules").objects(by_id, [&](const auto& entry) {
      json.field("id", entry.first);
      write_text(json, "shortDescription", entry.second->message);
      write_text(json, "help", entry.second->fix);
      if (entry.second->link.starts_with("http")) {
        json.field("helpUri", entry.second->link);
      }
    });
  };
  const auto write_invocation = [&] {
    json.field("executionSuccessful", report.without_commands.empty());
    json.key("toolExecutionNotifications")
        .objects(report.findings.unchecked,
                 [&](const std::string& reason) { write_text(json, "message", reason); });
  };
  const auto write_run = [&] {
    json.key("tool").object([&] { json.key("driver").object(write_driver); });
    json.key("invocations").array([&] { json.object(write_invocation); });
    json.key("results").objects(report.findings.all,
                                [&](const Finding& finding) { write_result(json, finding); });
  };
  json.object([&] {
    json.field("$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                          "sarif-schema-2.1.0.json");
    json.field("version", "2.1.0");
    json.key("runs").array([&] { json.object(write_run); });
  });
  return json.take();
}

} // namespace flagman
