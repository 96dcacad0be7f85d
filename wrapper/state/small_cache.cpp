#include "state/small_cache.hpp"

#include "support/paths.hpp"
#include "support/process/signals.hpp"
#include "support/secrets.hpp"
#include "support/system.hpp"

namespace flagman {
namespace {

constexpr std::string_view k_stored_newline("\0", 1);

std::string key_of(std::string_view question) {
  return "\n" + digest(question) + " ";
}

Result<std::string> read_own_file(const std::string& path, size_t limit) {
  const File file = TRY(File::open(path, File::Mode::read));
  if (TRY(file.status()).owner != user_id()) {
    return "";
  }
  return file.read(limit);
}

} // namespace

std::string& SmallCache::lines() {
  if (!m_lines) {
    m_lines = optional_of(read_own_file(m_path, 4 * m_limit)).value_or("");
  }
  return *m_lines;
}

Words SmallCache::newest(std::string_view question, size_t most) {
  const std::string key = key_of(question);
  Words answers;
  std::string_view rest = lines();
  for (size_t at = rest.rfind(key); at != std::string_view::npos; at = rest.rfind(key)) {
    const llvm::StringRef line = first_line(rest.substr(at + key.size()));
    const auto [check, stored] = line.split(' ');
    if (std::string answer = replace_all(stored, k_stored_newline, "\n"); check == digest(answer)) {
      answers.push_back(std::move(answer));
    }
    rest = rest.substr(0, answers.size() < most ? at : 0);
  }
  return answers;
}

std::optional<std::string> SmallCache::find(std::string_view question) {
  Words answers = newest(question, 1);
  return answers.empty() ? std::nullopt : std::optional(std::move(answers.front()));
}

void SmallCache::store(std::string_view question, std::string_view answer) {
  if (masked(answer, Masking::certain) != answer) {
    return;
  }
  const std::string line = formatted("{}{} {}", key_of(question), digest(answer),
                                     replace_all(answer, "\n", k_stored_newline));
  const bool is_full = lines().size() > m_limit;
  if (is_full) {
    lines().erase(0, lines().size() - (m_limit / 2));
  }
  lines() += line;
  const auto write = [&]() -> Status {
    const HeldSignals size_limit_must_not_kill;
    TRY_STATUS(make_own_directory(std::string(parent_path(m_path))));
    if (is_full) {
      return replace_file(m_path, lines());
    }
    return TRY(File::open(m_path, File::Mode::append)).write(line);
  };
  llvm::consumeError(write());
}

std::string SmallCache::answer(std::string_view question,
                               llvm::function_ref<std::optional<std::string>()> ask) {
  if (std::optional<std::string> known = find(question)) {
    return std::move(*known);
  }
  const std::optional<std::string> found = ask();
  if (found) {
    store(question, *found);
  }
  return found.value_or("");
}

} // namespace flagman
