#include "planning/command/force_language.hpp"

#include "planning/command/summary.hpp"

#include <algorithm>

namespace flagman {

void force_language(Command& command, std::string_view name) {
  const auto x_option = [&](std::string_view value) {
    return command.read(Words{"-x", std::string(value)}, Dialect::gcc);
  };
  const CommandSummary summary = summarize(command);
  std::vector<Argument> result;
  bool in_force = false;
  for (size_t i = 0; i < command.arguments.size(); ++i) {
    const Argument& argument = command.arguments[i];
    const bool is_source =
        std::ranges::find(summary.sources, i, &Source::index) != summary.sources.end();
    if (argument.meaning() == Meaning::input && is_source != in_force &&
        (is_source || command.dialect != Dialect::nvcc)) {
      append(result, x_option(is_source ? name : "none"));
      in_force = is_source;
    }
    if (argument.meaning() != Meaning::language) {
      result.push_back(argument);
    }
  }
  command.arguments = std::move(result);
}

} // namespace flagman
