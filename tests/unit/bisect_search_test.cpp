#include "helpers.hpp"
#include "inspecting/bisect/rounds.hpp"

#include <algorithm>
#include <functional>

namespace flagman {
namespace {

Cure cure_of(const std::string& options) {
  Cure cure;
  for (const std::string& option : split(options, " ")) {
    cure.push_back({.add = {option}});
  }
  return cure;
}

Ladder usual_ladder() {
  return {.safest = {cure_of("-O0 -strict"), cure_of("-O1 -strict")},
          .rungs = {cure_of("-alias -wrap -null"), cure_of("-fuse -order -nan -strict"),
                    cure_of("-vector -unroll -inline"), cure_of("-O1"), cure_of("-O0")}};
}

// A build in which, as the worst case, every option changes the code of every file.
class Model : public Laboratory {
public:
  explicit Model(std::function<Verdict(Model&)> verdict) : m_verdict(std::move(verdict)) {}

  // Whether the file has that option, or -O0 in place of any but -strict.
  bool has_option(size_t file, const std::string& option) const {
    const auto found = m_treatment.find(file);
    const std::string options = found == m_treatment.end() ? "" : cure_text(found->second);
    return listed(options, option) || (option != "-strict" && listed(options, "-O0"));
  }

  Result<TrialBuild> build(const Treatment& treatment) override {
    TrialBuild build;
    for (const auto& [file, cure] : treatment) {
      if (unbuildable.contains(file)) {
        return TrialBuild{.broken = {file}};
      }
      if (!unaffected.contains(file)) {
        build.changed.insert(file);
        build.identity += formatted("{} {};", file, cure_text(cure));
      }
    }
    build.succeeded = true;
    return build;
  }

  std::optional<Verdict> recall(const std::string& key) override {
    const auto found = m_verdicts.find(key);
    return found == m_verdicts.end() ? std::nullopt : std::optional(found->second);
  }

  Status run_round(std::span<const Question> questions) override {
    REQUIRE(questions.size() <= width);
    ++rounds;
    for (const Question& question : questions) {
      m_treatment = question.treatment;
      estimates.push_back(question.runs_to_come);
      REQUIRE(m_verdicts.emplace(question.key, m_verdict(*this)).second);
    }
    return success();
  }

  SearchResult search(size_t files, size_t repeat = 1, std::optional<size_t> checks = {}) {
    const std::vector<Ladder> ladders(files, usual_ladder());
    return llvm::cantFail(search_in_rounds({ladders, repeat, checks}, width, *this));
  }

  size_t width = 1;
  size_t rounds = 0;
  std::set<size_t> unbuildable;
  std::set<size_t> unaffected;
  std::vector<size_t> estimates; // one for each run

private:
  std::function<Verdict(Model&)> m_verdict;
  Treatment m_treatment;
  std::map<std::string, Verdict> m_verdicts;
};

Verdict passes_if(bool is_right) {
  return is_right ? Verdict::pass : Verdict::fail;
}

std::string text_of(const SearchResult& result) {
  Words parts = {std::string(name_of(result.outcome))};
  for (const auto& [file, cure] : result.cure) {
    parts.push_back(formatted("{}: {}", file, cure_text(cure)));
  }
  return join(parts, ", ");
}

} // namespace

TEST_CASE("one file among 64 and its option take at most 25 runs") {
  const std::string option = GENERATE("-alias", "-wrap", "-null", "-order", "-nan", "-O1", "-O0");
  for (size_t culprit = 0; culprit < 64; ++culprit) {
    Model model([&](Model& built) { return passes_if(built.has_option(culprit, option)); });
    const SearchResult result = model.search(64);
    REQUIRE(text_of(result) == formatted("found, {}: {}", culprit, option));
    REQUIRE(model.estimates.size() <= 25);
    REQUIRE(model.estimates.back() == 0);
  }
}

TEST_CASE("16 runs at once find and confirm one file among 64 in 6 rounds") {
  const std::string option = GENERATE("-alias", "-null", "-nan", "-inline", "-O1", "-O0");
  for (size_t culprit = 0; culprit < 64; culprit += 9) {
    Model model([&](Model& built) { return passes_if(built.has_option(culprit, option)); });
    model.width = 16;
    REQUIRE(text_of(model.search(64)) == formatted("found, {}: {}", culprit, option));
    CAPTURE(culprit, option);
    REQUIRE(model.rounds <= 6);
  }
}

TEST_CASE("16 runs at once find and confirm one file among 2,000 in 8 rounds") {
  const size_t culprit = 777;
  Model model([&](Model& built) { return passes_if(built.has_option(culprit, "-inline")); });
  model.width = 16;
  CHECK(text_of(model.search(2000)) == formatted("found, {}: -inline", culprit));
  CHECK(model.rounds <= 8);
}

TEST_CASE("among many files, a second fault below the first is not cleared") {
  Model model([](Model& built) {
    return passes_if(built.has_option(3, "-wrap") && built.has_option(390, "-nan"));
  });
  CHECK(text_of(model.search(400)) == "found, 3: -wrap, 390: -nan");
}

TEST_CASE("a test that starts to pass by itself is found out in the round in which it does") {
  for (size_t last_failing = 1; last_failing <= 3; ++last_failing) {
    Model model([&](Model& built) {
      return passes_if(built.rounds > last_failing || built.has_option(41, "-nan"));
    });
    model.width = 16;
    CHECK(text_of(model.search(64)) == "flaky");
    CHECK(model.rounds == last_failing + 1);
  }
}

TEST_CASE("the runs that confirm a cure can be chosen") {
  const auto runs_with = [](size_t checks) {
    Model model([](Model& built) { return passes_if(built.has_option(5, "-wrap")); });
    REQUIRE(text_of(model.search(16, 1, checks)) == "found, 5: -wrap");
    return model.estimates.size();
  };
  CHECK(runs_with(30) == runs_with(0) + 30);
}

TEST_CASE("files that each fail alone are all found, each with its own option") {
  const Words options = {"-alias", "-wrap", "-order", "-strict", "-inline", "-O1"};
  for (unsigned seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const size_t files = 1 + random.below(100);
    Treatment faults;
    for (size_t count = 1 + random.below(4); count > 0; --count) {
      faults[random.below(files)] = cure_of(random.one_of(options));
    }
    Model model([&](Model& built) {
      return passes_if(std::ranges::all_of(faults, [&](const auto& fault) {
        return built.has_option(fault.first, cure_text(fault.second));
      }));
    });
    model.width = seed % 20 == 0 ? 1 + random.below(16) : 1;
    CAPTURE(seed);
    REQUIRE(text_of(model.search(files)) == text_of({SearchOutcome::found, faults}));
  }
}

TEST_CASE("of two files that fail only together, one is cured") {
  Model model([](Model& built) {
    return passes_if(built.has_option(9, "-wrap") || built.has_option(40, "-wrap"));
  });
  CHECK(text_of(model.search(64)) == "found, 9: -wrap");
}

TEST_CASE("a cure may take two options") {
  const auto [first, second] = GENERATE(table<std::string, std::string>(
      {{"-vector", "-inline"}, {"-O0", "-strict"}, {"-unroll", "-strict"}}));
  const Words needed = {first, second};
  Model model([&](Model& built) {
    return passes_if(built.has_option(3, needed[0]) && built.has_option(3, needed[1]));
  });
  CHECK(text_of(model.search(8)) == "found, 3: " + join(needed, " "));
}

TEST_CASE("a test that never changes its verdict blames no file") {
  const auto [verdict, outcome] = GENERATE(table<Verdict, std::string>(
      {{Verdict::pass, "passes"}, {Verdict::fail, "no-cure"}, {Verdict::cannot_tell, "no-cure"}}));
  const Verdict always = verdict;
  Model model([&](Model&) { return always; });
  const SearchResult result = model.search(64);
  CHECK(text_of(result) == outcome);
  CHECK(model.estimates.size() <= 4);
  CHECK(result.could_not_tell == (verdict == Verdict::cannot_tell));
}

TEST_CASE("a random test gets no file blamed in 50 seeded tries") {
  const size_t percent_passing = GENERATE(10, 30, 50, 70, 90);
  const auto sizes = GENERATE(table<size_t, size_t>({{1, 1}, {4, 1}, {64, 1}, {8, 16}}));
  const size_t files = std::get<0>(sizes);
  const size_t width = std::get<1>(sizes);
  for (unsigned seed = 0; seed < 50; ++seed) {
    Random random(seed);
    Model model([&](Model&) { return passes_if(random.below(100) < percent_passing); });
    model.width = width;
    const SearchResult result = model.search(files);
    CAPTURE(seed, percent_passing, files);
    REQUIRE(result.outcome != SearchOutcome::found);
    REQUIRE(result.cure.empty());
  }
}

TEST_CASE("a test that repeats a short pattern gets no file blamed") {
  for (size_t period = 2; period <= 6; ++period) {
    for (unsigned pattern = 0; pattern < 1U << period; ++pattern) {
      Model model([&](Model& built) {
        return passes_if((pattern >> (built.estimates.size() % period) & 1U) != 0);
      });
      REQUIRE(model.search(16).outcome != SearchOutcome::found);
    }
  }
}

TEST_CASE("repeating finds a fault that shows only now and then") {
  const auto every_third_run = [](Model& built) {
    return passes_if(built.has_option(5, "-alias") || built.estimates.size() % 3 != 0);
  };
  CHECK(text_of(Model(every_third_run).search(16)) == "passes");
  CHECK(text_of(Model(every_third_run).search(16, 3)) == "found, 5: -alias");
  const auto by_chance = [](Model& built) { return passes_if(built.estimates.size() % 3 != 0); };
  CHECK(text_of(Model(by_chance).search(16, 3)) == "flaky");
}

TEST_CASE("the search goes round trials on which the test cannot tell") {
  Model model([](Model& built) {
    if (built.has_option(10, "-O0") != built.has_option(50, "-O0")) {
      return Verdict::cannot_tell;
    }
    return passes_if(built.has_option(30, "-wrap"));
  });
  CHECK(text_of(model.search(64)) == "found, 30: -wrap");
}

TEST_CASE("one run that cannot tell changes nothing, whichever it is") {
  for (size_t lost = 1; lost <= 25; ++lost) {
    Model model([&](Model& built) {
      return built.estimates.size() == lost ? Verdict::cannot_tell
                                            : passes_if(built.has_option(21, "-wrap"));
    });
    CAPTURE(lost);
    REQUIRE(text_of(model.search(64)) == "found, 21: -wrap");
  }
}

TEST_CASE("files that do not compile or do not change are left out") {
  Model model([](Model& built) { return passes_if(built.has_option(62, "-alias")); });
  model.unbuildable = {60, 63};
  for (size_t file = 0; file < 60; ++file) {
    model.unaffected.insert(file);
  }
  CHECK(text_of(model.search(64)) == "found, 62: -alias");
}

} // namespace flagman
