#include "inspecting/audit/report_json.hpp"

#include "inspecting/ingest/recorded_build.hpp"
#include "planning/command/quoting.hpp"
#include "support/json_object.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

void write_diagnosis(JsonWriter& json, const Diagnosis& diagnosis) {
  json.object([&] {
    json.field("likely", diagnosis.advice.likely);
    json.field_unless_empty("doing", diagnosis.doing);
    json.field_unless_empty("place", diagnosis.place);
    json.key("output").values(diagnosis.output);
    json.field_unless_empty("command", shell_line(masked(diagnosis.command)));
    json.field_unless_empty("directory", diagnosis.directory);
    json.key("checked").values(diagnosis.checked);
    if (!diagnosis.tried.empty()) {
      json.field("tried", diagnosis.tried);
    }
    json.field_unless_empty("rule", diagnosis.advice.rule);
  });
}

Diagnosis read_diagnosis(JsonReader& json) {
  Diagnosis diagnosis;
  const auto read_likely = [&] { diagnosis.advice.likely = json.boolean(); };
  const auto read_command = [&] { diagnosis.command = split_shell_words(json.string()); };
  read_object(json, "likely", read_likely, "output", diagnosis.output, "checked", diagnosis.checked,
              "command", read_command, "directory", diagnosis.directory, "rule",
              diagnosis.advice.rule, "doing", diagnosis.doing, "place", diagnosis.place);
  return diagnosis;
}

Location read_location(JsonReader& json) {
  Location location;
  const auto read_line = [&] {
    location.line = static_cast<size_t>(std::clamp(json.number(), 0.0, 1e15));
  };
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

// Those of one finding, or its id if it has none.
void read_fingerprints(JsonReader& json, std::set<std::string>& known) {
  std::string id;
  bool has_fingerprint = false;
  const auto read_fingerprint = [&] {
    has_fingerprint = true;
    known.insert(json.string());
  };
  const auto read_locations = [&] {
    json.array([&] { read_object(json, "fingerprint", read_fingerprint); });
  };
  read_object(json, "id", id, "locations", read_locations);
  if (!has_fingerprint) {
    known.insert(id);
  }
}

} // namespace

std::string report_as_json(const Report& report, llvm::function_ref<void(JsonWriter& json)> more) {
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
    json.key("unchecked").values(report.findings.unchecked);
    json.field("in_baseline", report.in_baseline);
    if (more) {
      more(json);
    }
  });
  return json.take();
}

std::string fingerprint(const Finding& finding, const Location& location) {
  static const std::string here = join_path(optional_of(working_directory()).value_or("/"), "");
  llvm::StringRef name = location.subject.empty() ? location.file : location.subject;
  if (!name.consume_front(here) && std::string_view(name).starts_with('/')) {
    name = file_name(name);
  }
  return digest(finding.id + " " + finding.severity + " " + name.str());
}

Status apply_baseline(const std::string& path, Report& report) {
  const std::string text = TRY(read_file(path));
  JsonReader json(without_bom(text));
  std::set<std::string> known;
  bool has_findings = false;
  read_object(json, "findings", [&] {
    has_findings = true;
    json.array([&] { read_fingerprints(json, known); });
  });
  if (!json.ok() || !has_findings) {
    return fail("the baseline {} is not a report of flagman audit --format json: {}", path,
                json.ok() ? R"(it has no "findings")" : json.problem());
  }
  for (Finding& finding : report.findings.all) {
    report.in_baseline += std::erase_if(finding.locations, [&](const Location& location) {
      return known.contains(finding.id) || known.contains(fingerprint(finding, location));
    });
  }
  return success();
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
