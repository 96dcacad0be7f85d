#include "audit/bundled_audit.hpp"

#include "command/quoting.hpp"
#include "record/bundle.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// Reads the value into the target that is named `key`, or skips it.
void read_text(JsonReader& json, std::string_view key,
               std::initializer_list<std::pair<std::string_view, std::string*>> targets) {
  for (const auto& [name, target] : targets) {
    if (name == key) {
      json.read(*target);
      return;
    }
  }
  json.skip();
}

size_t read_count(JsonReader& json) {
  return static_cast<size_t>(std::clamp(json.number(), 0.0, 1e15));
}

Diagnosis read_diagnosis(JsonReader& json) {
  Diagnosis diagnosis;
  json.object([&](std::string_view key) {
    if (key == "likely") {
      diagnosis.advice.likely = json.boolean();
    } else if (key == "output") {
      json.read(diagnosis.output);
    } else if (key == "checked") {
      json.read(diagnosis.checked);
    } else if (key == "command") {
      diagnosis.command = split_shell_words(json.string());
    } else {
      read_text(json, key, {{"directory", &diagnosis.directory}, {"rule", &diagnosis.advice.rule}});
    }
  });
  return diagnosis;
}

Location read_location(JsonReader& json) {
  Location location;
  json.object([&](std::string_view key) {
    if (key == "line") {
      location.line = read_count(json);
    } else {
      read_text(json, key,
                {{"file", &location.file},
                 {"evidence", &location.evidence},
                 {"subject", &location.subject},
                 {"seen_in", &location.seen_in}});
    }
  });
  return location;
}

Finding read_finding(JsonReader& json) {
  Finding finding;
  json.object([&](std::string_view key) {
    if (key == "failure") {
      finding.diagnosis = read_diagnosis(json);
    } else if (key == "locations") {
      json.array([&] { finding.locations.push_back(read_location(json)); });
    } else {
      read_text(json, key,
                {{"id", &finding.id},
                 {"severity", &finding.severity},
                 {"message", &finding.message},
                 {"fix", &finding.fix},
                 {"link", &finding.link}});
    }
  });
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

void write_diagnosis(JsonWriter& json, const Diagnosis& diagnosis, SecretMasker& masker) {
  // First, so that a secret on the command is known when the output quotes it.
  const std::string command = shell_line(masker.words(diagnosis.command));
  const auto write_lines = [&](std::string_view key, const Words& lines) {
    json.key(key).array([&] {
      for (const std::string& line : lines) {
        json.value(masker.text(line));
      }
    });
  };
  json.object([&] {
    json.field("likely", diagnosis.advice.likely);
    write_lines("output", diagnosis.output);
    json.field_unless_empty("command", command);
    json.field_unless_empty("directory", diagnosis.directory);
    write_lines("checked", diagnosis.checked);
    json.field_unless_empty("rule", masker.text(diagnosis.advice.rule));
  });
}

Status repeat_bundled_audit(Input& bundle, const CommandObserver& observer, Report& report) {
  const std::string stored = TRY(read_from_bundle(bundle.path, k_bundled_audit));
  JsonReader json(stored);
  json.object([&](std::string_view key) {
    if (key == "findings") {
      read_findings(json, report.findings);
    } else if (key == "unchecked") {
      json.array([&] { report.findings.unchecked.insert(json.string()); });
    } else {
      read_text(json, key, {{"machine", &report.machine}});
    }
  });
  if (!json.ok()) {
    return fail("{} holds a damaged audit: {}", bundle.name, json.problem());
  }
  return bundle.read({.command = [&](const FoundCommand& found) {
    const Record& record = found.record;
    ++(record.is_link() ? report.links : report.compiles);
    if (observer) {
      const std::string& named = record.sources.empty() ? record.output : record.sources.front();
      observer(record, {absolute_path(record.directory, named)}, {});
    }
    return success();
  }});
}

} // namespace flagman
