#include "launch/roles.hpp"

#include "command/quoting.hpp"
#include "command/response_files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

struct NamedRole {
  std::string_view name;
  Role role;
};

constexpr auto k_roles = std::to_array<NamedRole>({
    {"flagman", Role::launcher},
    {"flagman-cc", Role::compiler},
    {"flagman-c++", Role::compiler},
    {"flagman-fc", Role::compiler},
    {"nvcc_wrapper", Role::nvcc_wrapper},
    {"kokkos_launch_compiler", Role::kokkos_launcher},
});

bool names_role(std::string_view name) {
  return std::ranges::find(k_roles, name, &NamedRole::name) != k_roles.end();
}

std::string path_of(const std::string& program) {
  return find_program(program, variable("PATH")).value_or(program);
}

// Kokkos's launcher is given Kokkos's script unless Kokkos_NVCC_WRAPPER is changed as well.
bool is_kokkos_script(const std::string& program) {
  const std::string text = optional_of(read_file(path_of(program), k_mebibyte)).value_or("");
  return text.starts_with("#!") && contains(text, "NVCC_WRAPPER_DEFAULT_COMPILER") &&
         contains(text, "--host-only");
}

bool is_own_wrapper(const std::string& program) {
  return file_name(program) == "nvcc_wrapper" && is_own_executable(path_of(program));
}

Words real_compiler(std::string_view name) {
  const Driver& driver = *find_driver(name);
  const std::string chosen = variable(driver.variables);
  Words words =
      contains(chosen, " ") && is_regular_file(chosen) ? Words{chosen} : split_shell_words(chosen);
  return words.empty() ? Words{std::string(default_compiler(driver.language))} : words;
}

} // namespace

std::string role_name(const std::string& argv0) {
  const std::string called(file_name(argv0));
  std::string path = names_role(called) ? called : path_of(argv0);
  for (int links = 0; links < 16 && !names_role(file_name(path)); ++links) {
    const std::optional<std::string> target = link_target(path);
    if (!target) {
      break;
    }
    path = join_path(parent_path(path), *target);
  }
  const std::string_view reached = file_name(path);
  if (names_role(reached) && reached != "flagman") {
    return std::string(reached);
  }
  return find_driver(called) != nullptr ? called : "flagman";
}

Role role_of(std::string_view name) {
  const auto* named = std::ranges::find(k_roles, name, &NamedRole::name);
  return named != k_roles.end() ? named->role : Role::masquerade;
}

Call call_of(Words words) {
  Front front = find_front(words);
  words.erase(words.begin(), words.begin() + static_cast<ptrdiff_t>(front.length));
  Call call = {.words = std::move(words),
               .chain = std::move(front.chain),
               .kokkos = std::move(front.kokkos)};
  if (call.kokkos && file_name(call.words.front()) != "nvcc_wrapper") {
    const std::string& wrapper = call.kokkos->kokkos_compiler;
    call.own_wrapper = is_own_wrapper(wrapper) ||
                       (file_name(wrapper) == "nvcc_wrapper" && is_kokkos_script(wrapper));
  } else {
    call.own_wrapper = is_own_wrapper(call.words.front());
  }
  return call;
}

Result<Call> read_call(Words argv, const std::string& argv0) {
  const Role role = role_of(argv.front());
  Call call;
  switch (role) {
  case Role::launcher:
    argv.erase(argv.begin(), argv.begin() + (argv[1] == "--" ? 2 : 1));
    if (argv.empty()) {
      return fail("no program follows --");
    }
    call = call_of(std::move(argv));
    break;
  case Role::compiler: {
    Words words = real_compiler(argv.front());
    append(words, std::span(argv).subspan(1));
    call = call_of(std::move(words));
    break;
  }
  case Role::nvcc_wrapper:
    call = {.words = std::move(argv), .own_wrapper = true};
    break;
  case Role::kokkos_launcher:
    if (argv.size() < 3) {
      return fail_with(1, "usage: kokkos_launch_compiler KOKKOS_COMPILER CXX_COMPILER COMMAND...");
    }
    call = argv.size() == 3 ? Call{.words = {"true"}} : call_of(std::move(argv));
    break;
  case Role::masquerade:
    argv.front() = find_program(argv.front(), variable("PATH"), true).value_or(argv.front());
    call = {.words = std::move(argv), .link_directory = std::string(parent_path(path_of(argv0)))};
  }
  call.role = role;
  return call;
}

Result<Request> make_request(const Call& call, std::string directory, const Facts& facts) {
  Request request = {
      .directory = std::move(directory), .kokkos = call.kokkos, .own_wrapper = call.own_wrapper};
  request.words = names_response_file(call.words)
                      ? TRY(expand_response_files(call.words, facts.dialect_of(call.words.front()),
                                                  request.directory))
                            .words
                      : call.words;
  return request;
}

} // namespace flagman
