#include "running/chain/ccache_settings.hpp"

#include "support/process/process.hpp"

namespace flagman {

Result<CcacheSettings> CcacheSettings::ask(const std::string& path,
                                           const VariableEdits& environment) {
  std::optional<std::string> listing =
      flagman::ask({.path = path, .words = {"ccache", "-p"}, .environment = environment});
  if (!listing) {
    return fail("`ccache -p` does not show its settings");
  }
  CcacheSettings settings;
  settings.m_listing = std::move(*listing);
  return settings;
}

std::string CcacheSettings::value(std::string_view key) const {
  return std::string(
      first_line(llvm::StringRef(m_listing).split(formatted(") {} = ", key)).second));
}

bool CcacheSettings::is_turned_off(std::string_view key) const {
  return value(key) == "false" && !contains(m_listing, formatted("(default) {} = ", key));
}

} // namespace flagman
