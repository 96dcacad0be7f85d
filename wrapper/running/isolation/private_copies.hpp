// Gives an object its own copies of the inline functions and templates that it holds.
//
// Each such function lies in a COMDAT group, of which the linker keeps the first of a name. A group
// meets one of three fates:
//
//   private   It gets a suffix that stands for the rule's edits, so only files with the same edits
//             share it. So do vtables: an object runs the code of the file that created it.
//   offered   The same, but it also keeps its old name, because other files may have no copy of
//   their
//             own. These are explicit instantiations, and the vtable of a class that this file
//             defines.
//   shared    It stays as it is. This is all other data, and so static locals, type_info and with
//   it
//             exceptions. Where it points at a private function, it gets a detour.
#pragma once

#include "planning/command/job.hpp"
#include "running/isolation/declarations.hpp"
#include "running/isolation/object_file.hpp"

namespace flagman {

// Each is followed by the isolation's id. An offered group has a suffix of its own, since the
// linker could otherwise drop it for a private one, and its old name with it.
inline constexpr std::string_view k_private_suffix = ".flagman.";
inline constexpr std::string_view k_offered_suffix = ".flagman_offered.";
inline constexpr std::string_view k_bold_suffix = ".flagman_bold."; // offered, with bold edits

Status make_private_copies(ObjectFile& object, const Isolation& isolation,
                           const Declarations& declarations);

} // namespace flagman
