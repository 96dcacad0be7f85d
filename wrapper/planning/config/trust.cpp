#include "planning/config/trust.hpp"

#include "support/paths.hpp"
#include "support/system.hpp"

namespace flagman {
namespace {

bool is_owned_by(const FileStatus& status, const std::string& user, Facts& facts) {
  const bool is_number = user.find_first_not_of("0123456789") == std::string::npos;
  return (is_number ? user : facts.user_id_of(user)) == std::to_string(status.owner);
}

bool is_vouched_for(const std::string& path, const FileStatus& status, Facts& facts) {
  for (const std::string& entry : split(variable("FLAGMAN_TRUST"), ":,")) {
    // Anyone could have written a world-writable file, so its owner says nothing.
    if (contains(entry, "/")
            ? join_path(real_path(path), "").starts_with(join_path(real_path(entry), ""))
            : !status.world_writable && is_owned_by(status, std::string(trim(entry)), facts)) {
      return true;
    }
  }
  return false;
}

} // namespace

Status check_trust(const std::string& path, const FileStatus& status, Facts& facts) {
  const bool good_owner =
      status.owner == 0 || status.owner == user_id() ||
      status.owner == file_status(own_executable()).value_or(FileStatus{}).owner;
  if ((good_owner && !status.world_writable) || is_vouched_for(path, status, facts)) {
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
