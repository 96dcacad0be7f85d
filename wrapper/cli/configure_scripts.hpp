// Has a configure script store the full paths of the links that `flagman record` makes.
//
// A script stores its compilers as it is given them or as it names them itself, mostly as "gcc". A
// plain `make` would then look that name up on a PATH without the links, and build without the
// rules.
#pragma once

#include "support/process/process.hpp"

namespace flagman {

// A compiler's words, with any launcher and options, changed so that they reach flagman. A bare
// name stays unless it `is_stored` for builds whose PATH lacks the links. Without `links`, flagman
// itself goes in front.
Result<Words> led_through_flagman(Words words, const std::string& links, bool is_stored);

// The script's word in the command, or empty if it runs none.
std::string configure_script_of(const Words& words);

// If the command is a configure script or make, replaces the compilers in its arguments and
// variables with links. Those for a compiler that is named by its path are made now.
Status lead_compilers_through_flagman(Process& build, const std::string& links);

// The variables, such as CC, that the files written in `directory` since `start` set to a bare name
// that has a link, with those links.
Variables bare_compilers(const std::string& directory, double start, const std::string& links);

} // namespace flagman
