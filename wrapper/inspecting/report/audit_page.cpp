// Writes the data of the audit's page, in the form that inspecting/report/page/build.js reads.
#include "inspecting/report/audit_page.hpp"

#include "inspecting/report/page.hpp"
#include "inspecting/report/report.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <cmath>

namespace flagman {
namespace {

// A source that is compiled more often than this is linked to its first commands only.
constexpr size_t k_most_links = 8;

int64_t milliseconds(double seconds) {
  return std::llround(seconds * 1000);
}

std::string line_name(const Location& location) {
  return formatted("{}:{}", location.file, location.line);
}

std::string_view usual_name(const Compiler& compiler) {
  return compiler.name.empty() ? name_of(compiler.family) : compiler.name;
}

// What a help desk asks first, as in "nvcc 13.0.48", "CUDA 13.0" and "host login1".
Words circumstances_of(const Record& record) {
  const ToolchainSummary& toolchain = record.toolchain;
  const std::vector<std::pair<std::string_view, std::string_view>> facts = {
      {usual_name(toolchain.compiler), toolchain.compiler.version},
      {usual_name(toolchain.host), toolchain.host.version},
      {"CUDA", toolchain.cuda},
      {"ROCm", toolchain.rocm},
      {"Kokkos", toolchain.kokkos},
      {"MPI", toolchain.mpi},
      {"host", record.host}};
  Words known;
  for (const auto& [label, value] : facts) {
    if (!value.empty()) {
      known.push_back(formatted("{} {}", label, value));
    }
  }
  return known;
}

std::string title_of(const Report& report) {
  Words names;
  for (const std::string& input : report.inputs) {
    names.push_back(title_name(input));
  }
  std::string title = "Audit of " + join(names, ", ");
  if (!report.machine.empty()) {
    title += " for " + report.machine;
  }
  return title;
}

void write_shown(JsonWriter& json, std::string_view key, std::string_view text) {
  json.field(key, shown_on_page(text));
}

void write_all_shown(JsonWriter& json, std::string_view key, std::span<const std::string> texts) {
  json.key(key).array([&] {
    for (const std::string& text : texts) {
      json.value(shown_on_page(text));
    }
  });
}

} // namespace

void HtmlReport::add_command(const Record& record, const Location& where,
                             std::span<const AppliedRule> would_apply) {
  const std::string& name = record.main_file();
  const std::string_view stem = stem_for_page(name);
  const size_t number = m_stems.size();
  m_stems.emplace_back(stem);
  if (m_first_start == 0) {
    m_first_start = std::floor(record.start);
  }

  std::set<std::string> names = {name, absolute_path(record.directory, record.output)};
  names.insert(where.line > 0 ? line_name(where) : where.file);
  for (const std::string& source : record.sources) {
    names.insert(absolute_path(record.directory, source));
  }
  for (const std::string& known_as : names) {
    m_by_name[hash_of(known_as)].push_back(number);
  }

  JsonWriter json;
  json.array([&] {
    json.value(stem);
    json.value(m_tables.add_words(record.asked, stem, record.spellings));
    json.array([&] {
      for (const Run& run : record.runs) {
        json.value(m_tables.add_words(run.arguments, stem, record.spellings));
      }
    });
    json.value(
        m_tables.add_text(record.sources.size() > 1 ? join(record.sources, " ") : name, stem));
    json.value(add_setting(record, where, would_apply));
    json.value(where.line);
    if (record.start > 0) {
      json.value(milliseconds(record.start - m_first_start));
      json.value(milliseconds(record.wall_seconds));
      json.value((record.peak_memory + k_mebibyte - 1) / k_mebibyte);
    }
  });
  m_commands += number == 0 ? "" : ",";
  m_commands += trim(json.take());
}

size_t HtmlReport::add_setting(const Record& record, const Location& where,
                               std::span<const AppliedRule> would_apply) {
  JsonWriter json;
  json.object([&] {
    json.field("step", name_of(record.step));
    write_shown(json, "language", record.language);
    write_shown(json, "directory", visible_shell_word(record.directory));
    write_shown(json, "log", where.line > 0 ? where.file : "");
    json.key("rules").objects(record.rules,
                              [&](const AppliedRule& rule) { write_rule(json, rule); });
    json.key("would").objects(would_apply,
                              [&](const AppliedRule& rule) { write_rule(json, rule); });
    write_all_shown(json, "circumstances", circumstances_of(record));
    write_all_shown(json, "notes", record.notes);
    json.field("failure", record.failure_text());
    write_shown(json, "output", record.diagnostics);
  });
  return m_settings.number_of(json.take());
}

void HtmlReport::write_rule(JsonWriter& json, const AppliedRule& rule) {
  write_shown(json, "id", rule.id);
  write_shown(json, "why", rule.why);
  write_shown(json, "origin", rule.origin.text());
  json.key("edits").objects(rule.edits, [&](const Edit& edit) {
    json.field("action", name_of(edit.action));
    write_all_shown(json, "removed", masked(edit.removed));
    write_all_shown(json, "added", masked(edit.added));
  });
}

void HtmlReport::write_finding(JsonWriter& json, const Finding& finding) {
  write_shown(json, "id", finding.id);
  json.field("severity", finding.severity);
  write_shown(json, "message", finding.message);
  write_shown(json, "fix", finding.fix);
  write_shown(json, "link", finding.link);
  if (finding.diagnosis) {
    json.key("failure").object([&] { write_cause(json, *finding.diagnosis); });
  }
  json.key("locations").array([&] {
    for (const Location& location : finding.locations) {
      json.array([&] { write_location(json, location); });
    }
  });
}

void HtmlReport::write_cause(JsonWriter& json, const Diagnosis& diagnosis) {
  json.field("likely", diagnosis.advice.likely);
  json.key("command").array([&] {
    for (const std::string& word : masked(diagnosis.command)) {
      json.value(visible_shell_word(word));
    }
  });
  write_shown(json, "output", join(diagnosis.output, "\n"));
  write_all_shown(json, "checked", diagnosis.checked);
  write_shown(json, "rule", diagnosis.advice.rule);
}

// Its texts have the stem of its first command taken out.
void HtmlReport::write_location(JsonWriter& json, const Location& location) {
  const std::span<const size_t> commands = commands_at(location);
  std::string_view stem;
  if (!commands.empty()) {
    stem = m_stems[commands.front()];
  }
  json.value(m_tables.add_text(location.file, stem));
  json.value(location.line);
  json.value(m_tables.add_text(location.subject, stem));
  json.value(m_tables.add_text(location.evidence, stem));
  json.value(m_tables.add_text(location.seen_in, stem));
  for (const size_t command : commands.first(std::min(commands.size(), k_most_links))) {
    json.value(command);
  }
}

std::span<const size_t> HtmlReport::commands_at(const Location& location) const {
  for (const std::string& name : {line_name(location), location.seen_in, location.file}) {
    const auto found = m_by_name.find(hash_of(name));
    if (!name.empty() && found != m_by_name.end()) {
      return found->second;
    }
  }
  return {};
}

std::string HtmlReport::page(const Report& report) {
  JsonWriter json;
  json.object([&] {
    write_all_shown(json, "inputs", report.inputs);
    json.field("compiles", report.compiles);
    json.field("links", report.links);
    json.field("firstStart", milliseconds(m_first_start));
    json.field("inBaseline", report.in_baseline);
    json.key("findings").objects(report.findings.all, [&](const Finding& finding) {
      write_finding(json, finding);
    });
    const std::set<std::string>& unchecked = report.findings.unchecked;
    write_all_shown(json, "unchecked", Words(unchecked.begin(), unchecked.end()));
  });
  return page_as_html(
      {.kind = Page::Kind::audit,
       .title = title_of(report),
       .data = formatted(R"({{"report":{},"texts":{},"lists":{},"settings":{},"commands":[{}]}})",
                         json.take(), m_tables.texts_as_json(), m_tables.lists_as_json(),
                         m_settings.as_json(), m_commands),
       .plain_text = report_as_text(report, false)});
}

} // namespace flagman
