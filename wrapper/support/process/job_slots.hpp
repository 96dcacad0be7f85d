// The build tool's -j, as it limits a job that wants to run more than one process.
//
// GNU make's jobserver, which Cargo and Ninja 1.13 also speak, is a pipe that holds one byte for
// each job that may still start. Whoever runs a second process takes a byte, and writes the same
// byte back afterwards. Without a jobserver, the tool's own -j and its children tell what is free.
#pragma once

#include "support/files.hpp"
#include "support/process/process_tree.hpp"

namespace flagman {

// What MAKEFLAGS names: "fifo:PATH", or the descriptors "READ,WRITE". Empty without a jobserver.
std::string jobserver_in(std::string_view make_flags);

// The last -j among a command's words, with SIZE_MAX for no limit.
std::optional<size_t> jobs_in(std::span<const std::string> words);

class JobSlots {
public:
  // A jobserver that is out of reach has no slot to give.
  JobSlots();
  JobSlots(const JobSlots&) = delete;
  JobSlots& operator=(const JobSlots&) = delete;
  ~JobSlots() { hold(0); }

  // The name of the build tool if it runs one job at a time; else empty.
  std::string serial_tool() const { return m_jobs == 1 ? m_tool.name : ""; }

  // Takes or gives back slots so as to hold `count` beyond the job's own, and says how many it
  // holds. It never waits.
  size_t hold(size_t count);

private:
  bool m_has_jobserver = false;
  File m_pipe;
  std::string m_tokens;
  Ancestor m_tool;
  size_t m_jobs = SIZE_MAX;
};

} // namespace flagman
