// This process and the machine it runs on.
#pragma once

#include "support/error.hpp"

#include <map>

namespace flagman {

using Variables = std::map<std::string, std::string, std::less<>>;
// Changes to an environment. A variable without a value is removed.
using VariableEdits = std::map<std::string, std::optional<std::string>, std::less<>>;

std::optional<std::string_view> value_in(const Variables& variables, std::string_view name);

std::optional<std::string_view> find_variable(std::string_view name);
// Empty when it is unset.
std::string variable(std::string_view name);
// Whether it is set to anything but "", 0, false, no or off.
bool variable_is_on(std::string_view name);
// The number that its value starts with, as in "16" and "16(x2)", unless that is 0.
std::optional<uint64_t> count_in_variable(std::string_view name);

Result<std::string> working_directory();
// As the kernel has it, or FLAGMAN_HOST. DNS is never asked.
std::string host_name();
unsigned user_id();
int process_id();
// Seconds since the epoch.
double now();
// YYYY-MM-DD, in UTC.
std::string today();
// "YYYY-MM-DD HH:MM", in the user's time zone.
std::string local_time(double seconds);

// The running executable, with links resolved.
const std::string& own_executable();
// The directory above the one that holds it.
std::string install_prefix();
bool is_own_executable(const std::string& path);
// $XDG_<KIND>_HOME/flagman, else ~/<fallback>/flagman, else empty.
std::string user_directory(std::string_view xdg_variable, std::string_view fallback);

// Where a shell would find `name` on `search_path`. `skip_own` passes over links to flagman.
std::optional<std::string> find_program(std::string_view name, std::string_view search_path,
                                        bool skip_own = false);

} // namespace flagman
