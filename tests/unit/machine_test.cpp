#include "catch.hpp"
#include "planning/config/profiles.hpp"
#include "planning/config/rule_file.hpp"
#include "support/paths.hpp"

namespace flagman {

// Profiles finds a built-in profile by its file's name, and does not validate it at a launch.
TEST_CASE("each built-in machine file holds the one profile that it is named after") {
  size_t count = 0;
  for (const BuiltinFile& builtin : builtin_files()) {
    if (builtin.name.starts_with("rules/ladders/")) {
      continue;
    }
    const RuleFile file = llvm::cantFail(read_rule_file(*builtin.root, builtin.name));
    CAPTURE(file.path);
    REQUIRE(file.profiles.size() == (file.path.starts_with("rules/machines/") ? 1 : 0));
    for (const Profile& profile : file.profiles) {
      CHECK(profile.name == with_extension(file_name(file.path), ""));
      CHECK(llvm::cantFail(Profiles().named(profile.name, "")).lineage.front() == profile.name);
      ++count;
    }
  }
  CHECK(count == Profiles().names().size());
}

} // namespace flagman
