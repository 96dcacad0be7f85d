// An audit's result for a person. Each finding reads from top to bottom: cause, evidence, fix.
#include "inspecting/report/report.hpp"
#include "support/console.hpp"
#include "support/secrets.hpp"

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_shown_unchecked = 10;
constexpr size_t k_shown_causes = 6;
// A link can name ten thousand objects.
constexpr size_t k_max_command = 1500;

std::string text_of(const Location& location) {
  std::string place = location.file;
  if (location.line > 0) {
    place += formatted(":{}", location.line);
  }
  if (!location.subject.empty() && !contains(location.evidence, location.subject)) {
    place += formatted(" ({})", location.subject);
  }
  if (location.evidence.empty()) {
    return place;
  }
  // A compiler's message names its own place.
  if (location.line == 0 || !location.evidence.starts_with(location.file)) {
    return place + ": " + location.evidence;
  }
  if (location.seen_in.empty()) {
    return location.evidence;
  }
  return formatted("{}: {} [{}]", place,
                   llvm::StringRef(location.evidence).split(": ").second.str(), location.seen_in);
}

std::string summary_of(const Report& report) {
  Words counts;
  for (const char* severity : {"error", "warning", "note"}) {
    if (const auto count = std::ranges::count(report.findings.all, severity, &Finding::severity)) {
      counts.push_back(counted(static_cast<size_t>(count), severity));
    }
  }
  std::string result = join(counts, ", ");
  if (counts.empty()) {
    const bool saw_nothing = report.without_commands.size() == report.inputs.size();
    result = saw_nothing ? "nothing to check" : "no findings";
  }
  if (report.in_baseline > 0) {
    result += formatted(", besides {} in the baseline", report.in_baseline);
  }
  const std::string machine =
      report.machine.empty() ? "no known machine (see --machine)" : report.machine;
  return formatted("{} and {}, for {}: {}", counted(report.compiles, "compile"),
                   counted(report.links, "link"), machine, result);
}

class TextWriter {
public:
  explicit TextWriter(bool for_terminal) : m_for_terminal(for_terminal) {}

  void add_headline(const Finding& finding) {
    constexpr std::array severity_styles = {Style::cyan, Style::yellow, Style::red};
    const bool is_likely = finding.diagnosis && finding.diagnosis->advice.likely;
    const Style style = severity_styles.at(static_cast<size_t>(rank_of(finding.severity)));
    const std::string place = finding.diagnosis ? finding.diagnosis->place : "";
    const std::string headline =
        formatted("{}{}{}", place.empty() ? "" : place + ": ",
                  is_likely ? "Likely, but not certain: " : "", trim(finding.message));
    m_text +=
        formatted("{} {} {}\n", paint(style, finding.severity + ":"), paint(Style::bold, headline),
                  paint(Style::faint, formatted("[{}]", finding.id)));
  }

  void add_finding(const Finding& finding) {
    add_headline(finding);
    if (finding.diagnosis) {
      add_diagnosis(*finding.diagnosis, finding.locations);
    } else {
      add_locations("It shows here:", finding.locations);
    }
    add_sentence("To fix it:", finding.fix);
    if (finding.diagnosis) {
      add_block("This rule in flagman.toml does so:", split(finding.diagnosis->advice.rule, "\n"));
    }
    add_sentence("See", finding.link);
  }

  void add_line(std::string_view text) { m_text += clean(text) + "\n"; }

  void add_unchecked(const std::set<std::string>& reasons) {
    size_t count = 0;
    for (const std::string& reason : reasons) {
      if (++count <= k_shown_unchecked) {
        m_text += formatted("{} {}\n", paint(Style::faint, "not checked:"), clean(reason));
      }
    }
    if (count > k_shown_unchecked) {
      m_text += formatted("{} and {} more\n", paint(Style::faint, "not checked:"),
                          count - k_shown_unchecked);
    }
  }

  void add_sentence(std::string_view start, std::string_view rest) {
    if (!rest.empty()) {
      m_text += formatted("  {} {}\n", paint(Style::faint, start), clean(rest));
    }
  }

  void add_block(std::string_view heading, const Words& lines) {
    if (!lines.empty()) {
      m_text += formatted("  {}\n", paint(Style::faint, heading));
    }
    for (const std::string& line : lines) {
      m_text += formatted("    {}\n", clean(line));
    }
  }

  std::string take() { return std::move(m_text); }

private:
  static std::string clean(std::string_view text) { return visible(masked(without_colours(text))); }

  std::string paint(Style style, std::string_view text) const {
    return m_for_terminal ? styled(Stream::out, style, clean(text)) : clean(text);
  }

  void add_locations(std::string_view heading, std::span<const Location> locations) {
    Words lines;
    for (const Location& location :
         locations.first(std::min(locations.size(), k_shown_locations))) {
      lines.push_back(text_of(location));
    }
    if (locations.size() > k_shown_locations) {
      lines.push_back(formatted("and {} more, which --format json lists",
                                locations.size() - k_shown_locations));
    }
    add_block(heading, lines);
  }

  void add_diagnosis(const Diagnosis& diagnosis, std::span<const Location> locations) {
    // In a log each location is a line, and in a recorded build it is a command.
    const Location& first = locations.front();
    std::string log_line = first.seen_in;
    if (log_line.empty() && diagnosis.is_from_log) {
      log_line = formatted("{}:{}", first.file, first.line);
    }
    add_block(diagnosis.is_from_log ? formatted("The log shows it at {}:", log_line)
                                    : "The command printed:",
              diagnosis.output);
    if (!diagnosis.command.empty()) {
      std::string command = shell_line(masked(diagnosis.command));
      if (command.size() > k_max_command) {
        command.resize(k_max_command);
        command += " ... (--format json has all of it)";
      }
      add_block(diagnosis.is_from_log ? "The command was:"
                                      : formatted("It ran in {}:", diagnosis.directory),
                {command});
    }
    if (!diagnosis.is_from_log && !diagnosis.command.empty()) {
      add_locations("The same goes for:", locations.subspan(1));
    }
    add_block("On the machine:", diagnosis.checked);
    add_block("Tried in scratch:", diagnosis.tried);
  }

  bool m_for_terminal;
  std::string m_text;
};

} // namespace

std::string report_as_text(const Report& report, bool for_terminal) {
  TextWriter text(for_terminal);
  for (const Finding& finding : report.findings.all) {
    text.add_finding(finding);
    text.add_line("");
  }
  text.add_unchecked(report.findings.unchecked);
  text.add_line(summary_of(report));
  return text.take();
}

std::string causes_as_text(const Report& report) {
  TextWriter text(true);
  const std::span<const Finding> causes = report.findings.all;
  if (const std::optional<Diagnosis>& first = causes.front().diagnosis;
      first && (first->is_from_log || !first->doing.empty())) {
    text.add_line(first->doing.empty() ? "It failed."
                                       : formatted("It failed while {}.", first->doing));
  }
  text.add_finding(causes.front());
  if (causes.size() > 1) {
    text.add_line(formatted("\nApart from that, {}:", counted(causes.size() - 1, "further cause")));
  }
  for (const Finding& further : causes.subspan(1, std::min(causes.size(), k_shown_causes) - 1)) {
    text.add_headline(further);
    text.add_sentence("To fix it:", further.fix);
    if (further.diagnosis && !further.diagnosis->tried.empty()) {
      text.add_block("Tried in scratch:", further.diagnosis->tried);
      text.add_block("This rule in flagman.toml does so:",
                     split(further.diagnosis->advice.rule, "\n"));
    }
  }
  if (causes.size() > k_shown_causes) {
    text.add_line("flagman audit shows the rest.");
  }
  return text.take();
}

std::string conclusion_as_text(const Report& report) {
  TextWriter text(true);
  const Conclusion& conclusion = report.conclusion;
  const std::string start =
      formatted("flagman sees no sign of a failure in {}", join(report.inputs, ", "));
  if (conclusion.ending == Ending::well) {
    text.add_line(start + ", and it ended well.");
  } else if (!conclusion.last_lines.empty()) {
    text.add_line(start + ", but cannot tell whether it ended well.");
  } else if (report.compiles + report.links > 0) {
    text.add_line(start + ": each compile and link on record has succeeded. For any other step, "
                          "give it the build's output.");
  } else {
    text.add_line(start + ".");
  }
  text.add_block("It ends with:", conclusion.last_lines);
  text.add_sentence("It went on after an error in", conclusion.passed_over);
  if (conclusion.ending == Ending::unknown && !conclusion.last_lines.empty()) {
    text.add_line(
        "If it did fail, the log may be cut short, or lack standard error, which 2>&1 adds.");
  }
  return text.take();
}

} // namespace flagman
