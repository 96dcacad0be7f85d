// Spares the compiler when an edit to the rules leaves a command as it was.
//
// A build tool knows only that a rule file is newer than an object, and so runs every compile
// again. flagman keeps the object, and only touches it, when all of these hold:
//
//   - The rules are what has changed. A compile that is asked for with no such reason always runs.
//   - The object is the very one that flagman last saw being made.
//   - The commands, their variables and their compilers are the same as then.
//   - No input has changed since, and the inputs are known.
#pragma once

#include "launch/receipt.hpp"
#include "planning/plan/plan.hpp"
#include "planning/toolchain/compile_variables.hpp"
#include "state/live_facts.hpp"
#include "state/record.hpp"
#include "state/rules_stamp.hpp"

namespace flagman {

class OutputKeeper {
public:
  struct Settings {
    RuleDependencies rules;
    ReceiptStore store;
    bool host_only = false; // the shortcut that may give a job of nvcc's to the host compiler
  };

  // `scratch` is the plan's directory, whose name differs from one launch to the next.
  OutputKeeper(const Plan& plan, const CompileRequest& request, const std::string& scratch,
               const Settings& settings, LiveFacts& facts);

  // Whether this is a command whose output could be kept. If so, it falls to this class to name the
  // rules in the dependency file.
  bool is_in_charge() const { return m_receipt.has_value(); }

  // If the output can be kept, leaves it and the dependency file as the compile would have.
  std::optional<Receipt> keep() const;
  // Call after the plan has succeeded, with its start, its output and its record.
  Status remember(Receipt receipt) const;

private:
  bool has_input_changed(const std::string& path, const Receipt& receipt) const;
  std::optional<Words> inputs(const Receipt& receipt) const;
  Words compilers() const;
  std::vector<const CompileVariable*> variables() const;
  std::string command_digest() const;
  Status renew(Receipt receipt) const;

  const Plan& m_plan;
  const std::string& m_directory;
  const RuleDependencies& m_rules;
  const std::string& m_scratch;
  const ReceiptStore& m_store;
  bool m_host_only;
  LiveFacts& m_facts;
  std::string m_dependency_file;
  std::string m_output; // absolute
  std::optional<ReceiptFile> m_receipt;
};

// Makes `record` tell of the compile that made a kept output: what ran, and what it took.
void describe_kept_output(Record& record, const Receipt& receipt);

} // namespace flagman
