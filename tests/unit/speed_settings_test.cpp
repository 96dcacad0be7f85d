#include "catch.hpp"
#include "planning/config/speed.hpp"

namespace flagman {
namespace {

TEST_CASE("A memory budget is read as people write it") {
  constexpr uint64_t mebibyte = 1 << 20;
  for (const auto& [text, bytes] :
       std::initializer_list<std::pair<std::string, uint64_t>>{{"1200M", 1200 * mebibyte},
                                                               {"12g", 12288 * mebibyte},
                                                               {" 1.5 GiB\r", 1536 * mebibyte},
                                                               {"2GB", 2048 * mebibyte},
                                                               {"4Gi", 4096 * mebibyte},
                                                               {"1T", mebibyte * mebibyte},
                                                               {"off", 0},
                                                               {"", 0}}) {
    INFO(text);
    CHECK(llvm::cantFail(parse_memory_budget(text)).bytes == bytes);
  }
  CHECK(llvm::cantFail(parse_memory_budget("Auto")).kind == MemoryBudget::Kind::automatic);
  for (const char* text : {"12", "G", "-1G", "0G", "1.2.3G", "12 gigs", "1,5G", "99999999999T"}) {
    INFO(text);
    CHECK_FALSE(optional_of(parse_memory_budget(text)));
  }
}

TEST_CASE("The switches for speed are a list") {
  const Speedups both = llvm::cantFail(parse_speedups("Overlap, host_only"));
  CHECK((both.overlap && both.host_only));
  const Speedups one = llvm::cantFail(parse_speedups("host-only"));
  CHECK((!one.overlap && one.host_only));
  CHECK_FALSE(llvm::cantFail(parse_speedups("off")).overlap);
  CHECK_FALSE(optional_of(parse_speedups("overlap,fast")));
}

} // namespace
} // namespace flagman
