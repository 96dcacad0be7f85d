#include "inspecting/workbench/claim.hpp"

#include "inspecting/workbench/build_tool.hpp"
#include "inspecting/workbench/redating.hpp"
#include "support/paths.hpp"
#include "support/process/children.hpp"

namespace flagman {
namespace {

constexpr double k_renewal_seconds = 1;
constexpr double k_watch_seconds = 4;
constexpr double k_glance_seconds = 0.2;

} // namespace

Claim::Claim(std::string directory, std::string build)
    : m_directory(std::move(directory)), m_build(std::move(build)), m_path(m_directory + "/claim"),
      m_owner(formatted("process {} on {}", file_name(real_path("/proc/self")), host_name())) {}

Status Claim::refusal() const {
  const std::string text = read_file_or_empty(m_path);
  return fail("{} is already searching {}", text.empty() ? "another process" : first_line(text),
              m_build);
}

Status Claim::take(const HeldSignals& signals) {
  TRY_STATUS(create_directories(m_directory));
  m_lock = TRY(File::open(m_directory + "/lock", File::Mode::append));
  const File::Lock lock = m_lock.try_lock();
  if (lock == File::Lock::anothers) {
    return refusal();
  }
  const std::string found = read_file_or_empty(m_path);
  const bool lock_is_proof =
      lock == File::Lock::taken && first_line(found).ends_with(" on " + host_name());
  for (const double end = now() + k_watch_seconds;
       !found.empty() && !lock_is_proof && now() < end;) {
    if (const int signal = sleep_unless_stopped(k_glance_seconds, signals)) {
      return interruption(signal);
    }
    if (read_file_or_empty(m_path) != found) {
      return refusal();
    }
  }
  m_last_sign = date_of(m_path);
  m_is_held = true;
  return write();
}

Status Claim::renew() {
  if (now() < m_next_renewal) {
    return success();
  }
  if (const std::string text = read_file_or_empty(m_path); first_line(text) != m_owner) {
    m_is_held = false;
    return fail("{} has taken over the search of {}",
                text.empty() ? "another process" : first_line(text), m_build);
  }
  return write();
}

Status Claim::write() {
  m_next_renewal = now() + k_renewal_seconds;
  return replace_file(m_path, formatted("{}\n{}\n", m_owner, ++m_renewals));
}

void Claim::release() const {
  remove_file(m_path);
}

} // namespace flagman
