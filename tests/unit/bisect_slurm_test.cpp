#include "helpers.hpp"
#include "inspecting/bisect/slurm.hpp"
#include "inspecting/bisect/test_request.hpp"

namespace flagman {

TEST_CASE("a job's id is read from each form in which sbatch prints it") {
  CHECK(jobs_submitted_in("Submitted batch job 12\n") == JobIds{{"12"}});
  CHECK(jobs_submitted_in("Welcome to node 3\r\n12\r\n") == JobIds{{"12"}});
  CHECK(jobs_submitted_in("Submitted batch job 12 on cluster c5") == JobIds{{"12", "c5"}});
  CHECK(jobs_submitted_in("12;c5\n13\n") == JobIds{{"12", "c5"}, {"13"}});
  CHECK(jobs_submitted_in("12.pbs-server\nJob <12> is submitted\n").empty());
}

TEST_CASE("a job stands as the least finished of its parts") {
  const auto stage = [](std::string_view listing) { return state_in(listing, {"12"}).stage; };
  CHECK(stage("CLUSTER: c5\n120 RUNNING\n") == JobStage::unlisted);
  CHECK(stage("12 FAILED\n") == JobStage::ran_its_course);
  CHECK(stage("12 OUT_OF_MEMORY\n") == JobStage::ran_its_course);
  CHECK(stage("12+0 COMPLETED\n12+1 NODE_FAIL\n") == JobStage::was_ended);
  CHECK(stage("12_[2-4] PENDING\n12_1 TIMEOUT\n") == JobStage::active);
  CHECK(stage("12 REQUEUED\n") == JobStage::active);
}

TEST_CASE("a mark in a test becomes one word") {
  const auto filled = [](std::string test) {
    return TestRequest{.test = std::move(test)}.test_with("/a b'$c", "/run");
  };
  CHECK(filled("cd {scratch} && {program}") == "cd /run && " + shell_quote("/a b'$c"));
  CHECK(filled(R"(x "{program}")") == R"(x "/a b'\$c")");
  CHECK(filled("x '{program}'") == R"(x '/a b'\''$c')");
  CHECK(filled(R"sh("$('{program}')" "{program}")sh") == R"sh("$('/a b'\''$c')" "/a b'\$c")sh");
  CHECK(filled(R"(${program} \{program} {other})") == R"(${program} \{program} {other})");
}

TEST_CASE("a task's failure explains a cancelled step only if it came first") {
  const Catalogue catalogue(llvm::cantFail(Policy().failures()));
  const std::string failed = "srun: error: n1: task 1: Exited with exit code 1\n";
  const std::string aborted = "srun: Job step aborted: Waiting up to 32 seconds\n";
  const std::string cancelled =
      "slurmstepd-n1: error: *** STEP 3.0 ON n1 CANCELLED AT 2025-02-11T09:40:12 ***\n";
  CHECK(!mishap_in(failed + aborted + cancelled, catalogue));
  CHECK(!mishap_in(aborted + "application called MPI_Abort\n" + cancelled, catalogue));
  CHECK(mishap_in(cancelled + aborted + failed, catalogue).has_value());
  CHECK(mishap_in(aborted + failed + cancelled, catalogue).has_value());
}

} // namespace flagman
