#include "inspecting/audit/bundled_audit.hpp"

#include "inspecting/ingest/bundle.hpp"
#include "planning/command/quoting.hpp"
#include "support/json_object.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

size_t read_count(JsonReader& json) {
  return static_cast<size_t>(std::clamp(json.number(), 0.0, 1e15));
}

Diagnosis read_diagnosis(JsonReader& json) {
  Diagnosis diagnosis;
  const auto read_likely = [&] { diagnosis.advice.likely = json.boolean(); };
  const auto read_command = [&] { diagnosis.command = split_shell_words(json.string()); };
  read_object(json, "likely", read_likely, "output", diagnosis.output, "checked", diagnosis.checked,
              "command", read_command, "directory", diagnosis.directory, "rule",
              diagnosis.advice.rule);
  return diagnosis;
}

Location read_location(JsonReader& json) {
  Location location;
  const auto read_line = [&] { location.line = read_count(json); };
  read_object(json, "file", location.file, "line", read_line, "evidence", location.evidence,
              "subject", location.subject, "seen_in", location.seen_in);
  return location;
}

Finding read_finding(JsonReader& json) {
  Finding finding;
  const auto read_failure = [&] { finding.diagnosis = read_diagnosis(json); };
  const auto read_locations = [&] {
    json.array([&] { finding.locations.push_back(read_location(json)); });
  };
  read_object(json, "id", finding.id, "severity", finding.severity, "message", finding.message,
              "fix", finding.fix, "link", finding.link, "failure", read_failure, "locations",
              read_locations);
  if (!listed("error warning note", finding.severity)) {
    json.stop("a finding has no severity");
  }
  return finding;
}

void read_findings(JsonReader& json, Findings& findings) {
  size_t order = 0;
  json.array([&] {
    Finding finding = read_finding(json);
    if (finding.diagnosis) {
      finding.diagnosis->order = order++;
    }
    const std::vector<Location> locations = std::exchange(finding.locations, {});
    const size_t index = findings.index_of(finding);
    append(findings.all[index].locations, locations);
  });
}

} // namespace

void write_diagnosis(JsonWriter& json, const Diagnosis& diagnosis) {
  const auto write_lines = [&](std::string_view key, const Words& lines) {
    json.key(key).array([&] {
      for (const std::string& line : lines) {
        json.value(line);
      }
    });
  };
  json.object([&] {
    json.field("likely", diagnosis.advice.likely);
    write_lines("output", diagnosis.output);
    json.field_unless_empty("command", shell_line(masked(diagnosis.command)));
    json.field_unless_empty("directory", diagnosis.directory);
    write_lines("checked", diagnosis.checked);
    json.field_unless_empty("rule", diagnosis.advice.rule);
  });
}

Status repeat_bundled_audit(Input& bundle, const CommandObserver& observer, Report& report) {
  const std::string stored = TRY(read_from_bundle(bundle.path, k_bundled_audit));
  JsonReader json(stored);
  const auto read_all_findings = [&] { read_findings(json, report.findings); };
  const auto read_unchecked = [&] {
    json.array([&] { report.findings.unchecked.insert(json.string()); });
  };
  read_object(json, "machine", report.machine, "findings", read_all_findings, "unchecked",
              read_unchecked);
  if (!json.ok()) {
    return fail("{} holds a damaged audit: {}", bundle.name, json.problem());
  }
  return bundle.read({.command = [&](const FoundCommand& found) {
    const Record& record = found.record;
    ++(record.is_link() ? report.links : report.compiles);
    if (observer) {
      observer(record, {absolute_path(record.directory, record.main_file())}, {});
    }
    return success();
  }});
}

} // namespace flagman
