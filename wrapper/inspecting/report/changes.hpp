// The groups of a Difference, as `diff` and `history` show them.
#pragma once

#include "inspecting/diff/difference.hpp"

namespace flagman {

// "A -> B" for a terminal.
std::string arrow_text(std::string_view before, std::string_view after);
// As git shows one in a list.
std::string short_commit(std::string_view commit);

// `compared` is the number of files that could have changed. Each line starts with `indent`.
std::string text_of(const ChangeGroup& group, size_t compared, std::string_view indent = "");

// A page gets the control characters spelled out.
void write_groups(JsonWriter& json, std::span<const ChangeGroup> groups, bool for_page);

} // namespace flagman
