#include "launch/roles.hpp"

#include "planning/command/quoting.hpp"
#include "planning/command/response_files.hpp"
#include "planning/policy/match_context.hpp"
#include "running/chain/chain.hpp"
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
  const std::string text = read_file_or_empty(path_of(program), k_mebibyte);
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

// The compiler is the next program of that name on PATH. If that is a link to ccache, ccache would
// look the name up in turn and find flagman again, so it joins the chain and the search goes on.
Invocation masquerade_invocation(Words words) {
  Invocation invocation = {.words = std::move(words)};
  for (const std::string& directory : split(variable("PATH"), ":")) {
    const std::optional<std::string> found =
        find_program(invocation.words.front(), directory, true);
    if (!found) {
      continue;
    }
    if (std::string target = real_path(*found); !is_cache_or_distributor(target)) {
      invocation.words.front() = *found;
      break;
    } else if (!has(invocation.chain, target)) {
      invocation.chain.push_back(std::move(target));
    }
  }
  return invocation;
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

Invocation invocation_of(Words words) {
  LauncherPrefix prefix = find_launcher_prefix(words);
  words.erase(words.begin(), words.begin() + static_cast<ptrdiff_t>(prefix.length));
  Invocation invocation = {.words = std::move(words),
                           .chain = std::move(prefix.chain),
                           .kokkos = std::move(prefix.kokkos)};
  if (invocation.kokkos && file_name(invocation.words.front()) != "nvcc_wrapper") {
    const std::string& wrapper = invocation.kokkos->kokkos_compiler;
    invocation.own_wrapper = is_own_wrapper(wrapper) ||
                             (file_name(wrapper) == "nvcc_wrapper" && is_kokkos_script(wrapper));
  } else {
    invocation.own_wrapper = is_own_wrapper(invocation.words.front());
  }
  return invocation;
}

Result<Invocation> read_invocation(Words argv, const std::string& argv0) {
  const Role role = role_of(argv.front());
  std::string name = argv.front();
  Invocation invocation;
  switch (role) {
  case Role::launcher:
    argv.erase(argv.begin(), argv.begin() + (argv[1] == "--" ? 2 : 1));
    if (argv.empty()) {
      return fail("no program follows --");
    }
    invocation = invocation_of(std::move(argv));
    break;
  case Role::compiler: {
    Words words = real_compiler(argv.front());
    append(words, std::span(argv).subspan(1));
    invocation = invocation_of(std::move(words));
    break;
  }
  case Role::nvcc_wrapper:
    invocation = {.words = std::move(argv), .own_wrapper = true};
    break;
  case Role::kokkos_launcher:
    if (argv.size() < 3) {
      return fail_with(1, "usage: kokkos_launch_compiler KOKKOS_COMPILER CXX_COMPILER COMMAND...");
    }
    invocation = argv.size() == 3 ? Invocation{.words = {"true"}} : invocation_of(std::move(argv));
    break;
  case Role::masquerade: {
    const std::string directory(parent_path(path_of(argv0)));
    if (parent_path(directory).ends_with(".flagman/bin")) {
      name = link_target(join_path(directory, k_link_to_compiler)).value_or(name);
      argv.front() = name;
    }
    invocation = masquerade_invocation(std::move(argv));
    invocation.link_directory = directory;
  }
  }
  invocation.role = role;
  if (role == Role::compiler || role == Role::masquerade) {
    invocation.stands_in_for = name;
  }
  return invocation;
}

void follow_ccache(Invocation& invocation, LiveFacts& facts) {
  if (invocation.own_wrapper || invocation.kokkos) {
    return; // flagman chooses the compiler of these
  }
  std::string& compiler = invocation.words.front();
  const std::string& named =
      invocation.role == Role::masquerade ? invocation.stands_in_for : compiler;
  if (std::string chosen = compiler_behind(invocation.chain, named, facts); chosen != named) {
    compiler = std::move(chosen);
  }
}

Result<CompileRequest> make_request(const Invocation& invocation, std::string directory,
                                    Facts& facts) {
  CompileRequest request = {.directory = std::move(directory),
                            .kokkos = invocation.kokkos,
                            .own_wrapper = invocation.own_wrapper,
                            .is_compiler = invocation.role == Role::compiler};
  request.words = invocation.words;
  if (names_response_file(invocation.words)) {
    const Dialect dialect = dialect_of(invocation.words, facts);
    request.words = TRY(expand_response_files(invocation.words, dialect, request.directory)).words;
  }
  if (has(request.words, "-E") && std::ranges::any_of(request.words, is_fortran_source)) {
    const std::string output = link_target("/proc/self/fd/1").value_or("");
    request.redirected_to = is_ninja_fortran_intermediate(output) ? output : "";
  }
  return request;
}

} // namespace flagman
