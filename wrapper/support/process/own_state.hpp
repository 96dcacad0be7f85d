// What this process hands down to its children, besides its variables.
#pragma once

#include "support/console.hpp"
#include "support/files.hpp"

namespace flagman {

// The umask.
unsigned file_mask();
void set_file_mask(unsigned mask);

// Sends the stream to `file`, and returns where it led before.
File redirect(Stream stream, const File& file);

} // namespace flagman
