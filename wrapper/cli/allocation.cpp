// Ends flagman with a message when memory runs out, as it does under `ulimit -v`.
//
// The linker sends every call of these three functions here, also those of LLVM, libarchive and the
// C library. Left to themselves, some of those abort, and others answer as if a file were empty.
#include "support/error.hpp"

namespace {

void* checked(void* memory, size_t size) {
  if (memory == nullptr && size > 0) {
    flagman::exit_for_lack_of_memory();
  }
  return memory;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the linker sets these names
extern "C" {

void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* memory, size_t size);

void* __wrap_malloc(size_t size) {
  return checked(__real_malloc(size), size);
}

void* __wrap_calloc(size_t count, size_t size) {
  return checked(__real_calloc(count, size), count * size);
}

void* __wrap_realloc(void* memory, size_t size) {
  return checked(__real_realloc(memory, size), size);
}
}
// NOLINTEND(readability-identifier-naming)
