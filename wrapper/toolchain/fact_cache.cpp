#include "toolchain/fact_cache.hpp"

#include "support/paths.hpp"
#include "support/signals.hpp"
#include "support/system.hpp"

namespace flagman {
namespace {

constexpr size_t k_max_size = size_t{32} * 1024;

} // namespace

std::string FactCache::answer(std::string_view question,
                              llvm::function_ref<std::optional<std::string>()> find) {
  if (!m_lines) {
    const std::string directory = user_directory("XDG_CACHE_HOME", ".cache");
    m_path = directory.empty() ? "" : join_path(directory, "facts");
    m_lines = read_file_or_empty(m_path, 2 * k_max_size);
  }
  const std::string key = "\n" + digest(question) + " ";
  if (const size_t at = m_lines->rfind(key); at != std::string::npos) {
    const llvm::StringRef line = first_line(std::string_view(*m_lines).substr(at + key.size()));
    if (const auto [check, known] = line.split(' '); check == digest(known)) {
      return known.str();
    }
  }
  const std::optional<std::string> found = find();
  if (found) {
    store(formatted("{}{} {}", key, digest(*found), *found));
  }
  return found.value_or("");
}

// A cache that cannot be written costs time and nothing else, so failures pass in silence.
void FactCache::store(const std::string& line) {
  const bool full = m_lines.value_or("").size() > k_max_size;
  m_lines = (full ? "" : m_lines.value_or("")) + line;
  const auto write = [&]() -> Status {
    const HeldSignals size_limit_must_not_kill;
    TRY_STATUS(create_directories(std::string(parent_path(m_path))));
    return full ? replace_file(m_path, line)
                : TRY(File::open(m_path, File::Mode::append)).write(line);
  };
  llvm::consumeError(write());
}

} // namespace flagman
