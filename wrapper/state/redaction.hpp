// Keeps the values that rules take from variables out of what is said about their edits.
#pragma once

#include "state/record.hpp"

namespace flagman {

// Puts the rules' edits in the form in which a record keeps them. Where a rule sets a variable from
// another, as in env = { STORE = "${CACHE}" }, the edit shows that text and not its value.
void redact(std::vector<AppliedRule>& rules, const Policy& policy);

} // namespace flagman
