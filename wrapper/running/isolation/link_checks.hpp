// What only a link can tell about objects whose code is kept apart. `inputs` are its files, in
// order.
#pragma once

#include "support/error.hpp"

namespace flagman {

// Fails if a function that is offered under bold edits would take the place of another file's copy.
Status check_bold_offers(const Words& inputs);

// A note for a link that has printed `output` and failed for want of a function that is private.
Words notes_on_private_copies(const Words& inputs, std::string_view output);

} // namespace flagman
