#include "helpers.hpp"
#include "inspecting/bisect/cure_rules.hpp"
#include "inspecting/workbench/trial.hpp"
#include "planning/toolchain/archive.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

Ladder ladder_for(const std::string& line, Dialect dialect) {
  const Words words = split_shell_words(line);
  const Command command = Command::parse(words, dialect);
  const CommandSummary summary = summarize(command);
  Facts facts;
  const Machine machine;
  const MatchContext context(command, summary, &summary.sources.front(), "/", machine, facts);
  return llvm::cantFail(builtin_ladder(dialect, context));
}

std::string texts_of(const std::vector<Cure>& cures) {
  Words texts;
  std::ranges::transform(cures, std::back_inserter(texts), cure_text);
  return join(texts, " | ");
}

std::string rules_for(const Words& paths, const Treatment& treatment, const Policy& policy = {}) {
  std::vector<Suspect> suspects;
  for (const std::string& path : paths) {
    suspects.push_back({path, {Family::gcc, "12.2.0"}});
  }
  return CureRules(suspects, "/src", policy, "2027-06-01").text_for(treatment);
}

std::string planned_by_gcc_12(const Words& words, const std::string& rules) {
  Facts facts;
  facts.recall({}, {.compiler = {Family::gcc, "12.2.0"}});
  return plan_for(words, policy_of(rules), facts).rules.empty() ? "untouched" : "cured";
}

} // namespace

TEST_CASE("each dialect has a ladder, and none of them changes the ABI") {
  const Words abi_options = {"*real*",       "*integer*",     "-r8",   "-i8",      "-D*",
                             "*short-enum*", "*pack*",        "-m32",  "*abi*",    "*align*",
                             "*underscor*",  "*long-double*", "*omp*", "*convert*"};
  for (const std::string_view name : k_names_of<Dialect>) {
    const auto dialect = named<Dialect>(name);
    if (dialect == Dialect::unknown || dialect == Dialect::wrapper) {
      continue;
    }
    for (const std::string source : {"a.cpp", "a.f90"}) {
      const Ladder ladder = ladder_for("cc -O3 -c " + source, dialect);
      CAPTURE(name, source);
      REQUIRE(ladder.safest.size() == 2);
      CHECK(contains(cure_text(ladder.rungs.back()), "-O0"));
      for (const std::string& word :
           split(texts_of(ladder.safest) + " " + texts_of(ladder.rungs), " ")) {
        CAPTURE(word);
        CHECK(std::ranges::none_of(
            abi_options, [&](const std::string& glob) { return glob_matches(glob, word); }));
      }
    }
  }
}

TEST_CASE("a ladder only lowers the level, and fits the language") {
  CHECK(texts_of(ladder_for("gcc -O3 -c a.c", Dialect::gcc).rungs).ends_with("| -O2 | -O1 | -O0"));
  CHECK(texts_of(ladder_for("gcc -O1 -c a.c", Dialect::gcc).rungs).ends_with("inline | -O0"));
  CHECK(contains(texts_of(ladder_for("gfortran -c a.f90", Dialect::gcc).rungs), "-finit-local"));
  CHECK(!contains(texts_of(ladder_for("gcc -c a.c", Dialect::gcc).rungs), "-finit-local"));
}

TEST_CASE("--try keeps each option with its value") {
  const Ladder ladder = llvm::cantFail(
      ladder_of_tries({"-fp-model precise -O1", "-DNAME='a b'"}, Dialect::intel_fortran));
  CHECK(ladder.rungs ==
        std::vector<Cure>{{{{"-fp-model", "precise"}}, {{"-O1"}}}, {{{"-DNAME=a b"}}}});
  CHECK(ladder.safest.size() == 3);
  for (const std::string bad : {"", "O1", "-O1 -I"}) {
    CHECK(!optional_of(ladder_of_tries({bad}, Dialect::gcc)));
  }
}

TEST_CASE("a cure's rule holds for its file and no other, whatever the path") {
  const Words paths = {"/src/a.c",       "/src/lib/a.c",       "/src/[ab].c",
                       "/src/*.c",       "/src/**/b.c",        "/src/x/b.c",
                       "/elsewhere/a.c", "/src/it's \"q\".c",  "/src/back\\s.c",
                       "/src/caf\xe9.c", "/src/caf\xc3\xa9.c", "/src/new\nline.c",
                       "/src/${HOME}.c"};
  for (size_t cured = 0; cured < paths.size(); ++cured) {
    const std::string rules = rules_for(paths, {{cured, {{{"-fwrapv"}}}}});
    for (size_t file = 0; file < paths.size(); ++file) {
      CAPTURE(rules, paths[file]);
      CHECK(planned_by_gcc_12({"gcc", "-c", paths[file]}, rules) ==
            (file == cured ? "cured" : "untouched"));
    }
  }
}

TEST_CASE("files share a rule when they share a cure, and each rule gets a new id") {
  const Cure wrap = {{{"-fwrapv"}}};
  const Cure lower = {{{"-O1"}}};
  const Policy old = policy_of("[[rule]]\nid = 'a-workaround'\nwhy = 'w'");
  const Policy policy = policy_of(
      rules_for({"/src/a.c", "/src/a.cpp", "/src/b.c"}, {{0, wrap}, {1, lower}, {2, wrap}}, old));
  REQUIRE(policy.rules.size() == 2);
  CHECK(policy.rules[0].id == "a-workaround-2");
  CHECK(policy.rules[1].id == "a-workaround-3");
  CHECK(policy.rules[1].expires == "2027-06-01");
  CHECK(policy.rules[1].guard.when.front().front().values == Words{"a.c", "b.c"});
}

TEST_CASE("a rule expires after 180 days") {
  CHECK(expiry_date(0) == "1970-06-30");
  CHECK(expiry_date(1'700'000'000) == "2024-05-12");
}

TEST_CASE("a trial changes where a job writes, and nothing else") {
  const auto [before, after] = GENERATE(table<std::string, std::string>({
      {"gcc -o a.o -c a.c", "gcc -o /store/a.o -c a.c"},
      {"gcc -c a.c -oa.o -DX=a.o", "gcc -c a.c -o /store/a.o -DX=a.o"},
      {"gcc --output=a.o -MT a.o -c a.c", "gcc -o /store/a.o -MT a.o -c a.c"},
      {"gcc -c a.c", "gcc -c a.c -o /store/a.o"},
  }));
  Job job = {.words = split_shell_words(before), .launch_words = {"gcc", "@file"}, .output = "a.o"};
  redirect_output(job, "/store/a.o");
  CHECK(join(job.words_to_start(), " ") == after);
}

TEST_CASE("the members of an archive are read, also of a thin or a damaged one") {
  const auto header = [](std::string_view name, size_t size) {
    return formatted("{:48}{:<10}`\n", name, size);
  };
  const auto described = [](const std::string& archive) {
    Words members;
    for (const ArchiveMember& member : archive_members(archive)) {
      members.push_back(formatted("{} {} {}", member.name, member.size, member.bytes));
    }
    return join(members, ", ");
  };
  const std::string start = header("/", 2) + "ix" + header("//", 10) + "sub/b.o/\n\n";
  const std::string whole =
      "!<arch>\n" + start + header("a.o/", 1) + "a\n" + header("/0", 2) + "bb";
  CHECK(described(whole) == "a.o 1 a, sub/b.o 2 bb");
  CHECK(described("!<thin>\n" + start + header("/0", 7) + header("/0", 8)) ==
        "sub/b.o 7 , sub/b.o 8 ");
  for (size_t length = 0; length < whole.size(); ++length) {
    CHECK(archive_members(std::string_view(whole).substr(0, length)).size() <= 2);
  }
}

} // namespace flagman
