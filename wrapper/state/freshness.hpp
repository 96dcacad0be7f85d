// Whether a recorded command would be the same today.
//
// The command is planned again, in its own directory and with the variables that it would get now,
// and the plan and the compilers are compared with the record's. So nothing here knows what a rule
// can depend on.
#pragma once

#include "state/footprint.hpp"
#include "support/workplace.hpp"

namespace flagman {

// Each edit in `rules` that `others` lack, as in "keep-nans removes -ffast-math". Only edits that
// bear on what is built count.
Words edits_only_in(const std::vector<AppliedRule>& rules, const std::vector<AppliedRule>& others);

// The same in both directions, from a record's edits to today's: "now ..." and "no longer ...".
Words changed_edits(const Record& record, std::vector<AppliedRule> today, const Policy& policy);

// Whether the record was made under the very rule files, packs and machine of `policy`.
bool has_same_rules(const Record& record, const Policy& policy);

class Freshness {
public:
  // What the shell of this run says about the next time that a command runs.
  enum class Shell : uint8_t {
    same,    // the command will get its variables
    foreign, // it is another build's, and shares only the variables that rules read
    unknown, // a script is yet to set the variables, so only the rule files count
  };

  explicit Freshness(BuildRun run) : m_run(std::move(run)) {}

  const BuildRun& run() const { return m_run; }

  // A makefile's own variables, and the compiler that it names, can be seen only from its commands.
  // Where it gives one command others than earlier, it is taken to do so for all that had those.
  void compare(const Record& earlier, const Record& present);

  // Empty when the record is fresh.
  std::string why_stale(const Record& record, Shell shell);
  // Whether a link would get a stamp today, and got none.
  bool lacks_stamp(const Record& link, Shell shell);

private:
  // A record's variables as they would be today.
  struct Outlook {
    VariableEdits edits; // to the shell's
    Words changed;
    bool is_complete = true; // no value is lost to all but its digest
  };

  // What the commands of one directory and environment share.
  struct ReplayPlace {
    ReplayPlace(const std::string& directory, const Variables& variables)
        : workplace(directory, variables) {}

    Workplace workplace;
    std::optional<LiveFacts> facts;
    std::optional<Policy> policy;
    std::string fault; // why there is no policy
    std::set<std::string> rule_variables;
    Variables compilers;
    bool may_have_rules_elsewhere = false;
    bool is_below_cmake = false;
  };

  Outlook outlook_of(const Record& record, Shell shell) const;
  void foresee(const std::string& name, const Record& record, Shell shell, Outlook& outlook) const;
  ReplayPlace& place_for(const Record& record, const VariableEdits& edits);
  ReplayPlace& place_for(const std::string& directory, const VariableEdits& edits,
                         const std::string& rules_elsewhere);
  Words changes(const Record& record, Shell shell, const Outlook& outlook,
                ReplayPlace& place) const;

  BuildRun m_run;
  std::string m_replaced_compiler;
  // By name, the digests of the value before and now.
  std::map<std::string, std::pair<std::string, std::string>, std::less<>> m_regiven;
  std::map<std::tuple<std::string, VariableEdits, std::string>, ReplayPlace> m_places;
};

} // namespace flagman
