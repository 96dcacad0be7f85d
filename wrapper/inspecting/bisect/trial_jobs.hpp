// Runs the jobs of a plan for a trial, so that none of them writes to its output's real path.
//
// The store is a directory. It holds each object under a digest of what it was compiled from, and
// its dependency file under the same name with ".d". The object comes last and in one step.
#pragma once

#include "running/supervisor/supervisor.hpp"

namespace flagman {

struct TrialJobs {
  // Whether outputs are copied from the store to their places, and with which date.
  enum class Delivery : uint8_t { none, fresh, outdated };

  const Plan& plan;
  Supervisor& supervisor;
  LiveFacts& facts;
  std::string directory; // the working directory
  std::string store;
  Delivery delivery = Delivery::none;

  // Stops at the first job that fails.
  Result<Outcome> run() const;

private:
  std::string key_of(const Job& job) const;
  Result<Outcome> run_alone(std::vector<Job> jobs) const;
  Result<Outcome> run_into(const Job& job, const std::string& stored) const;
  Status deliver(const Job& job, const std::string& stored) const;
};

// Has `job` write its output to `path`, with no other change to its command.
void redirect_output(Job& job, const std::string& path);

} // namespace flagman
