#include "support/error.hpp"

#include <cerrno>
#include <cstring>

#include <unistd.h>

namespace flagman {

// The exit status rides in the error code, which has no other use here.
Status fail_with(int exit_status, const std::string& message) {
  return llvm::make_error<llvm::StringError>(message,
                                             std::error_code(exit_status, std::generic_category()));
}

Status fail_errno(std::string_view action, std::string_view path) {
  if (errno == ENOMEM) {
    exit_for_lack_of_memory();
  }
  const char* reason = std::strerror(errno);
  return fail("cannot {} {}: {}", action, path, reason);
}

Failure take_failure(Status status) {
  Failure failure;
  llvm::handleAllErrors(
      std::move(status),
      [&](const llvm::StringError& error) {
        failure = {error.convertToErrorCode().value(), error.getMessage()};
      },
      [&](const llvm::ErrorInfoBase& error) { failure.message = error.message(); });
  return failure;
}

void exit_for_lack_of_memory() {
  constexpr std::string_view message =
      "flagman: error: out of memory; `ulimit -v` shows the limit that this shell sets\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(k_exit_bad_input);
}

} // namespace flagman
