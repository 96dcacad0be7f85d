// The difference between two builds as a page.
#pragma once

#include "inspecting/diff/difference.hpp"

namespace flagman {

// `a` and `b` are the names of the two inputs.
std::string difference_as_page(const Difference& difference, const std::string& a,
                               const std::string& b);

} // namespace flagman
