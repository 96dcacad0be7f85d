#include "audit/baseline.hpp"

#include "support/paths.hpp"

namespace flagman {
namespace {

// The fingerprints, and the id of each finding that has none.
std::set<std::string> read_known(JsonReader& json, bool& has_findings) {
  std::set<std::string> known;
  const auto read_finding = [&] {
    std::string id;
    bool has_fingerprint = false;
    const auto read_location = [&](std::string_view key) {
      has_fingerprint = has_fingerprint || key == "fingerprint";
      key == "fingerprint" ? void(known.insert(json.string())) : json.skip();
    };
    json.object([&](std::string_view key) {
      if (key == "locations") {
        json.array([&] { json.object(read_location); });
      } else {
        key == "id" ? json.read(id) : json.skip();
      }
    });
    if (!has_fingerprint) {
      known.insert(id);
    }
  };
  json.object([&](std::string_view key) {
    has_findings = has_findings || key == "findings";
    key == "findings" ? json.array(read_finding) : json.skip();
  });
  return known;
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
  bool has_findings = false;
  const std::set<std::string> known = read_known(json, has_findings);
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

} // namespace flagman
