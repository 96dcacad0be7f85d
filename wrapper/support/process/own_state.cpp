#include "support/process/own_state.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace flagman {

unsigned file_mask() {
  const mode_t mask = umask(0); // it cannot be read without being set
  umask(mask);
  return mask;
}

void set_file_mask(unsigned mask) {
  umask(mask);
}

File redirect(Stream stream, const File& file) {
  const int number = static_cast<int>(stream);
  File before(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  dup2(file.descriptor(), number);
  return before;
}

} // namespace flagman
