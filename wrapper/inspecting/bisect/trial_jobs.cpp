#include "inspecting/bisect/trial_jobs.hpp"

#include "inspecting/bisect/trial.hpp"
#include "planning/command/long_command.hpp"
#include "planning/command/quoting.hpp"
#include "support/file_copy.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// False if the words name no output.
bool replace_output(Words& words, Dialect dialect, const std::string& path) {
  const Command command = Command::parse(words, dialect);
  const Argument* output = command.find_last(Meaning::output);
  if (output == nullptr) {
    return false;
  }
  const auto first = words.begin() + 1 + output->origin.first; // the program does not count
  words.insert(words.erase(first, first + output->origin.count), {"-o", path});
  return true;
}

} // namespace

void redirect_output(Job& job, const std::string& path) {
  const std::string original = std::exchange(job.output, path);
  if (const auto move = std::ranges::find(job.moves, original, &Move::to);
      move != job.moves.end()) {
    move->to = path;
    return;
  }
  if (!replace_output(job.words, job.dialect, path)) {
    append(job.words, Words{"-o", path});
  }
  // The old output may stand in a response file.
  if (!job.launch_words.empty() && !replace_output(job.launch_words, job.dialect, path)) {
    job.launch_words.clear();
    shorten(job, path + ".rsp");
  }
}

// Headers are left out: they do not change while a search lasts, and a store lasts no longer.
std::string TrialJobs::key_of(const Job& job) const {
  Words parts = job.words;
  parts.push_back(directory);
  for (const ScratchFile& file : job.files) {
    parts.push_back(file.content);
  }
  parts.push_back(facts.identity(job).digest());
  if (const std::optional<MappedFile> source = optional_of(MappedFile::open(job.source))) {
    parts.push_back(digest(source->bytes()));
  }
  std::string text = shell_line(parts);
  if (!plan.scratch_directory.empty()) {
    text = replace_all(text, file_name(plan.scratch_directory), ""); // it is new at each launch
  }
  return digest(text);
}

Result<Outcome> TrialJobs::run_alone(std::vector<Job> jobs) const {
  Plan part = plan;
  part.jobs = std::move(jobs);
  for (Job& job : part.jobs) {
    job.after.clear();
  }
  return supervisor.run_plan(part);
}

Result<Outcome> TrialJobs::run_into(const Job& job, const std::string& stored) const {
  // The name stays, since a compiler derives others from it.
  const std::string draft = join_path(stored + ".draft", file_name(job.output));
  TRY_STATUS(create_directories(std::string(parent_path(draft))));
  Job redirected = job;
  redirect_output(redirected, draft);
  const Outcome outcome = TRY(run_alone({redirected}));
  if (outcome.succeeded()) {
    const std::string beside_draft = with_extension(draft, ".d"); // where it goes without -MF
    const std::string written = is_regular_file(beside_draft) ? beside_draft : job.dependency_file;
    if (is_regular_file(written)) {
      const std::string text = TRY(read_file(written));
      TRY_STATUS(write_file(stored + ".d",
                            replace_all(text, quote_for_make(draft), quote_for_make(job.output))));
    }
    TRY_STATUS(move_file(draft, stored));
  }
  remove_tree(std::string(parent_path(draft)));
  return outcome;
}

Status TrialJobs::deliver(const Job& job, const std::string& stored) const {
  if (!job.dependency_file.empty() && is_regular_file(stored + ".d")) {
    TRY_STATUS(write_file(job.dependency_file, TRY(read_file(stored + ".d"))));
  }
  TRY_STATUS(copy_file(stored, real_path(job.output), k_trial_output_time));
  return delivery == Delivery::fresh ? touch_file(job.output) : success();
}

Result<Outcome> TrialJobs::run() const {
  const bool delivers = delivery != Delivery::none;
  Outcome outcome = TRY(run_alone({})); // makes the scratch directory, if the plan has one
  for (const Job& job : plan.jobs) {
    const bool is_special = file_status(job.output) && !is_regular_file(job.output);
    const bool is_scratch =
        !plan.scratch_directory.empty() && job.output.starts_with(plan.scratch_directory);
    if (!job.makes_one_object && !delivers) {
      continue;
    }
    if (job.output.empty() || job.output == "-" || is_special ||
        (is_scratch && !job.makes_one_object)) {
      outcome = TRY(run_alone({job}));
    } else {
      const std::string stored = join_path(store, key_of(job));
      // A link is made anew each time, since its inputs differ from trial to trial.
      if (!job.makes_one_object || !is_regular_file(stored)) {
        outcome = TRY(run_into(job, stored));
      }
      if (outcome.succeeded() && delivers) {
        TRY_STATUS(deliver(job, stored));
      }
    }
    if (!outcome.succeeded()) {
      break;
    }
  }
  return outcome;
}

} // namespace flagman
