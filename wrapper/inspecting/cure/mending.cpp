#include "inspecting/cure/mending.hpp"

#include "inspecting/audit/failure_checks.hpp"
#include "inspecting/cure/candidates.hpp"
#include "inspecting/ingest/recorded_build.hpp"
#include "state/kept_files.hpp"
#include "state/outdating.hpp"
#include "state/stale_files.hpp"
#include "support/paths.hpp"
#include "support/workplace.hpp"

#include <algorithm>
#include <csignal>

namespace flagman {
namespace {

// Each may take many compiles, and one broken header can fail thousands.
constexpr size_t k_max_incurable = 3;
constexpr size_t k_max_tried = 50;

Result<Records> records_of(const BuildTool& tool) {
  Records records;
  TRY(RecordedBuild::of_journal(tool.journal).read([&](const Record& record) {
    if (file_name(tool.journal) == k_journal_name || lies_in(tool.root, record.directory)) {
      records[record.key()] = record;
    }
    return success();
  }));
  return records;
}

// A makefile's own probes fail on purpose, and compile what is gone afterwards or goes nowhere.
bool is_worth_curing(const Record& record) {
  return record.failed() && record.signal != SIGINT && record.signal != SIGTERM &&
         !record.output.starts_with("/dev/") && !has(record.freshness.arrival, k_from_nvcc) &&
         is_directory(record.directory) && std::ranges::all_of(sources_of(record), is_regular_file);
}

PrescriptionRules rules_of(const BuildTool& tool, const Records& records, const Policy& policy) {
  Words files;
  for (const auto& [key, record] : records) {
    append(files, record.is_link() ? outputs_of(record) : sources_of(record));
  }
  return {std::string(parent_path(tool.project_file)), files, ids_taken_in(policy)};
}

// `known` holds the records as they were before the build, whose failures are past.
Result<std::vector<Attempt>> attempt_cures(const BuildTool& tool, const Records& records,
                                           const Records& known, Rehearsals& rehearsals,
                                           bool may_write) {
  std::vector<const Record*> failed;
  for (const auto& [key, record] : records) {
    const auto old = known.find(key);
    if (is_worth_curing(record) && (old == known.end() || old->second.start != record.start)) {
      failed.push_back(&record);
    }
  }
  if (failed.empty()) {
    return std::vector<Attempt>();
  }
  std::ranges::sort(failed, {}, &Record::start);
  failed.resize(std::min(failed.size(), k_max_tried));

  const Policy policy = TRY(policy_for(find_build_tree(tool.root).project_candidates));
  const Catalogue catalogue(TRY(policy.failures()));
  const BuildGraph graph(tool.root, records);
  const PrescriptionRules rules = rules_of(tool, records, policy);
  const Clinic clinic = {tool,     catalogue, graph, rules, rehearsals, prefixes_named_in(records),
                         may_write};
  std::vector<Attempt> attempts;
  size_t incurable = 0;
  for (const Record* command : failed) {
    attempts.push_back(TRY(search_for_cure(*command, clinic)));
    // One that nothing was worth trying for has cost next to nothing.
    const Attempt& attempt = attempts.back();
    if (attempt.cure.empty() && !attempt.in_vain.empty() && ++incurable == k_max_incurable) {
      break;
    }
  }
  return attempts;
}

Words sentences_on(const Prescriptions& cure) {
  Words sentences;
  for (const Prescription& prescription : merged(cure)) {
    if (const std::string_view fault = prescription.hidden_fault(); !fault.empty()) {
      sentences.push_back(
          formatted("{} only hides the error: {}.", cure_text({prescription.remedy}), fault));
    }
  }
  return sentences;
}

std::string text_of(const Prescriptions& cure, std::string_view subject = "") {
  Words texts;
  for (const Prescription& prescription : merged(cure)) {
    texts.push_back(prescription.text(subject));
  }
  return join(texts, "; ");
}

Words account_of(const Attempt& attempt) {
  const std::string_view file = file_name(attempt.command.main_file());
  if (!attempt.cure.empty()) {
    return {formatted("{} succeeds with {}.", file, text_of(attempt.cure, file))};
  }
  Words sentences = {formatted("{} still fails with {}.", file, join(attempt.in_vain, ", "))};
  if (attempt.succeeds_as_it_is) {
    sentences = {formatted("{} now succeeds as it is, so build again.", file)};
  } else if (attempt.in_vain.empty() && !attempt.remarks.empty()) {
    sentences.clear();
  } else if (attempt.in_vain.empty()) {
    sentences = {formatted("{} still fails, and no option is known that may cure it.", file)};
  }
  std::ranges::copy_if(attempt.remarks, std::back_inserter(sentences),
                       [&](const std::string& remark) { return !has(sentences, remark); });
  return sentences;
}

class Mender {
public:
  Mender(const BuildTool& tool, llvm::function_ref<void(const std::string&)> tell)
      : m_tool(tool), m_tell(tell), m_rehearsals(tool),
        m_original(read_file_or_empty(tool.project_file)), m_written(m_original),
        m_mending{.log = join_path(kept_path(Kept::trials, tool.journal), "fix.log")} {}

  Result<Mending> run() && {
    const double start = now();
    Records before = TRY(records_of(m_tool));
    for (bool goes_on = true; goes_on;) {
      m_mending.passes = TRY(build());
      const Records after = TRY(records_of(m_tool));
      m_mending.attempts = TRY(attempt_cures(m_tool, after, before, m_rehearsals, true));
      goes_on = TRY(apply_cures(after));
      before = after;
    }
    for (const auto& [key, record] : before) {
      if (m_mending.passes && is_worth_curing(record) && record.start < start && m_cures.empty()) {
        return fail("`{}` passes, but does not run the command for {} that failed; give --make the "
                    "command that does",
                    m_tool.command, record.main_file());
      }
    }
    const std::string count = counted(llvm::StringRef(m_mending.rules).count("[[rule]]\n"), "rule");
    if (!m_mending.passes) {
      m_tell(formatted("The build still fails{}. Its output is in {}.\n",
                       m_cures.empty()
                           ? ", and no rule was written"
                           : formatted(", with {} more in {}", count, m_tool.project_file),
                       m_mending.log));
      return std::move(m_mending);
    }
    m_tell(m_cures.empty()
               ? "The build passes as it is."
               : formatted("The build passes, with {} more in {}.", count, m_tool.project_file));
    for (const Attempt& attempt : m_mending.attempts) {
      m_tell(formatted("It goes on although {} fails, for which no cure was found.",
                       attempt.command.main_file()));
    }
    return std::move(m_mending);
  }

private:
  Result<bool> build() {
    TRY_STATUS(create_directories(std::string(parent_path(m_mending.log))));
    remove_file(m_mending.log);
    const Outcome outcome =
        TRY(m_rehearsals.run_process(m_tool.shell_for(m_tool.command, m_mending.log)));
    mask_log(m_mending.log);
    return outcome.succeeded();
  }

  // Whether it is worth building again.
  Result<bool> apply_cures(const Records& records) {
    bool has_news = false;
    for (Attempt& attempt : m_mending.attempts) {
      const std::string key = attempt.command.key();
      if (const auto earlier = std::ranges::find(m_cures, key, &Cured::key);
          earlier != m_cures.end()) {
        attempt.remarks = {
            formatted("{} cures it in scratch, but not in the build, so that rule was "
                      "taken back. Check that the build reads {}.",
                      text_of(earlier->cure), m_tool.project_file)};
        attempt.cure.clear();
        attempt.succeeds_as_it_is = false;
        std::erase_if(m_cures, [&](const Cured& cured) { return cured.key == key; });
        TRY_STATUS(write_rules(records));
        return false;
      }
      if (!attempt.cure.empty()) {
        has_news = true;
        m_cures.push_back({key, attempt.cure});
        const std::string_view file = file_name(attempt.command.main_file());
        m_tell(formatted("{}: {}", file, text_of(attempt.cure, file)));
        for (const std::string& sentence : sentences_on(attempt.cure)) {
          if (m_told.insert(sentence).second) {
            m_tell("  " + sentence);
          }
        }
      } else if (attempt.succeeds_as_it_is && !m_mending.passes) {
        // As one that came before the module that it uses. It gets one more chance.
        has_news = m_retried.insert(key).second || has_news;
      }
    }
    if (has_news) {
      TRY_STATUS(write_rules(records));
    }
    return has_news;
  }

  Status write_rules(const Records& records) {
    const std::string& path = m_tool.project_file;
    if (read_file_or_empty(path) != m_written) {
      return fail("{} was edited meanwhile, and is left as it is; run the same command again",
                  path);
    }
    Prescriptions all;
    for (const Cured& cured : m_cures) {
      append(all, cured.cure);
    }
    m_mending.rules = rules_of(m_tool, records, m_tool.policy).text_for(all);
    const std::string text =
        all.empty() ? m_original : TRY(with_rules(m_original, m_mending.rules, path));
    if (std::exchange(m_written, text) == text) {
      return success();
    }
    if (text.empty() && m_tool.policy.project_file.empty()) {
      remove_file(path);
    } else {
      TRY_STATUS(replace_users_file(path, text));
    }
    // A makefile does not know that objects depend on rules.
    Sweep sweep = {.journal = m_tool.journal,
                   .directory = file_name(m_tool.journal) == k_journal_name ? "" : m_tool.root,
                   .run = {.root = m_tool.root, .shell = own_variables()},
                   .shell = Freshness::Shell::unknown};
    remove_archives_without_objects(records, all);
    remove_stale_files(sweep);
    return success();
  }

  // A makefile that deletes an object once it is archived compiles it again only for a new archive.
  void remove_archives_without_objects(const Records& records, const Prescriptions& all) {
    Words gone;
    for (const auto& [key, record] : records) {
      const std::string source = absolute_path(record.directory, record.main_file());
      const auto reaches = [&](const Prescription& given) { return has(given.files, source); };
      if (record.step == Step::compile && !record.failed() && std::ranges::any_of(all, reaches) &&
          m_outdated.insert(key).second) {
        std::ranges::copy_if(outputs_of(record), std::back_inserter(gone),
                             std::not_fn(is_regular_file));
      }
    }
    if (gone.empty()) {
      return;
    }
    for (const std::string& product : BuildGraph(m_tool.root, records).made_from(gone)) {
      if (extension(product) == ".a" && lies_in(m_tool.root, product)) {
        remove_output(product);
      }
    }
  }

  struct Cured {
    std::string key; // of the command's record
    Prescriptions cure;
  };

  const BuildTool& m_tool;
  llvm::function_ref<void(const std::string&)> m_tell;
  Rehearsals m_rehearsals;
  std::string m_original; // the rule file as it was found
  std::string m_written;  // and as it was left
  std::vector<Cured> m_cures;
  std::set<std::string> m_told;
  std::set<std::string> m_retried;  // the keys of commands
  std::set<std::string> m_outdated; // the keys of compiles
  Mending m_mending;
};

} // namespace

Status try_cures(const BuildTool& tool, std::vector<Finding>& findings) {
  Rehearsals rehearsals(tool);
  const Records records = TRY(records_of(tool));
  const std::vector<Attempt> attempts = TRY(attempt_cures(tool, records, {}, rehearsals, false));
  const PrescriptionRules rules = rules_of(tool, records, tool.policy);
  prescribe(attempts, findings, &rules);
  return success();
}

void prescribe(const std::vector<Attempt>& attempts, std::vector<Finding>& findings,
               const PrescriptionRules* rules) {
  for (Finding& finding : findings) {
    if (!finding.diagnosis) {
      continue;
    }
    Diagnosis& diagnosis = *finding.diagnosis;
    Prescriptions cure;
    bool was_tried = false;
    for (const Attempt& attempt : attempts) {
      const Record& command = attempt.command;
      const std::string file = absolute_path(command.directory, command.main_file());
      if (std::ranges::count(finding.locations, file, &Location::file) > 0) {
        was_tried = true;
        append(cure, attempt.cure);
        append(diagnosis.tried, account_of(attempt));
      }
    }
    if (was_tried) {
      diagnosis.advice.rule = rules == nullptr ? "" : rules->text_for(cure);
    }
    if (!cure.empty()) {
      Words sentences = sentences_on(cure);
      sentences.insert(sentences.begin(), formatted("Use {}.", text_of(cure)));
      diagnosis.advice.fix = join(sentences, " ");
      diagnosis.further_fixes.clear();
      restate(finding);
    }
  }
}

Result<Mending> mend_build(const BuildTool& tool,
                           llvm::function_ref<void(const std::string&)> tell) {
  return Mender(tool, tell).run();
}

} // namespace flagman
