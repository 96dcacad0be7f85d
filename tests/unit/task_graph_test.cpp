#include "catch.hpp"
#include "running/supervisor/task_graph.hpp"

namespace flagman {
namespace {

// Runs shell scripts as tasks, in a directory of their own.
class Scripts {
public:
  Scripts() { llvm::cantFail(create_private_directory(m_directory)); }
  Scripts(const Scripts&) = delete;
  Scripts& operator=(const Scripts&) = delete;
  ~Scripts() { remove_tree(m_directory); }

  Task& add(const std::string& script, std::vector<size_t> after = {}) {
    const std::string prelude =
        formatted("cd {}; await() {{ until [ -e $1 ]; do sleep 0.01; done; }}; ", m_directory);
    const Process process = {.path = "/bin/sh",
                             .words = {"sh", "-c", prelude + script},
                             .capture = Capture::everything,
                             .time_limit = 60};
    return m_tasks.emplace_back(
        Task{std::move(after), [process]() -> Result<TaskWork> { return process; }});
  }

  Outcome run(size_t at_a_time) const {
    const HeldSignals signals;
    const auto allow = [&](size_t count) { return count <= at_a_time; };
    return llvm::cantFail(run_tasks(m_tasks, {.allow = allow}, signals));
  }

  bool made(const std::string& name) const { return is_regular_file(m_directory + "/" + name); }

private:
  std::string m_directory = "/tmp/flagman-test-" + unique_name();
  std::vector<Task> m_tasks;
};

TEST_CASE("Tasks run side by side, and are heard in their order") {
  Scripts scripts;
  scripts.add("await second; echo first; touch first");
  scripts.add("echo second; touch second");
  scripts.add("ls first second", {0, 1});
  const Outcome outcome = scripts.run(3);
  CHECK(outcome.succeeded());
  CHECK(outcome.output == "first\nsecond\nfirst\nsecond\n");
}

TEST_CASE("No more tasks run than are allowed") {
  Scripts scripts;
  for (int i = 0; i < 4; ++i) {
    scripts.add("mkdir busy && sleep 0.02 && rmdir busy");
  }
  CHECK(scripts.run(1).succeeded());
}

TEST_CASE("The first failure in the order decides, not the first in time") {
  Scripts scripts;
  scripts.add("await second; sleep 0.05; echo first; exit 3");
  scripts.add("echo second; touch second; exit 4");
  scripts.add("touch third", {1});
  const Outcome outcome = scripts.run(3);
  CHECK(outcome.exit_status == 3);
  CHECK(outcome.output == "first\n");
  CHECK_FALSE(scripts.made("third"));
}

TEST_CASE("A failure stops the later tasks and lets the earlier ones finish") {
  Scripts scripts;
  scripts.add("await stopped; touch first");
  scripts.add("await third; exit 4");
  scripts.add("trap 'touch stopped; exit' TERM; touch third; sleep 600 & wait");
  CHECK(scripts.run(3).exit_status == 4);
  CHECK(scripts.made("first"));
}

TEST_CASE("A guess is not heard, cannot fail, and is stopped when it is moot") {
  Scripts scripts;
  scripts.add("await trying; touch decided");
  scripts.add("echo guess; exit 1").is_moot = [] { return false; };
  scripts.add("touch trying; sleep 600").is_moot = [&] { return scripts.made("decided"); };
  scripts.add("echo last", {0, 1, 2});
  const Outcome outcome = scripts.run(3);
  CHECK(outcome.succeeded());
  CHECK(outcome.output == "last\n");
}

TEST_CASE("A time limit holds for a program that keeps writing") {
  const HeldSignals signals;
  const Outcome outcome =
      llvm::cantFail(run({.path = "/bin/sh",
                          .words = {"sh", "-c", "while :; do echo more; sleep 0.01; done"},
                          .capture = Capture::everything,
                          .time_limit = 0.1},
                         signals));
  CHECK(outcome.timed_out);
  CHECK(outcome.signal == SIGTERM);
}

} // namespace
} // namespace flagman
