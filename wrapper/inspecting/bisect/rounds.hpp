// Runs a search's tests side by side, in as few rounds as it can.
//
// When the search asks a question that has no answer yet, it is replayed with supposed answers, to
// see what it would ask next. A round takes the questions that are likeliest to be asked. So 15
// runs halve the suspects four times over, and the slots that one step leaves go to the next.
#pragma once

#include "inspecting/bisect/search.hpp"

namespace flagman {

class Laboratory {
public:
  virtual ~Laboratory() = default;

  // Asked many times for each treatment.
  virtual Result<TrialBuild> build(const Treatment& treatment) = 0;
  // The verdict of the run with this key, if it has been made.
  virtual std::optional<Verdict> recall(const std::string& key) = 0;
  // Makes these runs at one time.
  virtual Status run_round(std::span<const Question> questions) = 0;
  virtual void take_note(const Lead& /*lead*/) {}
};

// `width` is the most runs in a round.
Result<SearchResult> search_in_rounds(const SearchSettings& settings, size_t width,
                                      Laboratory& laboratory);

} // namespace flagman
