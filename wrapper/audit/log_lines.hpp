// What CI systems and build tools put in front of a line.
#pragma once

#include <string_view>

namespace flagman {

// "2026-01-02T03:04:05Z", "[03:04:05]", "Jan  2 03:04:05", Docker's "#7 1.234" and their like.
std::string_view without_time_stamp(std::string_view line);

// Ninja's "[3/40]", "libtool: link:", Spack's "==>" and ">> 123", a shell's "+" and their like.
std::string_view without_labels(std::string_view line);

} // namespace flagman
