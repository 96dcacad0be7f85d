// ccache's settings as they are in force. A CCACHE_* variable replaces its key in ccache.conf, so
// flagman has to know a value before it can add to it.
#pragma once

#include "support/system.hpp"

namespace flagman {

class CcacheSettings {
public:
  // Asks the ccache at `path`, with `environment` applied.
  static Result<CcacheSettings> ask(const std::string& path, const VariableEdits& environment);

  // Empty for a key that this release lacks.
  std::string value(std::string_view key) const;
  // Whether a file or a variable has turned it off.
  bool is_turned_off(std::string_view key) const;

private:
  std::string m_listing; // has a line "(ORIGIN) KEY = VALUE" for each
};

} // namespace flagman
