#include "catch.hpp"
#include "state/live_facts.hpp"
#include "state/program_survey.hpp"
#include "support/paths.hpp"

#include <cstdlib>
#include <filesystem>

namespace flagman {
namespace {

// A directory of programs, and variables that are put back at the end.
class Site {
public:
  Site() {
    set("XDG_CACHE_HOME", path("cache"));
    set("PATH", path("bin") + ":/usr/bin:/bin");
  }
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  ~Site() {
    remove_tree(m_root);
    for (const auto& [name, value] : m_before) {
      if (value) {
        setenv(name.c_str(), value->c_str(), 1);
      } else {
        unsetenv(name.c_str());
      }
    }
  }

  std::string path(std::string_view name) const { return join_path(m_root, name); }

  void set(const std::string& name, const std::string& value) {
    m_before.emplace(name, find_variable(name));
    setenv(name.c_str(), value.c_str(), 1);
  }

  std::string script(std::string_view name, std::string_view body) const {
    llvm::cantFail(create_directories(std::string(parent_path(path(name)))));
    llvm::cantFail(write_file(path(name), formatted("#!/bin/sh\n{}\n", body)));
    std::filesystem::permissions(path(name), std::filesystem::perms::owner_all);
    return path(name);
  }

  std::string compiler(std::string_view name, std::string_view version) const {
    return script(name, formatted("echo 'g++ (GCC) {}'", version));
  }

private:
  std::string m_root = new_scratch_path("/");
  VariableEdits m_before;
};

std::string digest_of(std::string_view program) {
  return LiveFacts().identity(program).digest();
}

} // namespace

TEST_CASE("a script shows what it starts") {
  struct Row {
    std::string_view text;
    Words behind;
    Words variables;
  };
  const std::vector<Row> rows = {
      {R"(exec /opt/real "$@")", {"/opt/real"}},
      {R"(exec env A=1 g++-12 $EXTRA "$@" # or clang++)", {"g++-12"}, {"EXTRA"}},
      {R"x(exec "$(dirname "$0")/real" "$@")x", {"/site/real"}},
      {"ROOT=/opt/12\nexec ${ROOT}/bin/real \"$@\"", {"/opt/12/bin/real"}},
      {R"(exec "${REAL:-g++}" "$@")", {"${REAL:-g++}"}},
      {R"([ $# = 0 ] || exec /opt/real -fdebug-prefix-map=$PWD=. $*)", {"/opt/real"}},
      {"export PATH=/opt/bin:$PATH\nexec g++ \"$@\"", {"/opt/bin/g++", "g++"}},
      {R"(echo gcc "$@" >> $LOG; sed s/a/b/ "$@")", {}},
  };
  for (const Row& row : rows) {
    CAPTURE(row.text);
    ProgramSurvey survey;
    survey_script(row.text, "/site", survey);
    CHECK(survey.behind == row.behind);
    CHECK(survey.variables == row.variables);
    CHECK(ProgramSurvey::from_stored(survey.stored())->behind == row.behind);
  }
}

TEST_CASE("the identity and the version follow the compiler behind a wrapper") {
  struct Row {
    std::string_view wrapper;
    std::string_view body;
    std::string variable; // that chooses the compiler
  };
  const std::vector<Row> rows = {
      {"bin/c++", R"(exec g++ "$@")"},
      {"front/g++", R"(exec g++ -O2 "$@")"},
      {"bin/CC", R"(c=g; c=$c$(echo ++); $c $1)"},
      {"bin/mpicxx", R"(c=g$(echo ++); [ $1 = -show ] && echo $c || $c $1)"},
      {"bin/mpicxx", R"($OMPI_CXX $1)", "OMPI_CXX"},
      {"spack/g++", "# SPACK_CC\n$SPACK_CXX $1", "SPACK_CXX"},
  };
  for (const Row& row : rows) {
    CAPTURE(row.wrapper, row.body);
    Site site;
    site.set("PE_ENV", row.wrapper == "bin/CC" ? "GNU" : "");
    const std::string wrapper = site.script(row.wrapper, row.body);
    const auto choose = [&](const std::string& compiler) {
      if (row.variable.empty()) {
        site.set("PATH", formatted("{}:/usr/bin:/bin", parent_path(compiler)));
      } else {
        site.set(row.variable, compiler);
      }
    };
    choose(site.compiler("one/g++", "12.1.0"));
    const std::string first = digest_of(wrapper);
    CHECK(LiveFacts().compiler(wrapper).version == "12.1.0");

    site.set("PATH", site.path("unrelated") + ":" + variable("PATH"));
    site.set("LOADEDMODULES", "emacs/29");
    CHECK(digest_of(wrapper) == first);
    CHECK(LiveFacts().compiler(wrapper).version == "12.1.0");

    site.compiler("one/g++", "13.10.0");
    const std::string upgraded = digest_of(wrapper);
    CHECK(upgraded != first);
    CHECK(LiveFacts().compiler(wrapper).version == "13.10.0");

    choose(site.compiler("two/g++", "14.1.0"));
    CHECK(digest_of(wrapper) != upgraded);
    CHECK(LiveFacts().compiler(wrapper).version == "14.1.0");
  }
}

TEST_CASE("the spelling of a compiler does not change its identity") {
  Site site;
  const std::string real = site.compiler("bin/g++", "12.1.0");
  llvm::cantFail(replace_link(site.path("bin/c++"), real));
  for (const std::string& spelling : {real, site.path("bin/../bin/g++"), site.path("bin/c++"),
                                      site.path(".flagman/bin/g++"), std::string("flagman-c++")}) {
    CAPTURE(spelling);
    CHECK(digest_of(spelling) == digest_of("g++"));
  }
  CHECK(LiveFacts().identity("g++").is_plain());
}

TEST_CASE("nvcc's identity covers its profile and its host compiler") {
  Site site;
  site.set("CUDA_ROOT", site.path("cuda"));
  const std::string nvcc = site.script("cuda/bin/nvcc", "");
  for (const std::string& program : {nvcc, std::string("nvcc_wrapper")}) {
    CAPTURE(program);
    Words digests = {digest_of(program)};
    const auto check_is_new = [&] {
      CHECK_FALSE(has(digests, digest_of(program)));
      digests.push_back(digest_of(program));
    };
    site.script("cuda/bin/nvcc.profile", program);
    check_is_new();
    site.compiler(program == nvcc ? "bin/gcc" : "bin/g++", "13.1.0");
    check_is_new();
    site.set("NVCC_APPEND_FLAGS", "-DFOR=" + program);
    check_is_new();
  }
  const Job job = {.words = {nvcc, "-ccbin", site.compiler("host/g++", "1.0")}};
  const std::string before = LiveFacts().identity(job).digest();
  site.compiler("host/g++", "10.0");
  CHECK(LiveFacts().identity(job).digest() != before);
}

TEST_CASE("a script that flagman knows nothing of is not run for its identity") {
  Site site;
  const std::string script = site.script("bin/g++", "touch " + site.path("ran"));
  digest_of(script);
  CHECK_FALSE(file_status(site.path("ran")));
}

} // namespace flagman
