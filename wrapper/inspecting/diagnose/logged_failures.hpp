// Finds every command of a log that failed, with what it printed.
//
// A diagnosis needs only the first few failures, and the scanner keeps no more. This follows the
// same scanner, and settles each of the build tool's signs as it comes. A sign names a target,
// whose recipe may have failed after its compiler succeeded. So a command counts as failed only if
// an error of its own is there too.
#pragma once

#include "inspecting/diagnose/diagnosis.hpp"
#include "inspecting/diagnose/log_messages.hpp"
#include "inspecting/diagnose/scanner.hpp"

namespace flagman {

class LoggedFailures {
public:
  LoggedFailures(const Catalogue& catalogue, const Scanner& scanner)
      : m_catalogue(catalogue), m_scanner(scanner) {}

  // Call each of these after the scanner's own.
  void take_line(std::string_view text, size_t line, HazardSign hazard);
  void take_command(const Record& record, size_t line);
  std::vector<LoggedFailure> finish(const std::string& log);

private:
  struct Job {
    size_t line = 0;
    size_t nth = 0; // of the commands in that line
    std::string directory;
    std::string output; // absolute
    Words sources;
    Words words;
    Variables environment;
    bool may_link = false;
    bool has_failed = false;

    bool compiles(std::string_view source) const;
    bool may_print(const LogMessage& message) const;
    bool is_named_in(const LogMessage& message) const;
  };

  struct Sign {
    std::string target;
    std::string text;
    size_t line = 0;
    bool is_heading = false; // the job's whole output stands below it, as with Ninja
  };

  // A failure, and the jobs in other directories that its sign fits as well.
  struct Doubt {
    size_t failure = 0;
    std::vector<Job> namesakes; // the first is the one that was blamed
  };

  void end_heading(size_t line);
  void settle(const Sign& sign, size_t last_line);
  bool blame(Job& job, const Sign& sign, size_t last_line);
  bool names_another(const LogMessage& message, const Job& job) const;
  std::vector<LogMessage*> messages_of(const Job& job, size_t first_line, size_t last_line);
  void settle_unnamed_steps();
  void settle_doubts();

  const Catalogue& m_catalogue;
  const Scanner& m_scanner;
  LogMessages m_messages;
  std::deque<Job> m_jobs;                                   // the newest
  std::map<std::string, HazardSign, std::less<>> m_hazards; // by the text of their lines
  std::optional<Sign> m_heading;                            // whose output is under way
  size_t m_steps = 0;
  std::set<size_t> m_settled;            // the lines of the signs that have found their jobs
  std::set<std::string> m_other_targets; // of the other signs, such as a sub-make's directory
  std::vector<Doubt> m_doubts;
  std::vector<LoggedFailure> m_failures;
};

} // namespace flagman
