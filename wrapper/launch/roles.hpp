// The ways in. One executable picks its role from the name it is called by.
#pragma once

#include "planning/plan/request.hpp"
#include "state/live_facts.hpp"

namespace flagman {

enum class Role : uint8_t {
  launcher,        // flagman
  compiler,        // flagman-cc, flagman-c++, flagman-fc
  nvcc_wrapper,    // libexec/flagman/nvcc_wrapper
  kokkos_launcher, // libexec/flagman/kokkos_launch_compiler
  masquerade,      // a link that has a compiler's name
};

// Beside a link that has a compiler's name, this one says which compiler it stands for.
inline constexpr std::string_view k_link_to_compiler = "compiler";

// What every role comes down to.
struct Invocation {
  Role role = Role::launcher;
  Words words; // from the compiler on, as written
  Words chain; // launchers that stood in front of it
  std::optional<KokkosLaunch> kokkos;
  bool own_wrapper = false;
  std::string stands_in_for;  // the name by which flagman was called as a compiler, if it was
  std::string link_directory; // for a masquerade, where the link is
};

// The name that decides the role: that of `argv0`, or of the first link on its way that has one.
std::string role_name(const std::string& argv0);
Role role_of(std::string_view name);

// `argv` is main's, with its first word replaced by role_name().
Result<Invocation> read_invocation(Words argv, const std::string& argv0);
// The launcher's call for a command such as `ccache g++ -c a.cpp`.
Invocation invocation_of(Words words);

// The rules are for the compiler that will run, which the call's ccache may be set to choose.
void follow_ccache(Invocation& invocation, LiveFacts& facts);

// Expands the call's response files.
Result<CompileRequest> make_request(const Invocation& invocation, std::string directory,
                                    Facts& facts);

} // namespace flagman
