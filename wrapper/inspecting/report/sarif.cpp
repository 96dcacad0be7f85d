// SARIF 2.1.0, which code hosts and editors show next to the source.
//
// It keeps to the subset that GitHub documents under "SARIF support for code scanning". GitHub
// shows only the first location of a result, so each location of a finding is a result of its own.
#include "inspecting/report/report.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/Support/JSON.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_most_results = 25'000;       // GitHub refuses a run with more
constexpr size_t k_longest_description = 1'024; // and limits a rule's descriptions
// With this, the most results stay below GitHub's 10 MB once they are compressed.
constexpr size_t k_longest_evidence = 300;

std::string percent_encoded(std::string_view path) {
  std::string encoded;
  for (const char c : masked(path)) {
    if (llvm::isAlnum(c) || has(std::string_view("/._-~"), c)) {
      encoded += c;
    } else {
      encoded += formatted("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

// At most `limit` bytes, and no part of a character.
std::string shortened(std::string text, size_t limit) {
  constexpr std::string_view ellipsis = "...";
  if (text.size() <= limit) {
    return text;
  }
  size_t end = limit - ellipsis.size();
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) {
    --end;
  }
  return text.substr(0, end).append(ellipsis);
}

// The most locations that any one finding may show, so that all of them fit. One finding in every
// file then does not crowd out the others.
size_t locations_per_finding(std::span<const Finding> findings) {
  std::vector<size_t> counts;
  for (const Finding& finding : findings) {
    counts.push_back(finding.locations.size());
  }
  std::ranges::sort(counts);
  size_t room = k_most_results;
  for (size_t i = 0; i < counts.size(); ++i) {
    const size_t share = room / (counts.size() - i);
    if (counts[i] > share) {
      return std::max<size_t>(share, 1);
    }
    room -= counts[i];
  }
  return k_most_results;
}

class SarifWriter {
public:
  explicit SarifWriter(const Report& report)
      : m_report(report), m_root(join_path(optional_of(working_directory()).value_or("/"), "")) {}

  std::string write() && {
    m_json.object([&] {
      m_json.field("$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                              "sarif-schema-2.1.0.json");
      m_json.field("version", "2.1.0");
      m_json.key("runs").array([&] { m_json.object([&] { write_run(); }); });
    });
    return m_json.take();
  }

private:
  void write_run() {
    m_json.key("tool").object([&] { m_json.key("driver").object([&] { write_driver(); }); });
    m_json.key("results").array([&] { write_results(); });
    m_json.key("invocations").array([&] { m_json.object([&] { write_invocation(); }); });
  }

  void write_driver() {
    std::map<std::string_view, const Finding*> by_id;
    for (const Finding& finding : m_report.findings.all) {
      by_id.emplace(finding.id, &finding);
    }
    m_json.field("name", "flagman");
    m_json.field("version", FLAGMAN_VERSION);
    m_json.key("rules").objects(by_id, [&](const auto& entry) { write_rule(*entry.second); });
  }

  // A required text may not be empty.
  void write_rule(const Finding& finding) {
    const std::string& description = finding.message.empty() ? finding.id : finding.message;
    const size_t sentence_end = std::min(description.find(". "), description.size());
    m_json.field("id", finding.id);
    write_text("shortDescription", description.substr(0, sentence_end + 1), k_longest_description);
    write_text("fullDescription", description, k_longest_description);
    write_text("help", finding.fix.empty() ? description : finding.fix);
    if (finding.link.starts_with("http")) {
      m_json.field("helpUri", finding.link);
    }
    m_json.key("defaultConfiguration").object([&] { m_json.field("level", finding.severity); });
  }

  void write_results() {
    const size_t share = locations_per_finding(m_report.findings.all);
    size_t room = k_most_results;
    for (const Finding& finding : m_report.findings.all) {
      const size_t count = std::min({finding.locations.size(), share, room});
      for (const Location& location : std::span(finding.locations).first(count)) {
        m_json.object([&] { write_result(finding, location); });
      }
      room -= count;
      m_left_out += finding.locations.size() - count;
    }
  }

  void write_result(const Finding& finding, const Location& location) {
    m_json.field("ruleId", finding.id);
    m_json.field("level", finding.severity);
    const std::string& description = finding.message.empty() ? finding.id : finding.message;
    write_text("message", trim(description + " " + finding.fix));
    m_json.key("locations").array([&] {
      m_json.object([&] {
        m_json.key("physicalLocation").object([&] { write_place(location); });
        write_text("message", location.evidence.empty() ? finding.id : location.evidence,
                   k_longest_evidence);
      });
    });
    // GitHub follows an alert from one commit to the next by this key alone.
    const std::string print = fingerprint(finding, location);
    m_json.key("partialFingerprints").object([&] {
      m_json.field("flagman/v1", print);
      m_json.field("primaryLocationLineHash", formatted("{}:{}", print, ++m_occurrences[print]));
    });
  }

  // A line is required, so what concerns a whole file stands at its first.
  void write_place(const Location& location) {
    m_json.key("artifactLocation").object([&] { m_json.field("uri", uri_of(location.file)); });
    m_json.key("region").object(
        [&] { m_json.field("startLine", std::max<size_t>(location.line, 1)); });
  }

  // Relative to the working directory where it can be, which is how a code host finds the file. It
  // does not follow symbolic links.
  std::string uri_of(const std::string& file) const {
    const std::string path = real_path(absolute_path(m_root, file));
    if (path.starts_with(m_root)) {
      return percent_encoded(path.substr(m_root.size()));
    }
    return "file://" + percent_encoded(path);
  }

  void write_invocation() {
    Words notes(m_report.findings.unchecked.begin(), m_report.findings.unchecked.end());
    if (m_left_out > 0) {
      notes.push_back(formatted("{} more are left out, since GitHub takes at most {} results; "
                                "--format json lists them all",
                                m_left_out, k_most_results));
    }
    m_json.field("executionSuccessful", m_report.without_commands.empty());
    m_json.key("workingDirectory").object([&] {
      m_json.field("uri", "file://" + percent_encoded(m_root));
    });
    m_json.key("toolExecutionNotifications").objects(notes, [&](const std::string& note) {
      write_text("message", note);
    });
  }

  // Unlike flagman's own JSON, SARIF has to be UTF-8.
  void write_text(std::string_view key, std::string_view text, size_t limit = SIZE_MAX) {
    std::string shown = visible(masked(text));
    if (!llvm::json::isUTF8(shown)) {
      shown = llvm::json::fixUTF8(shown);
    }
    m_json.key(key).object([&] { m_json.field("text", shortened(std::move(shown), limit)); });
  }

  const Report& m_report;
  std::string m_root; // the working directory, with a slash at its end
  JsonWriter m_json{5};
  std::map<std::string, size_t> m_occurrences; // of each fingerprint
  size_t m_left_out = 0;
};

} // namespace

std::string report_as_sarif(const Report& report) {
  return SarifWriter(report).write();
}

} // namespace flagman
