#include "inspecting/diagnose/search.hpp"

#include "planning/policy/rule.hpp"
#include "planning/toolchain/elf.hpp"
#include "support/paths.hpp"

#include <utility>

namespace flagman {
namespace {

constexpr size_t k_max_programs = 20;

// The program that the user or the log names.
Words named_programs(const Diagnosis& diagnosis, const Surroundings& surroundings) {
  if (!surroundings.program.empty()) {
    return {surroundings.program};
  }
  const auto named = diagnosis.captures.find("program");
  if (named == diagnosis.captures.end()) {
    return {};
  }
  for (const std::string& directory : surroundings.directories) {
    if (std::string path = absolute_path(directory, named->second); is_elf(path)) {
      return {std::move(path)};
    }
  }
  const std::optional<std::string> on_path = find_program(named->second, variable("PATH"));
  return on_path && is_elf(*on_path) ? Words{*on_path} : Words{};
}

// A GPU's runtime does not say which program it served, so those that lie about are candidates.
Words programs_in(const Words& directories, const SearchPaths& paths) {
  Words programs;
  for (const std::string& top : directories) {
    for (const std::string& directory : {top, join_path(top, "bin")}) {
      for (const std::string& name : list_directory(directory)) {
        if (programs.size() == k_max_programs || paths.is_out_of_time()) {
          return programs;
        }
        const std::string path = join_path(directory, name);
        const std::optional<FileStatus> status = file_status(path);
        if (status && status->executable && !contains(name, ".so") && is_elf(path) &&
            !has(programs, path)) {
          programs.push_back(path);
        }
      }
    }
  }
  return programs;
}

} // namespace

void search_machine(Diagnosis& diagnosis, const Surroundings& surroundings) {
  if (diagnosis.look == Look::none) {
    return;
  }
  const SearchPaths paths(diagnosis, surroundings.recorded);
  Words programs = named_programs(diagnosis, surroundings);
  switch (std::exchange(diagnosis.look, Look::none)) {
  case Look::symbol:
    search_for_symbol(diagnosis, paths);
    break;
  case Look::header:
    search_for_header(diagnosis, paths);
    break;
  case Look::module:
    search_for_module(diagnosis, paths);
    break;
  case Look::library:
    search_for_library(diagnosis, paths);
    break;
  case Look::loader:
    search_as_loader(diagnosis, paths, programs);
    break;
  case Look::gpu:
    if (programs.empty()) {
      programs = programs_in(surroundings.directories, paths);
    }
    search_for_device_code(diagnosis, programs, surroundings.gpu);
    break;
  case Look::none:
    break;
  }
  if (paths.is_out_of_time()) {
    diagnosis.checked.push_back(
        formatted("The search stopped after {} seconds, and is not complete.", k_search_seconds));
  }
}

std::string rule_that_adds(const Words& options, std::string_view step, std::string_view file) {
  const std::string_view name = file_name(file);
  const Condition at_that_step = {find_condition_key("step"), {std::string(step)}};
  return rule_text({.id = formatted("find-{}", name.substr(0, name.find('.'))),
                    .why = formatted("The {} needs {}.", step, name),
                    .guard = {.when = {{at_that_step}}},
                    .options = {.add = options}});
}

} // namespace flagman
