#include "helpers.hpp"
#include "running/chain/handover.hpp"
#include "running/nodes/scheduler.hpp"

#include <random>

namespace flagman {
namespace {

TEST_CASE("A scheduler is taken from a chain only where nothing but options and caches follow") {
  const auto taken = [](const std::string& line) {
    Words chain = split(line, " ");
    const Words scheduler = take_scheduler(chain);
    return join(chain, " ") + "|" + join(scheduler, " ");
  };
  CHECK(taken("ccache srun") == "ccache|srun");
  CHECK(taken("/opt/srun -c4 ccache") == "ccache|/opt/srun -c4");
  CHECK(taken("flux run --quiet") == "|flux --quiet");
  CHECK(taken("srun -n1 env") == "srun -n1 env|");
}

TEST_CASE("A directory is the same if it is shared, or for reading if it has the same names") {
  using Kind = Landmark::Kind;
  const Landmark written = {Kind::shared_directory, "/d", {"7", "disk", "names"}};
  const Landmark read = {Kind::content, "/d", written.look};
  CHECK(looks_the_same(written, {"7", "disk", "other names"}));
  CHECK(looks_the_same(written, {"7", "", "other names"}));
  CHECK_FALSE(looks_the_same(written, {"7", "another disk", "names"}));
  CHECK(looks_the_same(read, {"8", "another disk", "names"}));
  CHECK_FALSE(looks_the_same(read, {"7", "another disk", "other names"}));
}

TEST_CASE("Any bytes reach a node and come back, and a report that is cut short is none") {
  std::mt19937 random(24); // NOLINT(*-msc32-c,*-msc51-cpp): a test has to repeat
  for (int round = 0; round < 20; ++round) {
    std::string bytes = "-DPASSWORD=";
    for (int i = 0; i < 20; ++i) {
      bytes += static_cast<char>(random());
    }
    const Handover sent = {.job = {.words = {bytes}}, .landmarks = {{.path = bytes}}};
    const Handover received = read_handover(text_of(sent)).value_or(Handover{});
    CHECK(received.job.words == sent.job.words);
    CHECK(received.landmarks.at(0).path == bytes);

    const std::string report = text_of(Handback{.outcome = {.signal = 11, .output = bytes}});
    CHECK(read_handback(report).value_or(Handback{}).outcome.output == bytes);
    CHECK_FALSE(read_handback(report.substr(0, random() % report.rfind('}'))));
  }
}

} // namespace
} // namespace flagman
