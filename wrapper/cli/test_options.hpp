// The options that `bisect` and `retest` share.
#pragma once

#include "cli/subcommand.hpp"
#include "inspecting/bisect/test_runner.hpp"

namespace flagman {

// Those, then `own`, then --format.
std::vector<OptionSpec> test_options(std::initializer_list<OptionSpec> own = {});

Result<TestRequest> test_request(const Arguments& arguments);

} // namespace flagman
