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

void write_rules_shown(JsonWriter& json, std::span<const AppliedRule> rules) {
  json.objects(rules, [&](const AppliedRule& rule) {
    write_shown(json, "id", rule.id);
    write_shown(json, "why", rule.why);
    write_shown(json, "origin", rule.origin.text());
    json.key("edits").objects(rule.edits, [&](const Edit& edit) {
      json.field("action", name_of(edit.action));
      json.key("removed").values(masked(edit.removed), shown_on_page);
      json.key("added").values(masked(edit.added), shown_on_page);
    });
  });
}

void write_cause(JsonWriter& json, const Diagnosis& diagnosis) {
  json.field("likely", diagnosis.advice.likely);
  json.key("command").values(masked(diagnosis.command), visible_shell_word);
  write_shown(json, "output", join(diagnosis.output, "\n"));
  json.key("checked").values(diagnosis.checked, shown_on_page);
  write_shown(json, "rule", diagnosis.advice.rule);
}

// "a" for "src/a.cpp". Empty where a shell would need it quoted.
std::string_view stem_for_page(std::string_view path) {
  const std::string_view name = file_name(path);
  const std::string_view stem = name.substr(0, name.find('.'));
  return shell_quote(stem) == stem ? stem : "";
}

// No text holds this byte, since control characters are spelled out.
constexpr std::string_view k_stem_mark = "\1";

std::string with_stem_marked(std::string_view text, std::string_view stem) {
  const size_t name_at = text.rfind('/') + 1; // 0 without a slash
  const std::string_view name = text.substr(name_at);
  std::string marked(text);
  if (!stem.empty() && name.starts_with(stem) && name.substr(stem.size()).starts_with('.')) {
    marked.replace(name_at, stem.size(), k_stem_mark);
  }
  return marked;
}

} // namespace

size_t ValueTable::number_of(std::string json) {
  const auto [entry, is_new] = m_numbers.try_emplace(std::move(json), m_numbers.size());
  if (is_new) {
    m_elements += entry->second == 0 ? "" : ",";
    m_elements += trim(entry->first);
  }
  return entry->second;
}

size_t HtmlReport::add_text(std::string_view text, std::string_view stem) {
  return add_shown(with_stem_marked(shown_on_page(masked(text)), stem));
}

size_t HtmlReport::add_words(const Words& words, std::string_view stem,
                             const Variables& spellings) {
  std::vector<size_t> texts;
  const std::string none;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& previous = i > 0 ? words[i - 1] : none;
    const auto spelling = spellings.find(words[i]);
    if (spelling != spellings.end() && masked_word(words[i], previous) == words[i]) {
      texts.push_back(add_shown(visible(spelling->second)));
    } else {
      texts.push_back(add_word(previous, words[i], stem));
    }
  }
  return add_list(std::move(texts));
}

size_t HtmlReport::add_shown(std::string_view text) {
  JsonWriter json;
  json.value(text);
  return m_texts.number_of(json.take());
}

size_t HtmlReport::add_word(const std::string& previous, const std::string& word,
                            std::string_view stem) {
  std::string marked = with_stem_marked(word, stem);
  const auto known = m_plain_words.find(marked);
  if (known != m_plain_words.end() && !contains(word, k_stem_mark) && !previous.starts_with("--")) {
    return known->second;
  }
  const std::string shown = visible_shell_word(masked_word(word, previous));
  if (shown != word) {
    return add_shown(shown);
  }
  const size_t number = add_shown(marked);
  m_plain_words.emplace(std::move(marked), number);
  return number;
}

// A list is stored whole, as [text, ...], or as the few changes that make it from one that is:
// {"like": list, "but": [position, text, ...]}.
size_t HtmlReport::add_list(std::vector<size_t> texts) {
  List& last = m_last_of_length[texts.size()];
  std::vector<size_t> changes;
  for (size_t i = 0; i < last.texts.size(); ++i) {
    if (texts[i] != last.texts[i]) {
      changes.insert(changes.end(), {i, texts[i]});
    }
  }
  JsonWriter json;
  if (last.texts.empty() || changes.size() > texts.size() / 2) {
    json.values(texts);
    last = {m_lists.number_of(json.take()), std::move(texts)};
    return last.number;
  }
  if (changes.empty()) {
    return last.number;
  }
  json.object([&] {
    json.field("like", last.number);
    json.key("but").values(changes);
  });
  return m_lists.number_of(json.take());
}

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
    json.value(add_words(record.asked, stem, record.spellings));
    json.values(record.runs,
                [&](const Run& run) { return add_words(run.arguments, stem, record.spellings); });
    json.value(add_text(record.sources.size() > 1 ? join(record.sources, " ") : name, stem));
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
    write_rules_shown(json.key("rules"), record.rules);
    write_rules_shown(json.key("would"), would_apply);
    json.key("circumstances").values(circumstances_of(record), shown_on_page);
    json.key("notes").values(record.notes, shown_on_page);
    json.field("failure", record.failure_text());
    write_shown(json, "output", record.diagnostics);
  });
  return m_settings.number_of(json.take());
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

// Its texts have the stem of its first command taken out.
void HtmlReport::write_location(JsonWriter& json, const Location& location) {
  const std::span<const size_t> commands = commands_at(location);
  std::string_view stem;
  if (!commands.empty()) {
    stem = m_stems[commands.front()];
  }
  json.value(add_text(location.file, stem));
  json.value(location.line);
  json.value(add_text(location.subject, stem));
  json.value(add_text(location.evidence, stem));
  json.value(add_text(location.seen_in, stem));
  for (const size_t command : commands.first(std::min(commands.size(), k_most_links))) {
    json.value(command);
  }
}

void HtmlReport::write_logged_failure(JsonWriter& json, const LoggedFailure& failure) {
  const std::span<const size_t> commands = commands_at({failure.log, failure.line});
  if (failure.nth >= commands.size()) {
    return;
  }
  json.object([&] {
    json.field("command", commands[failure.nth]);
    write_shown(json, "output", failure.output);
    write_shown(json, "id", failure.cause.id);
    json.field("likely", failure.cause.likely);
    json.field("message", add_text(failure.cause.why, ""));
    json.field("fix", add_text(failure.cause.fix, ""));
  });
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
    json.key("inputs").values(report.inputs, shown_on_page);
    json.field("compiles", report.compiles);
    json.field("links", report.links);
    json.field("firstStart", milliseconds(m_first_start));
    json.field("inBaseline", report.in_baseline);
    json.key("findings").objects(report.findings.all, [&](const Finding& finding) {
      write_finding(json, finding);
    });
    json.key("loggedFailures").array([&] {
      for (const LoggedFailure& failure : report.logged_failures) {
        write_logged_failure(json, failure);
      }
    });
    json.key("unchecked").values(report.findings.unchecked, shown_on_page);
  });
  return page_as_html(
      {.modules = "elements address search build command command_search command_list findings "
                  "timeline audit",
       .title = title_of(report),
       .data = formatted(R"({{"report":{},"texts":{},"lists":{},"settings":{},"commands":[{}]}})",
                         json.take(), m_texts.as_json(), m_lists.as_json(), m_settings.as_json(),
                         m_commands),
       .plain_text = report_as_text(report, false)});
}

} // namespace flagman
