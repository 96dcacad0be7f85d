// Caches and distributors, which run after the rewrite. docs/caching.md has the reasoning.
#pragma once

#include "running/supervisor/workspace.hpp"

namespace flagman {

// The launchers on the command line, and then those of the policy that are not among them.
Words merge_chains(Words in_front, const Words& configured);

// Gives the job the part of `chain` that is safe in front of it, with a note on each other program.
void choose_chain(Job& job, const Words& chain, Workspace& workspace, Words& notes);

// Tells the job's cache what else decides the object, or leaves the cache out if that fails.
void set_up_cache(Job& job, Workspace& workspace, Words& notes);

// Makes the process of the job's compiler into that of its chain.
Status put_chain_in_front(Process& process, const Job& job, LiveFacts& facts);

// ccache's settings as they are in force. A CCACHE_* variable replaces its key in ccache.conf, so
// flagman has to know a value before it can add to it.
struct CcacheSettings {
  std::string listing; // has a line "(ORIGIN) KEY = VALUE" for each

  // Asks the ccache at `path`, with `environment` applied.
  static Result<CcacheSettings> ask(const std::string& path, const VariableEdits& environment);
  // Empty for a key that this release lacks.
  std::string value(std::string_view key) const;
  // Whether a file or a variable has turned it on.
  bool is_turned_on(std::string_view key) const;
  // What ccache runs for the word `compiler`, under its settings `compiler` and `path`.
  std::string program_for(const std::string& compiler) const;
};

// The same for the ccache among these launchers, with the settings that their words make.
// `compiler` itself if there is none.
std::string compiler_behind(const Words& chain, const std::string& compiler, LiveFacts& facts);

// Those of the ccache in the job's chain.
Result<CcacheSettings> ccache_settings(const Job& job, LiveFacts& facts);

} // namespace flagman
