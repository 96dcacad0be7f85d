// What flagman adds below the output of a compiler that failed.
#pragma once

#include "policy/hazard.hpp"

namespace flagman {

// A note with cause and fix for each hazard that shows in `diagnostics`.
Words notes_on_failure(std::span<const Hazard> hazards, const Subject& subject,
                       std::string_view diagnostics);

} // namespace flagman
