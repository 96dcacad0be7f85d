// What the fuzz targets share. docs/architecture.md says how to run them.
#pragma once

#include "support/error.hpp"

#include <cstdlib>

namespace flagman {

// Each target defines this.
void fuzz(std::string_view input);

inline void require(bool holds) {
  if (!holds) {
    std::abort();
  }
}

} // namespace flagman

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is a program of its own
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  flagman::fuzz({data, size});
  return 0;
}
