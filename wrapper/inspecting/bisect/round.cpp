#include "inspecting/bisect/round.hpp"

#include "support/console.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace flagman {
namespace {

using Kind = RunEnding::Kind;

constexpr size_t k_attempts = 3;
constexpr double k_pause_seconds = 1; // before the second attempt, and twice that before the third
// Sites ask for at most two requests a minute. A young round may ask more often, since it would
// otherwise wait far longer than it works.
constexpr double k_least_poll_seconds = 0.3;
constexpr double k_most_poll_seconds = 30;
constexpr double k_poll_share_of_age = 0.15;

std::string verdict_text(const RunEnding& ending) {
  if (ending.timed_out) {
    return styled(Stream::error, Style::red, "times out");
  }
  if (ending.exit_status == k_cannot_tell_status) {
    return styled(Stream::error, Style::yellow, "cannot tell");
  }
  return ending.exit_status == 0 ? styled(Stream::error, Style::green, "passes")
                                 : styled(Stream::error, Style::red, "fails");
}

} // namespace

Status RoundRunner::start() {
  m_catalogue.emplace(TRY(m_bench.tool().policy.failures()));
  // The variable outlives its job in a shell that salloc has started.
  if (const JobId own = {variable("SLURM_JOB_ID")}; !own.number.empty()) {
    if (TRY(ask_for_states({own}, m_bench.signals())).at(own).stage == JobStage::active) {
      m_allocation = own;
    }
  }
  return success();
}

void cancel_jobs_of(const Workbench& bench) {
  const std::string& runs = bench.paths().runs;
  JobIds jobs;
  for (const std::string& name : list_directory(runs)) {
    jobs.merge(TestRun::jobs_of(join_path(runs, name)));
  }
  cancel_jobs(jobs, bench.signals());
  remove_tree(runs);
}

Status RoundRunner::run(std::span<const PlannedRun> runs, Listener take_verdict) {
  m_slots = std::vector<Slot>(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    m_slots[i].planned = &runs[i];
  }
  Status status = run_slots(take_verdict);
  if (std::exchange(m_is_line_open, false)) {
    print_to_error("\n");
  }
  cancel_jobs_of(m_bench);
  for (const Slot& slot : m_slots) {
    if (slot.attempt) {
      remove_file(slot.planned->log);
    }
  }
  return status;
}

Status RoundRunner::run_slots(Listener take_verdict) {
  Children children(m_bench.signals());
  const double began = now();
  double next_poll = 0;
  while (!std::ranges::all_of(m_slots, &Slot::is_done)) {
    for (Slot& slot : m_slots) {
      if (!slot.is_done && !slot.attempt && !slot.awaits_room && now() >= slot.not_before) {
        TRY_STATUS(begin(slot, children));
      }
    }
    if (const std::optional<Children::Ended> ended = TRY(m_bench.wait_for(children))) {
      if (std::optional<TestRun>& attempt = m_slots[ended->tag].attempt) {
        attempt->take_outcome(ended->outcome);
      }
    }
    const auto needs_slurm = [](const Slot& slot) {
      return slot.attempt && !slot.attempt->jobs_to_ask_about().empty();
    };
    if (std::ranges::any_of(m_slots, needs_slurm)) {
      if (now() < next_poll) {
        continue;
      }
      next_poll = now() + std::clamp((now() - began) * k_poll_share_of_age, k_least_poll_seconds,
                                     k_most_poll_seconds);
    }
    TRY_STATUS(judge_returned(take_verdict));
  }
  return success();
}

Status RoundRunner::begin(Slot& slot, Children& children) {
  const PlannedRun& planned = *slot.planned;
  // The line is begun first, since the test may wait in a queue for hours.
  if (m_slots.size() == 1) {
    print_to_error(formatted("{}  {}: ", planned.label, planned.title));
    m_is_line_open = true;
  }
  if (!planned.scratch.empty()) {
    remove_tree(planned.scratch);
    TRY_STATUS(create_directories(planned.scratch));
  }
  // A job that was lost may yet write to the old log, and to its own directory.
  remove_file(planned.log);
  TRY_STATUS(write_file(planned.log, formatted("# {}\n", planned.title)));
  const TestRun& attempt = slot.attempt.emplace(
      m_request, join_path(m_bench.paths().runs, unique_name()), planned.log, m_allocation);
  return children.start(static_cast<size_t>(&slot - m_slots.data()),
                        TRY(attempt.prepare(planned.test, m_bench.tool())));
}

Status RoundRunner::judge_returned(Listener take_verdict) {
  JobIds jobs;
  for (const Slot& slot : m_slots) {
    if (slot.attempt) {
      jobs.merge(JobIds(slot.attempt->jobs_to_ask_about()));
    }
  }
  const JobStates states = TRY(ask_for_states(jobs, m_bench.signals()));
  for (Slot& slot : m_slots) {
    if (!slot.attempt || !slot.attempt->has_returned() || !m_catalogue) {
      continue;
    }
    const std::optional<RunEnding> ending = slot.attempt->ending(states, *m_catalogue);
    if (!ending) {
      continue;
    }
    const JobIds submitted = TestRun::jobs_of(slot.attempt->directory());
    if (ending->kind != Kind::verdict || ending->timed_out) {
      cancel_jobs(submitted, m_bench.signals());
    }
    remove_tree(slot.attempt->directory());
    slot.attempt.reset();
    mask_log(slot.planned->log);

    const bool is_doubt = ending->kind == Kind::doubtful;
    // What happens twice in a row is the way in which the test fails.
    const bool was_doubted = std::exchange(slot.was_doubted, is_doubt);
    if (ending->kind == Kind::verdict || (is_doubt && was_doubted)) {
      TRY_STATUS(settle(slot, *ending, take_verdict));
    } else {
      TRY_STATUS(try_again(slot, *ending, submitted.empty()));
    }
  }
  return success();
}

Status RoundRunner::settle(Slot& slot, const RunEnding& ending, Listener take_verdict) {
  TRY_STATUS(take_verdict(static_cast<size_t>(&slot - m_slots.data()), ending));
  say(slot, verdict_text(ending));
  slot.is_done = true;
  for (Slot& other : m_slots) {
    if (std::exchange(other.awaits_room, false)) {
      break;
    }
  }
  return success();
}

Status RoundRunner::try_again(Slot& slot, const RunEnding& ending, bool was_refused) {
  const std::string kept_log = with_extension(slot.planned->log, ".lost");
  rename_file(slot.planned->log, kept_log);
  say(slot, formatted("{}; {}", styled(Stream::error, Style::yellow, "no verdict"), ending.reason));
  const auto is_under_way = [&](const Slot& other) {
    return &other != &slot && !other.is_done && !other.awaits_room;
  };
  if (ending.kind == Kind::lost && was_refused && std::ranges::any_of(m_slots, is_under_way)) {
    slot.awaits_room = true;
    return success();
  }
  if (ending.kind != Kind::hopeless && ++slot.losses < k_attempts) {
    slot.not_before = now() + (k_pause_seconds * static_cast<double>(slot.losses));
    return success();
  }
  const bool is_too_slow =
      contains(ending.reason, "TIMEOUT") || contains(ending.reason, "TIME LIMIT");
  return fail("a run of the test got no verdict: {}\n"
              "  Its output is in {}.{}\n"
              "  The finished runs are kept. Once that is mended, run the same command again to go "
              "on.",
              ending.reason, kept_log,
              is_too_slow ? "\n  A trial with -O0 needs a longer limit. If the fault is a hang, "
                            "give a shorter --timeout."
                          : "");
}

void RoundRunner::say(const Slot& slot, std::string_view text) {
  if (!std::exchange(m_is_line_open, false)) {
    print_to_error(formatted("{}  {}: ", slot.planned->label, slot.planned->title));
  }
  print_to_error(formatted("{}\n", text));
}

} // namespace flagman
