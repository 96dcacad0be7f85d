#include "helpers.hpp"
#include "planning/command/dialects.hpp"
#include "state/record.hpp"

#include <algorithm>

using namespace flagman;

namespace {

// Spellings from the tables, cut and joined in ways that no build would.
Words hostile_words(Random& random, Dialect dialect) {
  std::vector<Spelling> spellings;
  for_each_table(dialect, [&](const tables::Table& table) { append(spellings, table.spellings); });
  Words words;
  for (size_t count = random.below(20); count > 0; --count) {
    const std::string spelling(spellings[random.below(spellings.size())].text);
    words.push_back(
        random.one_of({spelling, spelling + random.bytes(), spelling + "=" + random.bytes(),
                       random.bytes(), "a.cpp", "b.o", "-Xcompiler", "-Wl," + random.bytes()}));
  }
  return words;
}

const Words drivers = {"g++",  "gfortran", "nvcc",      "nvcc_wrapper", "hipcc", "mpicxx", "ifx",
                       "icpx", "crayftn",  "nvfortran", "flang",        "xlf90", "xlc"};

const Words options = {
    "-O0",      "-O2",        "-O3",           "-g",    "-DA",      "-DA=2",       "-UA",
    "-DB=x",    "-Iinc",      "-isystem /opt", "-fPIC", "-finline", "-fno-inline", "-march=a",
    "-march=b", "-std=c++17", "-std=c++20",    "-lm",   "-lblas",   "-Wl,-z,now",  "-Wall"};

std::string list_of(Random& random, const Words& choices) {
  Words items(random.below(3));
  std::ranges::generate(items, [&] { return "'" + random.one_of(choices) + "'"; });
  return "[" + join(items, ", ") + "]";
}

std::string random_rules(Random& random) {
  std::string text;
  for (size_t count = 1 + random.below(3); count > 0; --count) {
    text +=
        formatted("[[rule]]\nid = 'r{}'\nwhy = 'w'\nadd = {}\n", count, list_of(random, options));
    text +=
        formatted("remove = {}\n",
                  list_of(random, {"-O*", "-march=*", "-DA", "-isystem", "-lm", "-Wall", "-f*"}));
    text += formatted("define = {}\n", list_of(random, {"A", "A=3", "C"}));
    text += formatted("undefine = {}\n", list_of(random, {"A", "B"}));
    text += random.one_of({"", "replace = { '-llapack' = ['-lsci', '-ldl'] }\n",
                           "replace = { '-pg' = ['-pg', '-gz'] }\n"});
  }
  return text;
}

} // namespace

TEST_CASE("a command that no rule touches arrives byte for byte", "[property]") {
  const Policy policy = rule_with("when = { source = 'never.cpp' }\nadd = ['-g']");
  Facts facts;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Random random(seed);
    const std::string& driver = random.one_of(drivers);
    Words words = hostile_words(random, facts.dialect_of(driver));
    words.insert(words.begin(), driver);
    CAPTURE(seed, words);
    REQUIRE(Command::parse(words, facts.dialect_of(words.front())).words() == words);
    REQUIRE(plan_for(words, policy, facts).as_asked);
  }
}

TEST_CASE("making the same edits twice equals making them once", "[property]") {
  Facts facts;
  size_t edited = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Random random(seed);
    const std::string rules = random_rules(random);
    const Policy policy = policy_of(rules);
    std::string line = random.one_of({"g++", "nvcc", "gfortran"});
    for (size_t count = random.below(8); count > 0; --count) {
      line += " " + random.one_of(options);
    }
    const Words words = split_shell_words(
        line + random.one_of({" -pg -c a.cpp", " a.o -llapack -o app", " a.cpp"}));
    const Words once = plan_for(words, policy, facts).jobs.front().words;
    CAPTURE(seed, rules, words);
    REQUIRE(plan_for(once, policy, facts).jobs.front().words == once);
    edited += once != words ? 1 : 0;
  }
  CHECK(edited > 2000);
}

TEST_CASE("each kind of quoting is undone by its reader", "[property]") {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Random random(seed);
    Words words(1 + random.below(5));
    std::ranges::generate(words, [&] { return random.bytes(); });
    CAPTURE(seed, words);
    REQUIRE(split_shell_words(shell_line(words)) == words);

    REQUIRE(split_words(response_file_text(words), WordSyntax::gnu) == words);

    JsonWriter writer;
    writer.value(words);
    const std::string json = writer.take();
    Words from_json;
    JsonReader(json).read(from_json);
    REQUIRE(from_json == words);
  }
}

TEST_CASE("no part of a record passes for a whole one", "[property]") {
  const Record record = {
      .directory = "/d", .step = Step::compile, .asked = {"g++", "-DA=}", "\xff"}};
  const std::string line(trim(record_line(record)));
  Record read;
  for (size_t length = 0; length < line.size(); ++length) {
    REQUIRE_FALSE(parse_record(line.substr(0, length), read));
  }
  REQUIRE(parse_record(line, read));
  CHECK(read.asked == record.asked);
}

TEST_CASE("a time of any size survives a record", "[property]") {
  for (const double start : {0.0, -0.25, 1798200000.125, 1.8e13, 9e17}) {
    Record read;
    REQUIRE(parse_record(record_line({.start = start, .asked = {"g++"}}), read));
    CHECK(read.start == start);
  }
}
