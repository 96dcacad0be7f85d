#include "inspecting/stats/kokkos_users.hpp"

#include "planning/command/includes.hpp"
#include "planning/plan/unity.hpp"
#include "planning/toolchain/elf.hpp"
#include "running/supervisor/dependency_file.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringRef.h>

namespace flagman {
namespace {

// Others, such as Kokkos_Macros.hpp, cost little unless they include this one.
constexpr std::string_view k_core_header = "Kokkos_Core.hpp";
constexpr std::string_view k_mangled_namespace = "N6Kokkos";
// nvcc puts this local function into every object. Stripping and -flto hide it with the kernels.
constexpr std::string_view k_registration = "__sti____cudaRegisterAll";

bool is_core_header(std::string_view path) {
  return file_name(path) == k_core_header;
}

bool is_kokkos_file(std::string_view path) {
  return file_name(path).starts_with("Kokkos_");
}

// nvcc gives each kernel a stub on the host. Even where that is inlined, its static variables bear
// its name, which is mangled with its length in front: _ZZL26__device_stub__Z4fillPiPiE3__f.
std::set<std::string> kernels_among(const Words& symbols) {
  std::set<std::string> kernels;
  for (const llvm::StringRef symbol : symbols) {
    const size_t start = symbol.find("__device_stub__");
    if (start != llvm::StringRef::npos) {
      const llvm::StringRef before = symbol.take_front(start);
      size_t length = 0;
      const bool has_length =
          !before.substr(before.rtrim("0123456789").size()).getAsInteger(10, length);
      kernels.insert(symbol.substr(start, has_length ? length : llvm::StringRef::npos).str());
    }
  }
  return kernels;
}

// Ends the lines that lead to the core header where they enter Kokkos.
IncludeChain chain_of(std::vector<IncludeLine> lines) {
  const auto inside = std::ranges::find_if(lines, is_kokkos_file, &IncludeLine::file);
  std::string header(inside == lines.end() ? k_core_header : file_name(inside->file));
  lines.erase(inside, lines.end());
  return {std::move(lines), std::move(header)};
}

} // namespace

std::optional<KokkosUser> KokkosSearch::user_of(const Record& record, const Command& command,
                                                const Cost& cost) {
  if (!cost.went_through_nvcc || record.failed() || is_kokkos_file(cost.file)) {
    return std::nullopt;
  }
  const std::string object = absolute_path(record.directory, record.output);
  const Words symbols = symbols_of(object);
  const auto is_in_a_symbol = [&](std::string_view part) {
    return std::ranges::any_of(symbols, [&](const auto& name) { return contains(name, part); });
  };
  if (!is_in_a_symbol(k_registration)) {
    return std::nullopt;
  }
  Walk walk = {include_directories(command, record.directory),
               listed_headers(record, command, object)};
  const bool is_listed = std::ranges::any_of(walk.listed, is_core_header);
  KokkosUser user = {.unity_target = is_unity_source(cost.file) ? "" : cost.target,
                     .cpu_seconds = cost.cpu_seconds,
                     .kernels = kernels_among(symbols)};
  // An #include alone proves nothing, since an #if may hide it. There may be no list, though, and
  // that of -MMD leaves out an installed Kokkos.
  if ((is_listed || is_in_a_symbol(k_mangled_namespace)) && reaches_kokkos(cost.file, walk)) {
    user.chain = chain_of(std::move(walk.lines));
  } else if (!is_listed) {
    return std::nullopt;
  }
  return user;
}

Words KokkosSearch::listed_headers(const Record& record, const Command& command,
                                   const std::string& object) {
  const std::string name = dependency_file(command, summarize(command));
  if (name.empty()) {
    return {};
  }
  DependencyFile file;
  file.read(read_file_or_empty(absolute_path(record.directory, name)));
  Words paths = file.paths();
  for (std::string& path : paths) {
    path = absolute_path(record.directory, path);
  }
  if (!paths.empty()) {
    return paths;
  }
  if (!m_ninja_deps.contains(record.directory)) {
    const std::string bytes = read_file_or_empty(join_path(record.directory, ".ninja_deps"));
    m_ninja_deps.try_emplace(record.directory, bytes, record.directory);
  }
  return m_ninja_deps.at(record.directory).inputs_of(object);
}

const std::vector<KokkosSearch::Directive>& KokkosSearch::directives_in(const std::string& path) {
  const auto [known, is_new] = m_directives.try_emplace(path);
  const std::string text = is_new ? read_file_or_empty(path, k_max_text_bytes) : "";
  std::string_view rest = text;
  for (size_t line = 1; !rest.empty(); ++line) {
    if (const Include include = read_include(take_line(rest)); !include.name.empty()) {
      known->second.push_back({std::string(include.name), include.is_quoted, line});
    }
  }
  return known->second;
}

// In the preprocessor's order, so the way that it finds is the one on which Kokkos is parsed.
bool KokkosSearch::reaches_kokkos(const std::string& path, Walk& walk) {
  if (!walk.seen.insert(path).second) {
    return false;
  }
  for (const Directive& directive : directives_in(path)) {
    walk.lines.push_back({path, directive.line});
    if (is_core_header(directive.name)) {
      return true;
    }
    const std::string header = find_included({directive.name, directive.is_quoted}, path,
                                             walk.directories, is_regular_file);
    const bool was_read = walk.listed.empty() || has(walk.listed, header) || is_kokkos_file(header);
    if (!header.empty() && was_read && reaches_kokkos(header, walk)) {
      return true;
    }
    walk.lines.pop_back();
  }
  return false;
}

} // namespace flagman
