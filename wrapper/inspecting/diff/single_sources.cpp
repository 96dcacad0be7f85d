#include "inspecting/diff/single_sources.hpp"

#include "planning/plan/unity.hpp"
#include "support/paths.hpp"

#include <unordered_map>

namespace flagman {
namespace {

// A command without its sources, into which any one of them can be put back. Its place matters,
// since -x holds for the files after it.
class CommandWithoutSources {
public:
  CommandWithoutSources(const Words& words, const Words& sources) {
    for (const std::string& source : sources) {
      m_places[source] = SIZE_MAX;
    }
    for (const std::string& word : words) {
      if (const auto source = m_places.find(word); source != m_places.end()) {
        source->second = m_words.size();
      } else {
        m_words.push_back(word);
      }
    }
  }

  Words with(const std::string& source) const {
    Words words = m_words;
    const size_t place = std::min(m_places.at(source), words.size());
    words.insert(words.begin() + static_cast<ptrdiff_t>(place), source);
    return words;
  }

private:
  Words m_words;
  std::unordered_map<std::string_view, size_t> m_places;
};

// All that a comparison needs of a record, but for its commands and its sources.
Record circumstances_of(const Record& record) {
  return {.directory = record.directory,
          .step = record.step,
          .output = record.output,
          .language = record.language,
          .rules = record.rules,
          .release = record.release,
          .machine = record.machine,
          .toolchain = record.toolchain,
          .environment = record.environment};
}

void take_several(const Record& record, SingleSourceSink sink) {
  std::unordered_map<std::string_view, const Run*> own_runs;
  for (const Run& run : record.runs) {
    own_runs.emplace(run.source, &run);
  }
  const CommandWithoutSources asked(record.asked, record.sources);
  const CommandWithoutSources shared_run(record.as_run(), record.sources);
  Record single = circumstances_of(record);
  for (const std::string& source : record.sources) {
    single.sources = {source};
    single.asked = asked.with(source);
    if (const auto own = own_runs.find(source); own != own_runs.end()) {
      single.runs = {*own->second};
    } else if (!record.runs.empty()) {
      single.runs = {{shared_run.with(source), source}};
    }
    sink(single, absolute_path(record.directory, source));
  }
}

// A batch whose members have different rules is compiled in parts, each with a source of its own.
// Returns false when the members are not known.
bool take_members(const Record& record, PastFacts& facts, SingleSourceSink sink) {
  const Command asked = facts.parse(record.asked);
  bool has_members = false;
  const auto take_part = [&](const Record& part, const std::string& source) {
    const std::string path = absolute_path(record.directory, source);
    for (const std::string& member : unity_members(path, asked, record.directory, facts)) {
      has_members = true;
      sink(part, member);
    }
  };
  if (record.runs.size() < 2) {
    take_part(record, record.sources.front());
    return has_members;
  }
  Record part = record;
  for (const Run& run : record.runs) {
    if (!run.source.empty()) {
      part.runs = {run};
      take_part(part, run.source);
    }
  }
  return has_members;
}

} // namespace

void for_each_source(const Record& record, PastFacts& facts, SingleSourceSink sink) {
  if (record.sources.empty()) {
    sink(record, "");
    return;
  }
  if (record.sources.size() > 1) {
    take_several(record, sink);
    return;
  }
  const std::string source = absolute_path(record.directory, record.sources.front());
  if (!is_unity_source(source) || !take_members(record, facts, sink)) {
    sink(record, source);
  }
}

} // namespace flagman
