// Caches and distributors, which run after the rewrite. docs/caching.md has the reasoning.
#pragma once

#include "planning/command/job.hpp"
#include "state/live_facts.hpp"

namespace flagman {

// The part of a chain that is safe in front of one job.
struct ChainChoice {
  Words words;
  Words notes;                // on each program that was left out
  bool left_to_inner = false; // a flagman further down runs the chain instead

  // The cache among the words; empty when there is none.
  std::string_view cache() const;
};

// The launchers on the command line, and then those of the policy that are not among them.
Words merge_chains(Words in_front, const Words& configured);

ChainChoice choose_chain(const Words& chain, const Job& job, const Facts& facts);

// Whether ccache can go by the job's dependency file, which covers all passes at no extra cost.
bool can_use_depend_mode(const ChainChoice& choice, const Job& job);

// What decides the job's object but is in neither its command nor its sources. Empty for a plain
// compiler, whose objects are then shared with those who use the cache directly.
std::string hidden_inputs(const Job& job, LiveFacts& facts);

// The words to put in front of the compiler. Adds to `environment` what they need to know, which
// includes `key_file` unless that is empty.
Words chain_prefix(const ChainChoice& choice, const Job& job, const std::string& key_file,
                   VariableEdits& environment);

} // namespace flagman
