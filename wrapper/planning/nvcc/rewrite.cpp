#include "planning/nvcc/rewrite.hpp"

#include "planning/command/quoting.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

Status refuse(std::string_view what, std::string_view text) {
  return fail("nvcc would hand {} {} to a shell, which would not take it as it is written", what,
              shell_quote(text));
}

bool names_architecture(const Command& command, const Facts& facts) {
  Command all;
  all.arguments = command.arguments;
  add_options_from_variables(all, facts);
  return all.find_last("-arch") != nullptr || all.find_last("-gencode") != nullptr;
}

bool is_nvccs_alone(const Argument& argument) {
  return argument.option->route == Route::nvcc && argument.meaning() != Meaning::for_host &&
         argument.meaning() != Meaning::host_compiler;
}

} // namespace

Result<Words> nvcc_words(const Command& command, const Rewrite& rewrite) {
  // nvcc quotes the host compiler's directory, but not its name.
  const std::string& host = rewrite.host.front();
  if (!is_inert_in_quotes(host) || shell_quote(file_name(host)) != file_name(host)) {
    return refuse("the host compiler", host);
  }
  if (!is_inert_in_quotes(rewrite.scratch) || contains(rewrite.scratch, ",")) {
    return refuse("the temporary directory", parent_path(parent_path(rewrite.scratch)));
  }
  Words words = {rewrite.nvcc, "-ccbin", host};
  for (auto argument = command.arguments.begin(); argument != command.arguments.end(); ++argument) {
    const auto supersedes = [&](const Argument& later) {
      return later.option == argument->option &&
             (later.option->repeat == Repeat::replaces || later.value == argument->value);
    };
    // Values for nvcc's tools pair up across options, as in -Xptxas -v -Xptxas -O2, so all stay.
    if (!is_nvccs_alone(*argument) ||
        (!argument->option->name().starts_with("-X") &&
         std::any_of(argument + 1, command.arguments.end(), supersedes))) {
      continue;
    }
    if (contains_any(argument->value, "`$;&|<>()\n")) {
      return refuse(formatted("the value of {},", argument->option->name()), argument->value);
    }
    // A list for one of nvcc's compilers stays one list.
    const Argument* before = argument == command.arguments.begin() ? nullptr : &argument[-1];
    if (argument->goes_to_device_compiler() && argument->origin.sharers > 1 && before != nullptr &&
        before->origin.sharers > 1 && before->origin.first == argument->origin.first) {
      words.back() += formatted(",{}", argument->value);
    } else {
      append(words, spell(*argument, Dialect::nvcc));
    }
  }
  if (!rewrite.architecture.empty() && !names_architecture(command, rewrite.facts)) {
    words.push_back("-arch=" + rewrite.architecture);
  }
  return words;
}

std::vector<Argument> options_from_variable(Command& command, const Facts& facts,
                                            std::string_view name) {
  return command.read(split_shell_words(facts.variable(name)), Dialect::nvcc);
}

void add_options_from_variables(Command& command, const Facts& facts) {
  const std::vector<Argument> first = options_from_variable(command, facts, "NVCC_PREPEND_FLAGS");
  command.arguments.insert(command.arguments.begin(), first.begin(), first.end());
  append(command.arguments, options_from_variable(command, facts, "NVCC_APPEND_FLAGS"));
}

std::string output_for_nvcc(Job& job, const std::string& output, const Rewrite& rewrite) {
  job.output = output;
  if (nvcc_can_take_file(output)) {
    return output;
  }
  return job.moves.emplace_back(Move{rewrite.scratch + "output.o", output}).from;
}

Words host_words(const Command& command, const Words& host) {
  Words words = host;
  for (const Argument& argument : command.arguments) {
    if (argument.meaning() == Meaning::language && argument.value == "cu") {
      append(words, Words{"-x", "c++"});
    } else if (argument.option->route != Route::nvcc && argument.option->route != Route::wrapper) {
      append(words, spell(argument, Dialect::gcc));
    } else if (argument.meaning() == Meaning::compile) {
      words.emplace_back("-c");
    }
  }
  return words;
}

Words rewrite_query(const Command& command, const Rewrite& rewrite) {
  Words host_version = rewrite.host;
  host_version.emplace_back("--version");
  if (command.find_last("--host-version") != nullptr) {
    return host_version;
  }
  const Argument* query = command.find_last(Meaning::query);
  if (query != nullptr && !query->option->nvcc.empty() &&
      command.find_last("--host-only") == nullptr) {
    return {rewrite.nvcc, spell(*query, Dialect::nvcc).front()};
  }
  return host_words(command, rewrite.host);
}

} // namespace flagman
