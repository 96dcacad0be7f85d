// What several subcommands share.
#pragma once

#include "cli/subcommand.hpp"
#include "planning/config/policy.hpp"
#include "planning/policy/unknown_facts.hpp"
#include "support/json_writer.hpp"

#include <llvm/ADT/STLExtras.h>

namespace flagman {

inline constexpr OptionSpec k_machine_option = {"machine", "NAME",
                                                "take this machine's profile and rules"};
inline constexpr OptionSpec k_use_option = {"use", "PACK", "add a pack of rules"};
inline constexpr OptionSpec k_assume_option = {
    "assume", "FACT=VALUE", "state a fact that a condition reads, such as version=17.0.0"};

inline constexpr OptionSpec k_output_option = {"output", "FILE", "write to FILE instead", 'o'};

inline constexpr OptionSpec k_make_option = {"make", "CMD",
                                             "how to rebuild (default: the build's own tool)"};
inline constexpr OptionSpec k_jobs_option = {
    "jobs", "N", "compile N files at once (default: the cores, up to 16)", 'j'};

// What --machine and --use ask for.
PolicyRequest policy_request(const Arguments& arguments);
// The same with --assume, of which --machine is one case.
Result<PolicyRequest> assuming_request(const Arguments& arguments);

// The rules for a command in the working directory, or in that of --build and --source.
Result<PolicyRequest> request_in_force(const Arguments& arguments);
Result<Policy> policy_in_force(const Arguments& arguments);

// The options that `bisect` and `retest` share, then `own`, then --format.
std::vector<OptionSpec> test_options(std::initializer_list<OptionSpec> own = {});
struct BuildRequest;
struct TestRequest;
// What --make and --jobs say of `build`.
Result<BuildRequest> build_request(const std::string& build, const Arguments& arguments);
Result<TestRequest> test_request(const Arguments& arguments);
// The last line of their text.
void print_cost(size_t test_runs, size_t rounds, std::string_view log_directory);

// Prints an object with the key "format" and those that `members` writes.
void print_json(int spread_depth, llvm::function_ref<void(JsonWriter& json)> members);

Words ids_of(std::span<const Rule> rules);

// Adds the key "unknown".
void write_unknown_facts(JsonWriter& json, const UnknownFacts& unknown);

// Writes a masked document to the file, or to standard output if its name is empty or "-".
Status deliver(const std::string& file, std::string_view text);

// Without the working directory, if it lies in that.
std::string from_here(const std::string& path);

// A line of a report, with its label in a column of its own.
void print_row(std::string_view label, std::string_view text);

} // namespace flagman
