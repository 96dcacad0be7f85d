// What sets each dialect apart: its option tables, and how its compiler reads a command.
#pragma once

#include "planning/command/quoting.hpp"
#include "planning/command/tables/table.hpp"

namespace flagman {

struct DialectTraits {
  using Tables = std::array<const tables::Table*, 6>; // the rest is null

  // Of two rows that fit a word equally well, the one in the earlier table counts.
  Tables own;
  // Its compiler refuses these, but they are still recognised, so that a stray one can be named.
  Tables foreign;
  // Whether every option that takes the next word has a row. Otherwise an unknown one may own it.
  bool is_complete = false;
  std::string_view default_level = "0";
  bool debug_lowers_level = false; // -g without a level means -O0
  // Pairs of another vendor's word and what it means.
  std::string_view aliases;
  std::string_view macro_carrier; // what -D and -U have to stand behind
  std::string_view response_file = "@";
  WordSyntax response_file_syntax = WordSyntax::gnu;
};

const DialectTraits& traits_of(Dialect dialect);

// Calls `visit` with each table that the dialect reads, in order.
template <typename Visit>
void for_each_table(Dialect dialect, const Visit& visit) {
  const DialectTraits& traits = traits_of(dialect);
  for (const DialectTraits::Tables* list : {&traits.own, &traits.foreign}) {
    for (const auto* table = list->begin(); table != list->end() && *table != nullptr; ++table) {
      visit(**table);
    }
  }
}

} // namespace flagman
