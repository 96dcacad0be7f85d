// Scripts that do nothing but start another program, as Debian's /usr/bin/nvcc does.
#pragma once

#include "support/text.hpp"

namespace flagman {

// The absolute path to which the script hands its words. Nothing if it might do anything else.
// `has_bash_env` says that BASH_ENV names a file, which bash runs before any script.
std::optional<std::string> forwarded_program(std::string_view script, bool has_bash_env);

// The real path of what runs in the end, past links and such scripts.
std::string program_behind_forwarding(const std::string& path);

} // namespace flagman
