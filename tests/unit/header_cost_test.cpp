#include "catch.hpp"
#include "inspecting/stats/header_cost.hpp"
#include "inspecting/stats/ninja_deps.hpp"

namespace flagman {
namespace {

KokkosUser through(const Words& files) {
  KokkosUser user = {.chain = {.header = "Kokkos_Core.hpp"}};
  for (const std::string& file : files) {
    user.chain.lines.push_back({file, 1});
  }
  return user;
}

TEST_CASE("A kernel that every file holds is none's own") {
  const std::vector<KokkosUser> users = {{"app", 10, {"common"}},
                                         {"app", 20, {"common", "shared"}},
                                         {"app", 40, {"common", "shared"}}};
  const HeaderCost cost = header_cost_of(users);
  CHECK((cost.files == 3 && cost.files_without_kernel == 1 && cost.cpu_seconds == 10));
  CHECK(cost.unity_files == 0);
  CHECK(header_cost_of(std::span(users).first(1)).files_without_kernel == 0);
}

TEST_CASE("A way to Kokkos shows the lines that all its files share") {
  const std::vector<KokkosUser> users = {through({"a.cpp", "a.h", "base.h", "types.h"}),
                                         through({"b.cpp", "base.h", "types.h"}),
                                         through({"c.cpp", "c.h", "base.h", "types.h"}),
                                         through({"d.cpp"}),
                                         through({"e.cpp"}),
                                         through({"f.cpp", "other.h"}),
                                         KokkosUser{}};
  const std::vector<HeaderCost::Way> ways = header_cost_of(users).ways;
  REQUIRE(ways.size() == 3);
  CHECK(ways[0].files == 3);
  CHECK(ways[0].chain.lines == through({"base.h", "types.h"}).chain.lines);
  CHECK((ways[1].files == 2 && ways[1].chain.lines.empty()));
  CHECK(ways[2].chain.lines == through({"other.h"}).chain.lines);
}

TEST_CASE("A unity build parses once for each batch of a target") {
  std::vector<KokkosUser> users(9, {"app", 10});
  users.insert(users.end(), 2, {"lib", 30});
  users.insert(users.end(), 2, {"", 10});
  users.push_back({"alone", 10});
  users.push_back({"app", 0}); // from a cache
  const HeaderCost cost = header_cost_of(users);
  CHECK(cost.parse_seconds == 10);
  CHECK((cost.unity_files == 12 && cost.unity_batches == 3));
  CHECK(cost.unity_cpu_seconds == (9 - 2 + 2 - 1) * 10);
}

std::string words_of(std::initializer_list<uint32_t> numbers) {
  std::string bytes;
  for (const uint32_t number : numbers) {
    for (const int shift : {0, 8, 16, 24}) {
      bytes += static_cast<char>(number >> shift);
    }
  }
  return bytes;
}

TEST_CASE("The last whole entry of Ninja's list counts") {
  std::string bytes = "# ninjadeps\n" + words_of({4});
  uint32_t number = 0;
  for (const std::string name : {"a.o", "a.h", "b.h"}) {
    bytes += words_of({8}) + name + '\0' + words_of({~number++});
  }
  bytes += words_of({0x80000010, 0, 0, 0, 1});
  const size_t first_end = bytes.size();
  bytes += words_of({0x80000014, 0, 0, 0, 2, 99});
  CHECK(NinjaDeps(bytes, "/b").inputs_of("/b/a.o") == Words{"/b/b.h"});
  for (size_t size = 0; size < bytes.size(); ++size) {
    const Words expected = size < first_end ? Words{} : Words{"/b/a.h"};
    CHECK(NinjaDeps(bytes.substr(0, size), "/b").inputs_of("/b/a.o") == expected);
  }
  bytes[12] = 5;
  CHECK(NinjaDeps(bytes, "/b").inputs_of("/b/a.o").empty());
}

} // namespace
} // namespace flagman
