// Failures are values: a message that names what is at fault, and the status to exit with.
#pragma once

#include "support/text.hpp"

#include <llvm/Support/Error.h>

namespace flagman {

template <typename T>
using Result = llvm::Expected<T>;
using Status = llvm::Error;

constexpr int k_exit_findings = 1;
constexpr int k_exit_bad_input = 2;
constexpr int k_exit_cannot_run = 126;
constexpr int k_exit_not_found = 127;

struct Failure {
  int exit_status = k_exit_bad_input;
  std::string message;
};

Status fail_with(int exit_status, const std::string& message);

template <typename... Values>
Status fail(fmt::format_string<Values...> pattern, Values&&... values) {
  return fail_with(k_exit_bad_input, formatted(pattern, std::forward<Values>(values)...));
}

// "cannot ACTION PATH: REASON", with the reason taken from errno.
Status fail_errno(std::string_view action, std::string_view path);

inline Status success() {
  return Status::success();
}

Failure take_failure(Status status);

// Says so on standard error, and ends with status 2. No caller could go on without the memory, and
// one that passes over a failure would take it for a missing file.
[[noreturn]] void exit_for_lack_of_memory();

// For steps whose failure only means that a fact stays unknown.
template <typename T>
std::optional<T> optional_of(Result<T> result) {
  if (result) {
    return std::move(*result);
  }
  llvm::consumeError(result.takeError());
  return std::nullopt;
}

} // namespace flagman

// The value of a Result, or else an early return with its failure.
#define TRY(...)                                                                                   \
  ({                                                                                               \
    auto tried_result = (__VA_ARGS__);                                                             \
    if (!tried_result) {                                                                           \
      return tried_result.takeError();                                                             \
    }                                                                                              \
    std::move(*tried_result);                                                                      \
  })

// An early return if a Status holds a failure.
#define TRY_STATUS(...)                                                                            \
  do {                                                                                             \
    if (::flagman::Status tried_status = (__VA_ARGS__)) {                                          \
      return tried_status;                                                                         \
    }                                                                                              \
  } while (false)
