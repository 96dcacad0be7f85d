#include "inspecting/diagnose/logged_failures.hpp"

#include "inspecting/diagnose/failed_steps.hpp"
#include "inspecting/diagnose/first_cause.hpp"
#include "inspecting/ingest/log_lines.hpp"
#include "state/kept_output.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

using Speaker = LogMessage::Speaker;

// How many commands may start while one of them runs.
constexpr size_t k_max_jobs = 10'000;
// How many of the newest are asked whether a message without a source is theirs.
constexpr size_t k_rivals = 256;
constexpr size_t k_max_hazard_lines = 1000;

bool ends_in_path(std::string_view path, std::string_view end) {
  while (end.starts_with("./") || end.starts_with("../")) {
    end.remove_prefix(end.find('/') + 1);
  }
  return !end.empty() && path.ends_with(end) &&
         (path.size() == end.size() || path[path.size() - end.size() - 1] == '/');
}

// For the target a.lo, libtool compiles .libs/a.o or a.o.
bool is_output_for(std::string_view output, std::string_view target) {
  if (!target.ends_with(".lo")) {
    return ends_in_path(output, target);
  }
  return ends_in_path(replace_all(output, "/.libs/", "/"), replace_all(target, ".lo", ".o"));
}

// Ninja's next line of its own.
bool ends_output_of_job(std::string_view text) {
  return text.starts_with("ninja: ") ||
         glob_matches("[[][0-9]*/[0-9]*]", text.substr(0, text.find(' ')));
}

// make gives the name of a signal in place of "Error 1".
bool tells_of_signal(std::string_view sign) {
  return contains(sign, "*** [") && !contains(sign, "] Error ");
}

} // namespace

bool LoggedFailures::Job::compiles(std::string_view source) const {
  return std::ranges::any_of(sources, [&](const std::string& own) {
    return ends_in_path(own, source) || ends_in_path(source, own);
  });
}

bool LoggedFailures::Job::may_print(const LogMessage& message) const {
  if (message.speaker == Speaker::linker) {
    return may_link;
  }
  return message.speaker != Speaker::compiler || !sources.empty();
}

bool LoggedFailures::Job::is_named_in(const LogMessage& message) const {
  if (message.speaker == Speaker::compiler) {
    return compiles(message.source);
  }
  // A shell names the program that it cannot find, but a driver's name fits all of its jobs.
  const bool is_unknown = message.speaker == Speaker::unknown;
  return std::ranges::any_of(message.names(), [&](const std::string& name) {
    if (is_unknown) {
      return name == words.front() || compiles(name);
    }
    return contains_any(name, "-.") && name != words.front() && has(words, name);
  });
}

void LoggedFailures::take_line(std::string_view text, size_t line, HazardSign hazard) {
  const std::string_view plain = trim(without_tags(text));
  if (hazard.hazard != nullptr && m_hazards.size() < k_max_hazard_lines) {
    m_hazards.emplace(plain, hazard);
  }
  const Sighting* seen = m_scanner.sightings().empty() ? nullptr : &m_scanner.sightings().back();
  if (seen != nullptr && seen->line.number == line && text.starts_with(seen->line.text) &&
      !seen->target.empty()) {
    end_heading(line - 1);
    m_messages.close();
    Sign sign = {seen->target, std::string(plain), line, seen->sign->owner->is_heading};
    if (sign.is_heading) {
      m_heading = std::move(sign);
    } else {
      settle(sign, line);
    }
    return;
  }
  const bool starts_step = std::exchange(m_steps, m_scanner.steps()) != m_scanner.steps();
  if (starts_step || ends_output_of_job(trim(text))) {
    end_heading(line - 1);
  } else {
    m_messages.take(text, line);
  }
}

void LoggedFailures::take_command(const Record& record, size_t line) {
  // Ninja prints the command below its FAILED.
  if (m_heading && line > m_heading->line + 1) {
    end_heading(line - 1);
  }
  m_steps = m_scanner.steps();
  const bool shares_line = !m_jobs.empty() && m_jobs.back().line == line;
  m_jobs.push_back({.line = line,
                    .nth = shares_line ? m_jobs.back().nth + 1 : 0,
                    .directory = record.directory,
                    .output = absolute_path(record.directory, record.output),
                    .sources = record.sources,
                    .words = record.as_run(),
                    .environment = record.environment,
                    .may_link = !has(record.asked, "-c")});
  if (m_jobs.size() > k_max_jobs) {
    m_jobs.pop_front();
  }
}

std::vector<LoggedFailure> LoggedFailures::finish(const std::string& log) {
  end_heading(SIZE_MAX);
  settle_unnamed_steps();
  settle_doubts();
  for (LoggedFailure& failure : m_failures) {
    failure.log = log;
  }
  return std::move(m_failures);
}

void LoggedFailures::end_heading(size_t line) {
  if (const std::optional<Sign> sign = std::exchange(m_heading, std::nullopt)) {
    m_messages.close();
    settle(*sign, line);
  }
}

void LoggedFailures::settle(const Sign& sign, size_t last_line) {
  std::vector<Job*> makers;
  for (Job& job : llvm::reverse(m_jobs)) {
    if (!job.has_failed && makers.size() < k_rivals && is_output_for(job.output, sign.target)) {
      makers.push_back(&job);
    }
  }
  // In a recursive build, directories share the names of their objects.
  for (Job* job : makers) {
    if (!blame(*job, sign, last_line)) {
      continue;
    }
    Doubt doubt = {m_failures.size() - 1, {*job}};
    for (const Job* other : makers) {
      if (other->directory != job->directory && other->sources == job->sources) {
        doubt.namesakes.push_back({other->line, other->nth, other->directory});
      }
    }
    if (doubt.namesakes.size() > 1) {
      m_doubts.push_back(std::move(doubt));
    }
    m_settled.insert(sign.line);
    return;
  }
  // CMake and Automake name a sub-make's target as DIRECTORY/all.
  m_other_targets.insert({sign.target, std::string(parent_path(sign.target))});
}

bool LoggedFailures::names_another(const LogMessage& message, const Job& job) const {
  const size_t asked = message.source.empty() ? std::min(m_jobs.size(), k_rivals) : m_jobs.size();
  return std::any_of(m_jobs.rbegin(), m_jobs.rbegin() + static_cast<ptrdiff_t>(asked),
                     [&](const Job& rival) {
                       return &rival != &job && rival.line < message.line &&
                              rival.may_print(message) && rival.is_named_in(message);
                     });
}

// Those that name the job, and those of a compiler or its tools that name no other.
std::vector<LogMessage*> LoggedFailures::messages_of(const Job& job, size_t first_line,
                                                     size_t last_line) {
  std::vector<LogMessage*> own;
  std::set<std::string_view> texts;
  bool is_in_other_link = false;
  for (LogMessage* message : m_messages.between(first_line, last_line)) {
    if (message->is_claimed || !job.may_print(*message)) {
      continue;
    }
    const bool is_named = job.is_named_in(*message);
    if (!is_named && message->speaker == Speaker::unknown) {
      continue;
    }
    // Two jobs that compile one source print the same, and each gets its copy.
    bool is_own = (is_named && !texts.contains(message->text)) || !names_another(*message, job);
    // A linker names a file once, and goes on about it up to the driver's last word.
    if (message->speaker == Speaker::linker ||
        (is_in_other_link && message->speaker == Speaker::tool)) {
      is_own = is_own && (is_named || !is_in_other_link);
      is_in_other_link = !is_own && !message->ends_link();
    }
    if (is_own) {
      own.push_back(message);
      texts.insert(message->text);
    }
  }
  return own;
}

bool LoggedFailures::blame(Job& job, const Sign& sign, size_t last_line) {
  // Below a heading all is one job's, though a link's job may go on to run other programs.
  const bool is_certain = !job.may_link && (sign.is_heading || tells_of_signal(sign.text));
  const std::vector<LogMessage*> messages =
      sign.is_heading && is_certain
          ? m_messages.between(sign.line, last_line)
          : messages_of(job, sign.is_heading ? sign.line : job.line, last_line);
  std::string output;
  for (const LogMessage* message : messages) {
    output += message->text;
  }
  if (output.empty() && !is_certain) {
    return false;
  }
  const size_t own_lines = split(output, "\r\n").size();
  if (!sign.is_heading) {
    output += sign.text;
  }
  const Record record = {.directory = job.directory,
                         .output = job.output,
                         .sources = job.sources,
                         .asked = job.words,
                         .environment = job.environment,
                         .exit_status = 1,
                         .diagnostics = output};
  const std::optional<Diagnosis> diagnosis =
      diagnose_command(record, m_catalogue, [&](std::string_view line) {
        const auto known = m_hazards.find(trim(line));
        return known == m_hazards.end() ? HazardSign{} : known->second;
      });
  if (!is_certain && (!diagnosis || diagnosis->errors.front().number > own_lines)) {
    return false;
  }
  job.has_failed = true;
  for (LogMessage* message : messages) {
    message->is_claimed = true;
  }
  m_failures.push_back({.line = job.line,
                        .nth = job.nth,
                        .output = kept_output(output),
                        .cause = diagnosis ? diagnosis->advice : Advice{}});
  return true;
}

// A script gives no sign, and the sign of a phony target names no output.
void LoggedFailures::settle_unnamed_steps() {
  for (const FailedStep& step : failed_steps_in(m_scanner)) {
    if (step.command == nullptr ||
        (step.sign != nullptr && m_settled.contains(step.sign->line.number))) {
      continue;
    }
    const size_t error_line = step.lines.front()->line.number;
    const auto job = std::find_if(m_jobs.rbegin(), m_jobs.rend(), [&](const Job& earlier) {
      return earlier.line <= error_line && earlier.directory == step.command->directory &&
             earlier.words == step.command->as_run();
    });
    if (job == m_jobs.rend() || job->has_failed) {
      continue;
    }
    const auto next =
        std::ranges::upper_bound(m_jobs, step.lines.back()->line.number, {}, &Job::line);
    size_t last_line = next == m_jobs.end() ? SIZE_MAX : next->line;
    if (step.sign != nullptr && !step.sign->sign->owner->is_heading) {
      last_line = step.sign->line.number;
    }
    blame(*job, {}, last_line);
  }
}

// The make above a failed one names its directory, which tells the namesakes apart.
void LoggedFailures::settle_doubts() {
  const auto is_in_failed_directory = [&](const Job& job) {
    return std::ranges::any_of(m_other_targets, [&](const std::string& target) {
      return ends_in_path(job.directory, target);
    });
  };
  const auto is_blamed = [&](const Job& job) {
    return std::ranges::count(m_failures, job.line, &LoggedFailure::line) > 0;
  };
  for (const auto& [failure, namesakes] : m_doubts) {
    const auto better = std::ranges::find_if(
        namesakes, [&](const Job& job) { return is_in_failed_directory(job) && !is_blamed(job); });
    if (better != namesakes.end() && !is_in_failed_directory(namesakes.front())) {
      m_failures[failure].line = better->line;
      m_failures[failure].nth = better->nth;
    }
  }
}

} // namespace flagman
