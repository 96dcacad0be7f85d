#include "inspecting/bisect/rounds.hpp"

#include <algorithm>

namespace flagman {
namespace {

// A run costs its nodes' time, so a slot stays empty rather than take one that is hardly needed.
constexpr double k_least_chance = 0.01;
// From this width on, a round can spare a slot for its control.
constexpr size_t k_width_for_control = 8;

using Supposed = std::map<std::string, Verdict>; // by their questions' keys

// Follows a search up to the first question that has neither a real answer nor a supposed one.
class Supposition : public Oracle {
public:
  Supposition(Laboratory& laboratory, const Supposed& supposed)
      : m_laboratory(laboratory), m_supposed(supposed) {}

  Result<TrialBuild> build(const Treatment& treatment) override {
    return m_laboratory.build(treatment);
  }

  Result<Verdict> answer(const Question& question) override {
    if (const auto found = m_supposed.find(question.key); found != m_supposed.end()) {
      return found->second;
    }
    if (const std::optional<Verdict> verdict = m_laboratory.recall(question.key)) {
      return *verdict;
    }
    m_open = question;
    return fail("the replay has come to its end");
  }

  // Nothing if the search would end without another question.
  Result<std::optional<Question>> next_question(const SearchSettings& settings) {
    Status ending = search_for_cure(settings, *this).takeError();
    if (ending && !m_open) {
      return ending;
    }
    llvm::consumeError(std::move(ending));
    return m_open;
  }

private:
  Laboratory& m_laboratory;
  const Supposed& m_supposed;
  std::optional<Question> m_open;
};

class Rounds : public Oracle {
public:
  Rounds(const SearchSettings& settings, size_t width, Laboratory& laboratory)
      : m_settings(settings), m_width(width), m_laboratory(laboratory) {}

  Result<TrialBuild> build(const Treatment& treatment) override {
    return m_laboratory.build(treatment);
  }

  void take_note(const Lead& lead) override { m_laboratory.take_note(lead); }

  Result<Verdict> answer(const Question& question) override {
    // The untreated build rides along, to show a flaky test before many more rounds are spent.
    const Question control = {.key = "control of " + question.key};
    if (!m_laboratory.recall(question.key)) {
      const bool wants_control =
          m_settings.repeat == 1 && !question.confirms && !question.treatment.empty();
      const size_t reserved = wants_control && m_width >= k_width_for_control ? 1 : 0;
      std::vector<Question> round = TRY(likeliest_questions(question, m_width - reserved));
      if (wants_control && round.size() < m_width) {
        round.push_back(control);
      }
      TRY_STATUS(m_laboratory.run_round(round));
    }
    if (m_laboratory.recall(control.key) == Verdict::pass) {
      m_control_has_passed = true;
      return fail("the test is flaky");
    }
    return m_laboratory.recall(question.key).value_or(Verdict::cannot_tell);
  }

  bool control_has_passed() const { return m_control_has_passed; }

private:
  Result<std::vector<Question>> likeliest_questions(const Question& first, size_t count) {
    std::vector<Question> chosen = {first};
    std::multimap<double, Supposed, std::greater<>> futures; // by their chances
    const auto branch = [&](const Question& question, double chance, Supposed supposed) {
      supposed[question.key] = Verdict::pass;
      futures.emplace(chance * question.chance_of_pass, supposed);
      supposed[question.key] = Verdict::fail;
      futures.emplace(chance * (1 - question.chance_of_pass), supposed);
    };
    branch(first, 1, {});
    while (chosen.size() < count && !futures.empty() && futures.begin()->first >= k_least_chance) {
      const auto future = futures.extract(futures.begin());
      const std::optional<Question> next =
          TRY(Supposition(m_laboratory, future.mapped()).next_question(m_settings));
      // Only a cure that is known is worth the many runs that confirm it.
      if (!next || next->confirms != first.confirms) {
        continue;
      }
      if (std::ranges::count(chosen, next->key, &Question::key) == 0) {
        chosen.push_back(*next);
      }
      branch(*next, future.key(), future.mapped());
    }
    return chosen;
  }

  const SearchSettings& m_settings;
  size_t m_width;
  Laboratory& m_laboratory;
  bool m_control_has_passed = false;
};

} // namespace

Result<SearchResult> search_in_rounds(const SearchSettings& settings, size_t width,
                                      Laboratory& laboratory) {
  Rounds rounds(settings, width, laboratory);
  Result<SearchResult> result = search_for_cure(settings, rounds);
  if (!result && rounds.control_has_passed()) {
    llvm::consumeError(result.takeError());
    return SearchResult{.outcome = SearchOutcome::flaky};
  }
  return result;
}

} // namespace flagman
