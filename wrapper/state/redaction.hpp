// Keeps secrets out of records, and so out of every report that is made from them.
#pragma once

#include "state/record.hpp"

namespace flagman {

// Masks in the rules' edits the passwords of URLs, and the value of a variable that is named like a
// secret, as in define = ["LICENCE=${API_TOKEN}"]. Where a rule sets a variable from another, as in
// env = { STORE = "${CACHE}" }, the edit shows that text and not its value.
void redact(std::vector<AppliedRule>& rules, const Policy& policy);

// The same for its rules, commands, variables and output.
void redact(Record& record, const Policy& policy);

} // namespace flagman
