#include "support/process/job_slots.hpp"

#include "support/process/cores.hpp"
#include "support/system.hpp"

#include <llvm/ADT/StringExtras.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace flagman {
namespace {

// Shells, libtool and a cache may stand between the build tool and flagman.
constexpr size_t k_most_ancestors = 8;

// Opened anew, so that it can be made non-blocking without changing it for make.
File open_pipe(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) {
    return {};
  }
  return File(open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC), path);
}

// Up to 4.3, make closes the descriptors for a recipe that it does not take for another make, and
// their numbers may then stand for anything. So they are looked up in make itself.
File open_makes_pipe(const std::string& reader, const std::string& writer) {
  for (const Ancestor& ancestor : ancestors(12)) {
    const std::string descriptors = formatted("/proc/{}/fd/", ancestor.id);
    if (listed("make gmake remake cargo", ancestor.name) &&
        link_target(descriptors + reader) == link_target(descriptors + writer)) {
      return open_pipe(descriptors + reader);
    }
  }
  return {};
}

} // namespace

std::string jobserver_in(std::string_view make_flags) {
  std::string found;
  for (const std::string& word : split(make_flags, " ")) {
    if (word == "--") {
      break; // the variables from make's command line follow
    }
    if (word.starts_with("--jobserver-auth=") || word.starts_with("--jobserver-fds=")) {
      found = word.substr(word.find('=') + 1);
    }
  }
  return found;
}

std::optional<size_t> jobs_in(std::span<const std::string> words) {
  std::optional<size_t> jobs;
  for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    const auto [others, value] = llvm::StringRef(words[i]).split('j');
    // Options without a value may stand before it, as in -vj8.
    if (words[i].starts_with('-') && contains(words[i], "j") && listed("- -v -n", others)) {
      size_t count = 0;
      llvm::to_integer(value.empty() && i + 1 < words.size() ? words[i + 1] : value.str(), count,
                       10);
      jobs = count == 0 ? SIZE_MAX : count;
    }
  }
  return jobs;
}

JobSlots::JobSlots() {
  const std::string make_flags = variable("MAKEFLAGS");
  const std::string name = jobserver_in(make_flags);
  m_has_jobserver = !name.empty();
  if (name.starts_with("fifo:")) {
    m_pipe = open_pipe(name.substr(name.find(':') + 1));
  } else if (const Words descriptors = split(name, ","); descriptors.size() == 2) {
    m_pipe = open_makes_pipe(descriptors[0], descriptors[1]);
  }
  for (const Ancestor& ancestor : ancestors(k_most_ancestors)) {
    if (listed("ninja ninja-build samu", ancestor.name)) {
      // With a -j of its own, Ninja passes over a jobserver.
      m_jobs =
          jobs_in(ancestor.command()).value_or(m_has_jobserver ? SIZE_MAX : usable_cores() + 2);
    } else if (listed("make gmake remake", ancestor.name)) {
      m_jobs = m_has_jobserver ? SIZE_MAX : jobs_in(split(make_flags, " ")).value_or(1);
    } else {
      continue;
    }
    m_tool = ancestor;
    m_has_jobserver = m_has_jobserver && m_jobs == SIZE_MAX;
    break;
  }
}

size_t JobSlots::hold(size_t count) {
  if (!m_has_jobserver) {
    const size_t taken = count == 0 || m_jobs == SIZE_MAX ? 0 : m_tool.child_count();
    return std::min(count, m_jobs - std::min(m_jobs, std::max<size_t>(taken, 1)));
  }
  char token = 0;
  while (m_pipe && m_tokens.size() < count && read(m_pipe.descriptor(), &token, 1) == 1) {
    m_tokens += token;
  }
  if (m_tokens.size() > count) {
    llvm::consumeError(m_pipe.write(std::string_view(m_tokens).substr(count)));
    m_tokens.resize(count);
  }
  return m_tokens.size();
}

} // namespace flagman
