// A client of GNU make's jobserver, which Ninja and Cargo also speak.
//
// The jobserver is a pipe that holds one byte for each job that may still start. Whoever runs a
// second process takes a byte, and writes the same byte back afterwards.
#pragma once

#include "support/files.hpp"

namespace flagman {

// What MAKEFLAGS names: "fifo:PATH", or the descriptors "READ,WRITE". Empty without a jobserver.
std::string jobserver_in(std::string_view make_flags);

class Jobserver {
public:
  // Joins the jobserver that MAKEFLAGS names. If it is out of reach, it has no tokens to give.
  Jobserver();
  Jobserver(const Jobserver&) = delete;
  Jobserver& operator=(const Jobserver&) = delete;
  ~Jobserver() { hold(0); }

  // Takes or gives back tokens so as to hold `count`, and says whether it does. It never waits.
  // Without a jobserver, any count can be had.
  bool hold(size_t count);

private:
  bool m_exists = false;
  File m_pipe;
  std::string m_tokens;
};

} // namespace flagman
