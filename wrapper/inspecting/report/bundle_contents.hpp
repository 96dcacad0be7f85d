// What goes into a bundle. inspecting/ingest/bundle.hpp describes the format.
#pragma once

#include "planning/config/policy.hpp"
#include "support/tar.hpp"

namespace flagman {

// The members for the recorded build `build`. The first lists the others.
Result<std::vector<TarMember>> bundle_contents(const std::string& build,
                                               const PolicyRequest& request);

} // namespace flagman
