#include "command/split.hpp"

#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

bool concerns_dependencies(const Argument& argument) {
  return argument.meaning() == Meaning::write_dependencies ||
         argument.meaning() == Meaning::dependency_file ||
         argument.meaning() == Meaning::dependency_target || argument.is("-MP");
}

Command compile_alone(const Command& whole, const Shape& shape, const Source& source,
                      const std::string& object) {
  Command part = whole;
  part.arguments.clear();
  for (size_t i = 0; i < whole.arguments.size(); ++i) {
    const Argument& argument = whole.arguments[i];
    const bool is_other_input =
        argument.meaning() == Meaning::input && !argument.for_host && i != source.index;
    const bool is_later_language = argument.meaning() == Meaning::language && i > source.index &&
                                   whole.dialect != Dialect::nvcc;
    const bool is_for_link = argument.option->route == Route::link ||
                             (argument.meaning() == Meaning::output && shape.links());
    if (!is_other_input && !is_later_language && !is_for_link) {
      part.arguments.push_back(argument);
    }
  }
  if (shape.links()) {
    Words more = {"-c", "-o", object};
    // The dependency file still has to speak of the program, not of a scratch object.
    if (const std::string file = dependency_file(whole, shape); !file.empty()) {
      append(more, Words{"-MF", file});
      if (whole.find_last(Meaning::dependency_target) == nullptr) {
        append(more, Words{whole.dialect == Dialect::nvcc ? "-MT" : "-MQ", shape.output});
      }
    }
    append(part.arguments, part.read(more, Dialect::gcc));
  }
  return part;
}

} // namespace

std::vector<Command> split_command(const Command& command, const Shape& shape,
                                   std::string_view scratch) {
  std::vector<Command> parts;
  Command link = command;
  for (const Source& source : shape.sources) {
    const std::string object = formatted("{}{}.o", scratch, parts.size());
    parts.push_back(compile_alone(command, shape, source, object));
    link.arguments[source.index] = link.read({&object, 1}, Dialect::gcc).front();
  }
  if (shape.links()) {
    std::erase_if(link.arguments, [](const Argument& argument) {
      return argument.meaning() == Meaning::language || concerns_dependencies(argument);
    });
    parts.push_back(std::move(link));
  }
  return parts;
}

} // namespace flagman
