// Holds a signature against the example and the near miss that it carries.
#pragma once

#include "inspecting/diagnose/first_cause.hpp"

namespace flagman {

// The causes in a log that is given as text.
std::vector<Diagnosis> causes_in(std::string_view log, const Catalogue& catalogue);

// A sentence for each fault. `owner` is the case of `kind` that has the signature.
Words check_signature(const FailureSignature& signature, const FailureCase& owner,
                      const FailureKind& kind, const Catalogue& catalogue);

} // namespace flagman
