// An audit's result for programs, as share/flagman/schemas/audit.schema.json describes it.
#include "inspecting/audit/baseline.hpp"
#include "inspecting/audit/bundled_audit.hpp"
#include "inspecting/report/report.hpp"

namespace flagman {

std::string report_as_json(const Report& report) {
  JsonWriter json(4);
  json.object([&] {
    json.field("format", 1);
    json.field("inputs", report.inputs);
    json.field("machine", report.machine);
    json.key("commands").object([&] {
      json.field("compile", report.compiles);
      json.field("link", report.links);
    });
    json.key("findings").objects(report.findings.all, [&](const Finding& finding) {
      json.field("id", finding.id);
      json.field("severity", finding.severity);
      json.field("message", finding.message);
      json.field("fix", finding.fix);
      json.field("link", finding.link);
      if (finding.diagnosis) {
        write_diagnosis(json.key("failure"), *finding.diagnosis);
      }
      json.key("locations").objects(finding.locations, [&](const Location& location) {
        json.field("file", location.file);
        if (location.line > 0) {
          json.field("line", location.line);
        }
        json.field("evidence", location.evidence);
        json.field_unless_empty("subject", location.subject);
        json.field_unless_empty("seen_in", location.seen_in);
        json.field("fingerprint", fingerprint(finding, location));
      });
    });
    json.key("unchecked").array([&] {
      for (const std::string& reason : report.findings.unchecked) {
        json.value(reason);
      }
    });
    json.field("in_baseline", report.in_baseline);
  });
  return json.take();
}

} // namespace flagman
