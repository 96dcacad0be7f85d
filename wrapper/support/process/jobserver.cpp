#include "support/process/jobserver.hpp"

#include "support/process/process_tree.hpp"
#include "support/system.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace flagman {
namespace {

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

Jobserver::Jobserver() {
  const std::string name = jobserver_in(variable("MAKEFLAGS"));
  m_exists = !name.empty();
  if (name.starts_with("fifo:")) {
    m_pipe = open_pipe(name.substr(name.find(':') + 1));
  } else if (const Words descriptors = split(name, ","); descriptors.size() == 2) {
    m_pipe = open_makes_pipe(descriptors[0], descriptors[1]);
  }
}

bool Jobserver::hold(size_t count) {
  char token = 0;
  while (m_pipe && m_tokens.size() < count && read(m_pipe.descriptor(), &token, 1) == 1) {
    m_tokens += token;
  }
  if (m_tokens.size() > count) {
    llvm::consumeError(m_pipe.write(std::string_view(m_tokens).substr(count)));
    m_tokens.resize(count);
  }
  return !m_exists || m_tokens.size() == count;
}

} // namespace flagman
