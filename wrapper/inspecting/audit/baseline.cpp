#include "inspecting/audit/baseline.hpp"

#include "support/json_object.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// What an earlier report holds.
struct Baseline {
  std::set<std::string> known; // fingerprints, and the id of each finding that has none
  bool has_findings = false;
};

void read_finding(JsonReader& json, Baseline& baseline) {
  std::string id;
  bool has_fingerprint = false;
  const auto read_fingerprint = [&] {
    has_fingerprint = true;
    baseline.known.insert(json.string());
  };
  const auto read_locations = [&] {
    json.array([&] { read_object(json, "fingerprint", read_fingerprint); });
  };
  read_object(json, "id", id, "locations", read_locations);
  if (!has_fingerprint) {
    baseline.known.insert(id);
  }
}

Baseline read_baseline(JsonReader& json) {
  Baseline baseline;
  read_object(json, "findings", [&] {
    baseline.has_findings = true;
    json.array([&] { read_finding(json, baseline); });
  });
  return baseline;
}

} // namespace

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
  const Baseline baseline = read_baseline(json);
  const std::set<std::string>& known = baseline.known;
  if (!json.ok() || !baseline.has_findings) {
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

} // namespace flagman
