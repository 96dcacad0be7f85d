// Facts that come from reading files. Nothing is run.
#pragma once

#include "planning/toolchain/facts.hpp"
#include "support/files.hpp"

namespace flagman {

class DiskFacts : public Facts {
public:
  std::optional<std::string> read_text(const std::string& path, size_t limit) override {
    return optional_of(read_file(path, limit));
  }
  bool exists(const std::string& path) override { return file_status(path).has_value(); }
};

} // namespace flagman
