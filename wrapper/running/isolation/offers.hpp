// Which of an object's inline functions and vtables other files may rely on.
#pragma once

#include "running/isolation/declarations.hpp"

namespace flagman {

struct Candidate {
  std::string name;     // mangled
  bool is_used = false; // by the object itself
  bool is_offered = false;
};

// Sets `is_offered` for each.
void find_offers(std::span<Candidate> candidates, const Declarations& declarations);

// With the tables that a class with virtual bases has besides.
bool is_vtables_name(std::string_view name);

} // namespace flagman
