#include "catch.hpp"
#include "support/version.hpp"

namespace flagman {

TEST_CASE("a bound compares as many components as it has") {
  const VersionRange range = llvm::cantFail(VersionRange::parse(">=6.1, <=6.2"));
  CHECK(range.includes("6.2.4"));
  CHECK_FALSE(range.includes("6.3"));
  CHECK_FALSE(range.includes(""));
  CHECK_FALSE(range.includes("6")); // which may be any 6.x
}

} // namespace flagman
