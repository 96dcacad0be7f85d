#include "inspecting/cure/candidates.hpp"

#include "inspecting/cure/objections.hpp"
#include "planning/command/quoting.hpp"
#include "planning/plan/unity.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Any language is asked for by an empty one.
Words sources_in(const Record& command, std::string_view language) {
  const Command parsed = parse_asked(command);
  Words paths;
  for (const Source& source : summarize(parsed).sources) {
    if (language.empty() || name_of(source.language) == language) {
      paths.push_back(absolute_path(command.directory, source.path));
    }
  }
  return paths;
}

// The preprocessor marks the lines of a system's header with the flag 3.
bool system_header_names(std::string_view preprocessed, std::string_view symbol) {
  bool is_systems = false;
  while (!preprocessed.empty()) {
    const std::string_view line = take_line(preprocessed);
    if (line.starts_with("# ")) {
      is_systems = has_word(line.substr(line.rfind('"') + 1), "3") && !contains(line, ".c\"");
    } else if (has_word(line, symbol)) {
      return is_systems;
    }
  }
  return false;
}

class CandidateList {
public:
  CandidateList(const Diagnosis& diagnosis, const Record& command, std::string_view printed,
                const Clinic& clinic, Words& remarks)
      : m_diagnosis(diagnosis), m_command(command), m_printed(printed), m_clinic(clinic),
        m_remarks(remarks), m_symbol(value_in(diagnosis.captures, "symbol").value_or("")),
        m_is_links(command.sources.empty() ||
                   (diagnosis.is_about_a_link() && summarize(parse_asked(command)).links())) {
    if (m_is_links) {
      m_involved = involved_compiles();
    }
  }

  Result<std::vector<Suggestion>> make() && {
    const Advice& advice = m_diagnosis.advice;
    const std::optional<RuleFile> file = optional_of(parse_rule_file(advice.rule, "advice"));
    for (const Rule& rule : file ? file->rules : std::vector<Rule>()) {
      TRY_STATUS(add_rule(rule));
    }
    for (size_t i = 0; i < advice.tries.size(); ++i) {
      if (i == advice.particular) {
        add_tries_compiling();
      }
      const auto& [language, texts] = advice.tries[i];
      add_own({.add = split_shell_words(texts.front())}, language, i < advice.particular);
    }
    add_tries_compiling();
    return std::move(m_candidates);
  }

private:
  Status add_rule(const Rule& rule) {
    Remedy remedy = {.add = rule.options.add, .remove = rule.options.remove};
    if (m_diagnosis.finds.size() > 1 && !choose_among_finds(remedy)) {
      return success();
    }
    const auto is_for_links = [](const Condition* condition) {
      return condition->name() == "step" && has(condition->values, "link");
    };
    const bool is_for_itself = !m_is_links || !remedy.remove.empty();
    if (!is_for_itself && std::ranges::none_of(rule.guard.conditions(), is_for_links)) {
      add_compiling(remedy, contains(m_diagnosis.advice.rule, R"(language = "c")") ? "c" : "");
    } else if (is_for_itself || TRY(is_the_meant_library(remedy))) {
      add_own(remedy, "", true);
    } else {
      hold_back(remedy,
                formatted("no header shows that the source means that library's {}", m_symbol));
    }
    return success();
  }

  void hold_back(const Remedy& remedy, std::string_view reason) {
    m_remarks.push_back(formatted("Held back: {}, since {}.", cure_text({remedy}), reason));
  }

  // A header of one release and the library of another would link. So of several, it has to be the
  // one whose prefix the build names already.
  bool choose_among_finds(Remedy& remedy) {
    std::vector<const Find*> named;
    Words paths;
    for (const Find& find : m_diagnosis.finds) {
      paths.push_back(find.path);
      if (std::ranges::any_of(m_clinic.prefixes,
                              [&](const auto& prefix) { return lies_in(prefix, find.path); })) {
        named.push_back(&find);
      }
    }
    if (named.size() != 1) {
      hold_back(remedy, "nothing shows which is meant of " + join(paths, " and "));
      return false;
    }
    remedy.add = named.front()->options;
    return true;
  }

  // Some library of the system's has a function of nearly any short name.
  Result<bool> is_the_meant_library(const Remedy& remedy) const {
    const Variables& captures = m_diagnosis.captures;
    if (m_symbol.empty() || captures.contains("provider") || captures.contains("library") ||
        contains(m_symbol, "::") || contains(m_symbol, "_MOD_") || remedy.add.size() > 1) {
      return true;
    }
    const std::string name = m_symbol.substr(0, m_symbol.find_first_of("(@"));
    for (const Record* compile : m_involved) {
      for (size_t source = 0; source < compile->sources.size(); ++source) {
        const Record result =
            TRY(m_clinic.rehearsals.run(part_for(*compile, source), "", {}, {"-E"}));
        if (!result.failed() && system_header_names(read_file_or_empty(result.output), name)) {
          return true;
        }
      }
    }
    return false;
  }

  // Those whose objects go into the link, and are named by its errors or may define its symbol.
  std::vector<const Record*> involved_compiles() const {
    std::vector<const Record*> compiles;
    if (!m_command.sources.empty()) {
      compiles.push_back(&m_command);
    }
    const std::string link = absolute_path(m_command.directory, m_command.output);
    const bool may_be_any = m_diagnosis.advice.id == "relocation-overflow";
    for (const auto& [key, record] : m_clinic.graph.records()) {
      const Words objects = outputs_of(record);
      const auto is_named = [&](const auto& object) {
        return has_word(m_printed, file_name(object));
      };
      const auto has_symbol = [&](const auto& source) {
        return m_diagnosis.advice.id == "symbol-undefined" &&
               has_word(read_file_or_empty(source), m_symbol);
      };
      if (record.step == Step::compile && !record.failed() &&
          (may_be_any || std::ranges::any_of(objects, is_named) ||
           std::ranges::any_of(sources_of(record), has_symbol)) &&
          m_clinic.graph.made_from(objects).contains(link)) {
        compiles.push_back(&record);
      }
    }
    return compiles;
  }

  void add_tries_compiling() {
    for (const auto& [language, texts] : m_diagnosis.advice.tries_compiling) {
      add_compiling({.add = split_shell_words(texts.front())}, language);
    }
  }

  void add_compiling(const Remedy& remedy, std::string_view language) {
    Prescription prescription = {.remedy = remedy};
    for (const Record* compile : m_involved) {
      const Words sources = sources_in(*compile, language);
      const Compiler& compiler = compile->toolchain.compiler;
      // One rule names one compiler. The others' objects come up again in the next error.
      if (!sources.empty() && (prescription.files.empty() ||
                               rule_name_of(compiler) == rule_name_of(prescription.compiler))) {
        append(prescription.files, sources);
        prescription.compiler = compiler;
      }
    }
    add(std::move(prescription), true);
  }

  void add_own(const Remedy& remedy, std::string_view language, bool is_particular) {
    Prescription prescription = {
        .remedy = remedy, .is_for_link = m_is_links, .compiler = m_command.toolchain.compiler};
    if (m_is_links) {
      prescription.files = {absolute_path(m_command.directory, m_command.output)};
    } else {
      prescription.files = sources_in(m_command, language);
      const std::string blamed =
          absolute_path(m_command.directory, m_diagnosis.errors.front().file);
      const bool is_member = is_compiled_source(blamed) && !prescription.files.empty() &&
                             is_unity_source(prescription.files.front());
      if (is_member || has(prescription.files, blamed)) {
        prescription.files = {blamed};
      }
    }
    add(std::move(prescription), is_particular);
  }

  // An option of a link may be one that the compiles of its objects need too.
  Words sources_reached_by(const Prescription& prescription) const {
    if (!prescription.is_for_link) {
      return prescription.files;
    }
    Words sources;
    for (const Record* compile : m_involved) {
      if (!prescription.remedy.add.empty() &&
          !has(compile->as_run(), prescription.remedy.add.front())) {
        append(sources, sources_of(*compile));
      }
    }
    return sources;
  }

  void add(Prescription prescription, bool is_particular) {
    const auto is_same = [&](const Suggestion& other) {
      return other.prescription.remedy == prescription.remedy;
    };
    if (prescription.files.empty() || prescription.remedy == Remedy{} ||
        std::ranges::any_of(m_candidates, is_same)) {
      return;
    }
    const std::string objection = objection_to(
        prescription.remedy, sources_reached_by(prescription), m_printed, m_clinic.rules.sources());
    if (!objection.empty()) {
      hold_back(prescription.remedy, objection);
      return;
    }
    prescription.cause = m_diagnosis.advice.id;
    if (std::ranges::any_of(prescription.remedy.add, [](const std::string& word) {
          return any_glob_matches("-I/* -L/* /*", word);
        })) {
      prescription.machine = m_command.machine;
    }
    m_candidates.push_back({std::move(prescription), is_particular});
  }

  const Diagnosis& m_diagnosis;
  const Record& m_command;
  std::string_view m_printed;
  const Clinic& m_clinic;
  Words& m_remarks;
  std::string m_symbol;
  bool m_is_links;                       // it is the link that failed, and no compile
  std::vector<const Record*> m_involved; // the compiles that bear on that link
  std::vector<Suggestion> m_candidates;
};

} // namespace

Result<std::vector<Suggestion>> candidates_for(const Diagnosis& diagnosis, const Record& command,
                                               std::string_view printed, const Clinic& clinic,
                                               Words& remarks) {
  return CandidateList(diagnosis, command, printed, clinic, remarks).make();
}

Words prefixes_named_in(const Records& records) {
  std::set<std::string> prefixes;
  for (const auto& [key, record] : records) {
    for (const std::string& word : record.as_run()) {
      const size_t end = std::min(word.rfind("/include"), word.rfind("/lib"));
      const size_t start = word.find('/');
      if (any_glob_matches("-I/* -L/* /*/include*", word) && end != std::string::npos &&
          end > start) {
        prefixes.insert(absolute_path("/", word.substr(start, end - start)));
      }
    }
  }
  return {prefixes.begin(), prefixes.end()};
}

Words sources_of(const Record& command) {
  Words paths;
  for (const std::string& source : command.sources) {
    paths.push_back(absolute_path(command.directory, source));
  }
  return paths;
}

} // namespace flagman
