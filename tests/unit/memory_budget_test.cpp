#include "helpers.hpp"
#include "running/memory/memory_ledger.hpp"
#include "running/memory/memory_need.hpp"
#include "support/process/cgroup.hpp"
#include "support/process/job_slots.hpp"

namespace flagman {
namespace {

constexpr double k_now = 1000;

MemoryClaim running(uint64_t need) {
  return {.state = MemoryClaim::State::running, .need = need, .budget = 1200};
}

MemoryClaim waiting(uint64_t need, double for_seconds = 0) {
  return {.state = MemoryClaim::State::waiting,
          .need = need,
          .budget = 1200,
          .since = k_now - for_seconds,
          .last_seen = k_now};
}

TEST_CASE("A claim starts when it fits, or alone") {
  CHECK(may_start(waiting(300), {running(900)}, k_now));
  CHECK_FALSE(may_start(waiting(301), {running(900)}, k_now));
  CHECK(may_start(waiting(5000), {}, k_now));
  CHECK_FALSE(may_start(waiting(5000), {running(1)}, k_now));
  CHECK_FALSE(may_start(waiting(1), {running(k_alone)}, k_now));
}

TEST_CASE("A small claim passes a large one only at first") {
  CHECK(may_start(waiting(20), {running(900), waiting(600, 1)}, k_now));
  CHECK_FALSE(may_start(waiting(20), {running(900), waiting(600, 10)}, k_now));
  CHECK(may_start(waiting(20, 11), {running(900), waiting(600, 10)}, k_now));
  // An older one that fits gets its share first.
  CHECK_FALSE(may_start(waiting(300), {running(900), waiting(300, 1)}, k_now));
  MemoryClaim stopped = waiting(600, 10);
  stopped.last_seen = k_now - 9;
  CHECK(may_start(waiting(20), {running(900), stopped}, k_now));
}

TEST_CASE("Random claims never overrun the budget, and all get their turn", "[property]") {
  Random random(15);
  std::vector<MemoryClaim> claims;
  double time = 0;
  double longest_wait = 0;
  for (int step = 0; step < 3000; ++step, time += 0.1) {
    if (claims.size() < 24) {
      claims.push_back(waiting(random.below(10) == 0 ? 300 + random.below(1200) : 20));
      claims.back().since = time;
    }
    uint64_t promised = 0;
    size_t count = 0;
    for (MemoryClaim& claim : claims) {
      claim.last_seen = time;
      if (claim.state == MemoryClaim::State::waiting) {
        longest_wait = std::max(longest_wait, time - claim.since);
        if (may_start(claim, claims, time)) {
          claim.state = MemoryClaim::State::running;
        }
      }
      if (claim.state == MemoryClaim::State::running) {
        promised += claim.need;
        ++count;
      }
    }
    REQUIRE((promised <= 1200 || count == 1));
    std::erase_if(claims, [&](const MemoryClaim& claim) {
      return claim.state == MemoryClaim::State::running && random.below(10) == 0;
    });
  }
  CHECK(longest_wait < 30);
}

TEST_CASE("An unknown file's need comes from its like, once there are enough") {
  const Record cxx = {.language = "c++"};
  const auto mebibytes = [](const MemoryNeed& need) { return need.bytes / k_mebibyte; };
  CHECK(mebibytes(need_from({.own = 100 * k_mebibyte, .alike = {900 * k_mebibyte}}, cxx)) == 110);
  CHECK(mebibytes(need_from({}, cxx)) == 384);
  CHECK(mebibytes(need_from({}, {.language = "cuda"})) == 1024);
  CHECK(mebibytes(need_from({.alike = {k_mebibyte, 800 * k_mebibyte}}, cxx)) == 1000);
  CHECK(mebibytes(need_from({.alike = {40 * k_mebibyte}}, cxx)) == 384);
  CHECK(mebibytes(need_from({.alike = std::vector<uint64_t>(16, 40 * k_mebibyte)}, cxx)) == 50);
}

TEST_CASE("A kill is told from a failure and from an interruption") {
  CHECK(was_killed({.signal = SIGKILL}));
  CHECK(was_killed({.exit_status = 137}));
  CHECK(was_killed({.exit_status = 9, .output = "nvcc error   : 'cicc' died due to signal 9\n"}));
  CHECK_FALSE(was_killed({.signal = SIGKILL, .interrupted = true}));
  CHECK_FALSE(was_killed({.signal = SIGSEGV}));
  CHECK_FALSE(was_killed({.exit_status = 1, .output = "error: 'Killed' was not declared\n"}));
}

TEST_CASE("A control group is found in either version, and in a container") {
  const std::string version_2 = "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n";
  CHECK(cgroup_directories("memory", "0::/user.slice/s.scope\n", version_2) ==
        Words{"/sys/fs/cgroup/user.slice/s.scope", "/sys/fs/cgroup/user.slice", "/sys/fs/cgroup"});
  const std::string version_1 = version_2 +
                                "31 24 0:27 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                                "32 24 0:28 /docker/1 /cg/memory rw - cgroup cgroup rw,memory\n";
  const std::string groups = "3:cpu,cpuacct:/job\n2:memory:/docker/1/job\n0::/\n";
  CHECK(cgroup_directories("memory", groups, version_1) == Words{"/cg/memory/job", "/cg/memory"});
  CHECK(cgroup_directories("cpu", groups, version_1) == Words{"/cg/cpu/job", "/cg/cpu"});
  CHECK(cgroup_directories("memory", "", "").empty());
}

TEST_CASE("The headroom is the least of any group's, and page cache counts as free") {
  const std::string parent = "/tmp/flagman-test-" + unique_name();
  const std::string child = parent + "/job";
  llvm::cantFail(create_directories(child));
  const auto headroom_with = [&](const Variables& files) {
    for (const auto& [name, text] : files) {
      llvm::cantFail(write_file(parent + name, text));
    }
    return memory_headroom({child, parent});
  };
  CHECK(headroom_with({{"/job/memory.max", "max\n"},
                       {"/memory.max", "9000\n"},
                       {"/memory.current", "5000\n"},
                       {"/memory.stat", "anon 2000\ninactive_file 2500\nactive_file 500\n"}}) ==
        7000);
  CHECK(headroom_with({{"/memory.high", "4000\n"}}) == 2000);
  CHECK(headroom_with({{"/job/memory.limit_in_bytes", "1000\n"},
                       {"/job/memory.usage_in_bytes", "900\n"},
                       {"/job/memory.stat", "inactive_file 1\ntotal_inactive_file 400\n"}}) == 500);
  llvm::cantFail(write_file(parent + "/cpu.max", "800000 100000\n"));
  llvm::cantFail(write_file(child + "/cpu.max", "max 100000\n"));
  CHECK(cpu_quota({child, parent}).value_or(CpuQuota{}).cores == 8);
  remove_tree(parent);
}

TEST_CASE("The jobserver is the last that MAKEFLAGS names") {
  CHECK(jobserver_in(" -j4 --jobserver-auth=3,4") == "3,4");
  CHECK(jobserver_in("s --jobserver-fds=3,4 --jobserver-auth=fifo:/tmp/x") == "fifo:/tmp/x");
  CHECK(jobserver_in("k -- --jobserver-auth=3,4").empty());
}

TEST_CASE("Without a jobserver, the build tool's last -j counts") {
  const auto jobs = [](const std::string& line) { return jobs_in(split(line, " ")); };
  CHECK(jobs("ninja -j8 -C obj -j 3") == size_t{3});
  CHECK(jobs("ninja -vj1") == size_t{1});
  CHECK(jobs("ninja -j0") == SIZE_MAX);
  CHECK(jobs("k -j") == SIZE_MAX);
  CHECK_FALSE(jobs("ninja -Cobj -- -j4"));
}

} // namespace
} // namespace flagman
