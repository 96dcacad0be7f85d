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

constexpr std::string_view k_standard_input = "/dev/stdin /dev/fd/0 /proc/self/fd/0";

// Every launch may add to these. All else that flagman reads can decide what a compiler gets.
bool is_flagmans_notes(const std::string& path) {
  static const std::string k_cache(parent_path(kept_path(Kept::facts)));
  static const std::string k_ledger = memory_ledger_path();
  return lies_in(k_cache, path) || path.starts_with(k_ledger) || path.ends_with(".jsonl");
}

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
  if (use.kind == PathUse::Kind::read && listed(k_standard_input, plain)) {
    m_inputs[{plain, Kind::entry}] = {"the step's"}; // which is never the host's
  }
  if (any_glob_matches(k_every_nodes_own, plain) || plain == k_temporary ||
      (use.is_flagmans && is_flagmans_notes(plain))) {
    return;
  }
  if (use.kind == PathUse::Kind::write || use.kind == PathUse::Kind::append) {
    m_written.insert(plain);
    add_output(use);
  } else if (!m_written.contains(plain)) {
    const Kind kind = what_counts_of(use);
    if (const auto [input, is_new] = m_inputs.try_emplace({use.path, kind}); is_new) {
      input->second = look_at_path(kind, use.path);
    }
  }
}

void UsedPaths::add_output(const PathUse& use) {
  const bool is_new = !file_status(use.path);
  m_outputs.try_emplace(use.path,
                        Output{.is_new = is_new, .is_log = use.kind == PathUse::Kind::append});
  // Some compilers go on without a file that they cannot write. mkdir -p tries every directory.
  Words look = look_at_path(Kind::writable, use.path);
  if (look.front() == "closed" && !is_directory(use.path)) {
    m_refused.push_back({Kind::writable, use.path, std::move(look)});
  }
}

std::vector<Landmark> UsedPaths::landmarks() const {
  std::vector<Landmark> landmarks = m_refused;
  for (const auto& [input, look] : m_inputs) {
    if (!m_written.contains(absolute_path("/", input.first))) {
      landmarks.push_back({input.second, input.first, look});
    }
  }
  const auto add_as_it_is_now = [&](Kind kind, const std::string& path) {
    landmarks.push_back({kind, path, look_at_path(kind, path)});
  };
  for (const auto& [path, output] : m_outputs) {
    if (is_regular_file(path)) {
      add_as_it_is_now(Kind::shared_directory, std::string(parent_path(real_path(path))));
      if (!output.is_log) {
        add_as_it_is_now(Kind::content, path);
      }
    }
  }
  return landmarks;
}

Words UsedPaths::new_files() const {
  Words paths;
  for (const auto& [path, output] : m_outputs) {
    if (output.is_new && !output.is_log && is_regular_file(path)) {
      paths.push_back(path);
    }
  }
  return paths;
}

} // namespace flagman
