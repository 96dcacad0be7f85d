// The audit's use of freshness.hpp. It may run no compiler, and so compares the rules' edits alone.
#pragma once

#include "inspecting/ingest/past_facts.hpp"
#include "state/freshness.hpp"

namespace flagman {

class Staleness {
public:
  // Away from the machine of the build, the shell's variables say nothing about its next compile.
  enum class Place : uint8_t { where_it_was_built, elsewhere };

  Staleness(const Policy& policy, Place place);

  // The variables that the rules read, for which a new plan has to take the shell's values.
  const VariableNames& variables() const { return m_variables; }

  // False when the rules, and all that they read, are known to be as they were.
  bool is_possible(const Record& record) const;
  // What differs between the record's edits and those of a plan made now; empty when nothing does.
  std::string evidence(const Record& record, const std::vector<AppliedRule>& now) const;

private:
  Words changed_variables(const Record& record) const;

  const Policy& m_policy;
  VariableNames m_variables;
  bool m_reads_configuration = false;
};

} // namespace flagman
