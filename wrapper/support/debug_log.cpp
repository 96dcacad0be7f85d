#include "support/debug_log.hpp"

#include "support/console.hpp"
#include "support/files.hpp"
#include "support/secrets.hpp"
#include "support/system.hpp"

#include <unistd.h>

namespace flagman {
namespace {

File open_log() {
  const std::string path = variable("FLAGMAN_DEBUG");
  if (path.empty()) {
    return {};
  }
  Result<File> file = File::open(path, File::Mode::append);
  if (!file) {
    report_warning("FLAGMAN_DEBUG: " + take_failure(file.takeError()).message);
    return {};
  }
  return std::move(*file);
}

const File& log_file() {
  static const File file = open_log();
  return file;
}

} // namespace

bool is_debugging() {
  return static_cast<bool>(log_file());
}

void write_debug_log(std::string_view text) {
  std::string lines;
  for (const std::string& line : split(visible(masked(text, Masking::possible)), "\n")) {
    lines += formatted("[{:.6f} {}] {}\n", now(), getpid(), line);
  }
  llvm::consumeError(log_file().write(lines));
}

} // namespace flagman
