#include "config/trust.hpp"

#include "support/paths.hpp"
#include "support/process.hpp"
#include "toolchain/fact_cache.hpp"

namespace flagman {
namespace {

// A static executable cannot load the modules that know a site's LDAP users, but `id` can.
std::string user_id_of(const std::string& name) {
  if (name.find_first_not_of("0123456789") == std::string::npos) {
    return name;
  }
  return FactCache().answer("user " + name + " on " + host_name(),
                            [&]() -> std::optional<std::string> {
                              const std::optional<std::string> id =
                                  ask({.path = "id", .words = {"id", "-u", "--", name}});
                              return id ? std::optional(std::string(trim(*id))) : std::nullopt;
                            });
}

bool is_vouched_for(const std::string& path, const FileStatus& status) {
  for (const std::string& entry : split(variable("FLAGMAN_TRUST"), ":,")) {
    // Anyone could have written a world-writable file, so its owner says nothing.
    if (contains(entry, "/")
            ? join_path(real_path(path), "").starts_with(join_path(real_path(entry), ""))
            : !status.world_writable &&
                  user_id_of(std::string(trim(entry))) == std::to_string(status.owner)) {
      return true;
    }
  }
  return false;
}

} // namespace

Status check_trust(const std::string& path, const FileStatus& status) {
  const bool good_owner =
      status.owner == 0 || status.owner == user_id() ||
      status.owner == file_status(own_executable()).value_or(FileStatus{}).owner;
  if ((good_owner && !status.world_writable) || is_vouched_for(path, status)) {
    return success();
  }
  if (status.world_writable) {
    return fail(
        "{} is world-writable, and a rule file can run code; run chmod o-w on it, or list its "
        "path in FLAGMAN_TRUST",
        path);
  }
  return fail(
      "{} belongs to user {}, and a rule file can run code; if you trust it, list its path or "
      "its owner in FLAGMAN_TRUST",
      path, status.owner);
}

} // namespace flagman
