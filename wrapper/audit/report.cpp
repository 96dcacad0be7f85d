#include "audit/report.hpp"

#include "audit/baseline.hpp"
#include "support/console.hpp"

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_shown = 5; // of a finding's locations, in text

std::string text_of(const Location& location) {
  std::string text =
      location.line > 0 ? formatted("{}:{}", location.file, location.line) : location.file;
  if (!location.subject.empty() && !contains(location.evidence, location.subject)) {
    text += formatted(" ({})", location.subject);
  }
  // A diagnostic names its own place.
  if (!location.evidence.starts_with(location.file) || location.line == 0) {
    return location.evidence.empty() ? text : text + ": " + location.evidence;
  }
  return location.seen_in.empty()
             ? location.evidence
             : formatted("{}: {} [{}]", text,
                         llvm::StringRef(location.evidence).split(": ").second.str(),
                         location.seen_in);
}

std::string summary_of(const Report& report) {
  Words counts;
  for (const char* severity : {"error", "warning", "note"}) {
    if (const auto count = std::ranges::count(report.findings.all, severity, &Finding::severity)) {
      counts.push_back(counted(static_cast<size_t>(count), severity));
    }
  }
  const bool saw_nothing = report.without_commands.size() == report.inputs.size();
  return formatted(
      "{} and {}, {}: {}{}", counted(report.compiles, "compile"), counted(report.links, "link"),
      report.machine.empty() ? "for no known machine (see --machine)" : "for " + report.machine,
      counts.empty() ? (saw_nothing ? "nothing to check" : "no findings") : join(counts, ", "),
      report.in_baseline > 0 ? formatted(", besides {} in the baseline", report.in_baseline) : "");
}

} // namespace

void put_in_order(Report& report) {
  std::erase_if(report.findings.all,
                [](const Finding& finding) { return finding.locations.empty(); });
  std::ranges::sort(report.findings.all, {}, [](const Finding& finding) {
    return std::tuple(-rank_of(finding.severity), finding.id, finding.message);
  });
}

std::string report_as_text(const Report& report, bool for_terminal) {
  constexpr std::array severity_styles = {Style::cyan, Style::yellow, Style::red};
  const auto paint = [&](Style style, std::string_view text) {
    return for_terminal ? styled(Stream::out, style, text) : std::string(text);
  };
  std::string text;
  const auto add_row = [&](std::string_view label, std::string_view content) {
    text += content.empty() ? ""
                            : formatted("  {} {}\n", paint(Style::faint, formatted("{:4}", label)),
                                        without_colours(content));
  };
  for (const Finding& finding : report.findings.all) {
    text += formatted("{} {}\n",
                      paint(severity_styles.at(static_cast<size_t>(rank_of(finding.severity))),
                            finding.severity + ":"),
                      paint(Style::bold, finding.id));
    add_row("why", trim(finding.message));
    for (const Location& location :
         std::span(finding.locations).first(std::min(finding.locations.size(), k_shown))) {
      add_row("at", text_of(location));
    }
    add_row("", finding.locations.size() > k_shown
                    ? formatted("and {} more, which --format json lists",
                                finding.locations.size() - k_shown)
                    : "");
    add_row("fix", finding.fix);
    add_row("see", finding.link);
    text += "\n";
  }
  size_t count = 0;
  for (const std::string& reason : report.findings.unchecked) {
    text += ++count <= 2 * k_shown
                ? formatted("{} {}\n", paint(Style::faint, "not checked:"), reason)
                : "";
  }
  text += count > 2 * k_shown ? formatted("{} and {} more\n", paint(Style::faint, "not checked:"),
                                          count - (2 * k_shown))
                              : "";
  return text + summary_of(report) + "\n";
}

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
    json.field("unchecked",
               Words(report.findings.unchecked.begin(), report.findings.unchecked.end()));
    json.field("in_baseline", report.in_baseline);
  });
  return json.take();
}

void HtmlReport::add_command(const Record& record, std::span<const AppliedRule> would_apply) {
  JsonWriter json;
  json.object([&] {
    json.field("name", record.sources.empty() ? record.output : join(record.sources, " "));
    json.field("step", record.step);
    json.field("language", record.language);
    json.field("directory", record.directory);
    json.field("asked", shell_line(record.asked));
    json.key("run").array([&] {
      std::ranges::for_each(record.runs,
                            [&](const Run& run) { json.value(shell_line(run.arguments)); });
    });
    json.field("notes", record.notes);
    write_rules(json.key("rules"), record.rules);
    write_rules(json.key("would"), would_apply);
    json.field("start", record.start);
    json.field("seconds", record.wall_seconds);
    json.field("failed", record.failed());
  });
  m_commands += (m_commands.empty() ? "" : ",") + json.take();
}

std::string HtmlReport::page(const Report& report) const {
  constexpr std::string_view page =
#include "page.inc"
      ;
  // With no "<" in it, the data cannot end its script element. The page only ever sets it as text.
  const std::string data =
      formatted(R"({{"report":{},"commands":[{}]}})", report_as_json(report), m_commands);
  return replace_all(page, "{{data}}", replace_all(data, "<", "\\u003c"));
}

} // namespace flagman
