// Turns the texts of a rule into options: it puts in variables, and takes out quotes.
//
// People write these texts as they would in a makefile or a shell. Where flagman would read one
// otherwise than those do, it stops.
#pragma once

#include "planning/policy/rule.hpp"

namespace flagman {

// `text` with each ${NAME} replaced by a variable, or by a fact such as ${kokkos.arch}.
Result<std::string> expand_message(const Rule& rule, std::string_view text,
                                   const MatchContext& context);
// The same for a compiler or a variable's value, in which a $NAME without braces is a mistake.
Result<std::string> expand_value(const Rule& rule, std::string_view text,
                                 const MatchContext& context);
// Each text of the result is one option, with its value if it has one.
Result<OptionActions> expand_options(const Rule& rule, const MatchContext& context);

} // namespace flagman
