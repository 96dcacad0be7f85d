// What a subcommand declares, and the parsed command line that it is given.
#pragma once

#include "support/error.hpp"
#include "support/secrets.hpp"

#include <map>

namespace flagman {

struct OptionSpec {
  std::string_view name; // without the dashes
  // "FILE"; or the choices, "text|json", the first being the default; or empty.
  std::string_view value;
  std::string_view help;
  char letter = 0;
};

inline constexpr OptionSpec k_format_option = {"format", "text|json", "how to print the result"};

struct Arguments {
  std::map<std::string_view, Words> options;
  Words operands;

  bool has(std::string_view name) const { return options.contains(name); }
  // The last value given, or the default; empty when there is neither.
  std::string value(std::string_view name) const;
  Words values(std::string_view name) const;
  bool wants_json() const { return value("format") == "json"; }
};

struct Subcommand {
  std::string_view operands; // for the usage line
  std::string_view summary;
  std::string_view example;
  std::vector<OptionSpec> options;
  size_t min_operands = 0;
  size_t max_operands = SIZE_MAX;
  bool takes_command = false; // options end at the first operand
  Result<int> (*run)(const Arguments& arguments) = nullptr;
};

// Each is defined in the file of its name.
Subcommand explain_subcommand();
Subcommand record_subcommand();
Subcommand spack_subcommand();
Subcommand db_subcommand();
Subcommand audit_subcommand();
Subcommand why_subcommand();
Subcommand bundle_subcommand();
Subcommand diff_subcommand();
Subcommand history_subcommand();
Subcommand stats_subcommand();
Subcommand exec_subcommand();
Subcommand env_subcommand();
Subcommand rules_subcommand();
Subcommand import_subcommand();
Subcommand bisect_subcommand();
Subcommand retest_subcommand();
Subcommand doctor_subcommand();

struct NamedSubcommand {
  std::string_view name;
  Subcommand (*describe)();
  Masking masking = Masking::certain; // more for reports, which people pass on
};

// `words` starts with the subcommand's name.
Result<int> run_subcommand(const Subcommand& subcommand, const Words& words);

// The words of which its first operand is one, as "list | show ID" has list and show.
Words actions_of(const Subcommand& subcommand);

// The name that `word` is a slip for; empty if it is a name itself, or like none of them.
std::string misspelt_for(std::string_view word, const Words& names);

} // namespace flagman
