#include "running/nodes/used_paths.hpp"

#include "support/paths.hpp"
#include "support/system.hpp"

namespace flagman {
namespace {

using Kind = Landmark::Kind;

// These tell of the process, the node and its users, and differ even among nodes of one image.
constexpr std::string_view k_every_nodes_own =
    "/proc /proc/* /sys/* /dev/fd /dev/fd/* /dev/std* /dev/pts/* /dev/tty* /etc/ld.so.cache "
    "/etc/passwd /etc/group /etc/nsswitch.conf /var/lib/sss/* /etc/host* /etc/resolv.conf "
    "/etc/machine-id";

Kind what_counts_of(const PathUse& use) {
  if (use.kind == PathUse::Kind::look_up) {
    return Kind::entry;
  }
  // Some have hundreds of megabytes.
  const bool is_library = any_glob_matches("*.so *.so.[0-9]* locale-archive", file_name(use.path));
  return use.kind == PathUse::Kind::run || is_library ? Kind::program : Kind::content;
}

} // namespace

void UsedPaths::add(const PathUse& use) {
  // A site's prolog may give each step a temporary directory.
  static const std::string k_temporary = absolute_path("/", temporary_directory());
  const std::string plain = absolute_path("/", use.path);
  if (any_glob_matches(k_every_nodes_own, plain) || plain == k_temporary) {
    return;
  }
  if (use.kind == PathUse::Kind::write || use.kind == PathUse::Kind::append) {
    m_written.insert(plain);
    if (!use.is_flagmans) {
      m_outputs.emplace(use.path, use.kind);
    }
    return;
  }
  // flagman reads its caches and records. What it runs in the compiler's place does count.
  if ((use.is_flagmans && use.kind != PathUse::Kind::run) || m_written.contains(plain)) {
    return;
  }
  const Kind kind = what_counts_of(use);
  if (const auto [input, is_new] = m_inputs.try_emplace({use.path, kind}); is_new) {
    input->second = look_at_path(kind, use.path);
  }
}

std::vector<Landmark> UsedPaths::landmarks() const {
  std::vector<Landmark> landmarks;
  for (const auto& [input, look] : m_inputs) {
    if (!m_written.contains(absolute_path("/", input.first))) {
      landmarks.push_back({input.second, input.first, look});
    }
  }
  const auto add_as_it_is_now = [&](Kind kind, const std::string& path) {
    landmarks.push_back({kind, path, look_at_path(kind, path)});
  };
  for (const auto& [path, kind] : m_outputs) {
    if (is_regular_file(path)) {
      add_as_it_is_now(Kind::shared_directory, std::string(parent_path(real_path(path))));
      // Other compiles may be adding to the same log.
      add_as_it_is_now(kind == PathUse::Kind::append ? Kind::entry : Kind::content, path);
    }
  }
  return landmarks;
}

} // namespace flagman
