// CMake's Ninja generator preprocesses a Fortran source in one command and compiles the result in
// another. To everyone else that is one compile, of the original source.
#pragma once

#include "state/journal.hpp"

namespace flagman {

// Stands between a reader and its sink, and joins each such pair.
class FortranStepJoiner {
public:
  explicit FortranStepJoiner(RecordSink sink) : m_sink(std::move(sink)) {}

  Status take(Record& record);
  // Passes on the preprocessing steps that no compile followed.
  Status finish();

private:
  RecordSink m_sink;
  std::map<std::string, Record> m_preprocessed; // by the file that they wrote
};

} // namespace flagman
