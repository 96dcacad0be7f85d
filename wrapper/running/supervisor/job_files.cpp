#include "running/supervisor/job_files.hpp"

#include "planning/command/quoting.hpp"
#include "planning/policy/regex.hpp"
#include "running/supervisor/dependency_file.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

std::string without_pragma_ident(std::string_view source) {
  const Regex pragma("#[ \t]*pragma[ \t]*ident", Regex::LetterCase::matters);
  return pragma.replaced_in(std::string(source), "#ident");
}

Status write_stand_in(const StandIn& stand_in) {
  const std::string& original = stand_in.original;
  if (stand_in.kind == StandIn::Kind::link) {
    return replace_link(stand_in.path, original);
  }
  if (stand_in.kind == StandIn::Kind::header) {
    return write_file(stand_in.path, contains(original, "\"")
                                         ? formatted("#include <{}>\n", original)
                                         : formatted("#include \"{}\"\n", original));
  }
  const bool is_input = original == "-";
  std::string text(without_bom(TRY(read_file(is_input ? "/dev/stdin" : original))));
  if (stand_in.kind == StandIn::Kind::source_for_ident) {
    text = without_pragma_ident(text);
  }
  const std::string name =
      replace_all(backslash_before("\\\"", is_input ? "<stdin>" : original), "\n", "\\n");
  return write_file(stand_in.path, formatted("#line 1 \"{}\"\n{}", name, text));
}

// nvcc escapes spaces in the files that it lists, but not the other characters that make reads.
std::string mend_nvcc_dependencies(const std::string& text, const Job& job) {
  const size_t colon = std::min(text.find(" : "), text.size());
  std::string files = replace_all(backslash_before("#", text.substr(colon)), "$", "$$");
  for (const StandIn& stand_in : job.stand_ins) {
    files = replace_all(files, quote_for_make(stand_in.path),
                        stand_in.original == "-" ? "" : quote_for_make(stand_in.original));
  }
  return text.substr(0, colon) + files;
}

// A linker lists each input on a line of its own. One that is gone would make every build relink.
std::string without_scratch_files(std::string_view text, std::string_view scratch) {
  std::string kept;
  while (!text.empty()) {
    if (const std::string_view line = take_line(text); !contains(line, file_name(scratch))) {
      kept.append(line).push_back('\n');
    }
  }
  return kept;
}

Status join_dependency_files(const Decision& decision) {
  const std::string path = dependency_file(decision.asked, decision.summary);
  if (path.empty()) {
    return success();
  }
  DependencyFile joined = {
      .prerequisites = {quote_for_make(decision.summary.sources.front().path)}};
  for (const EditedCommand& part : decision.parts) {
    joined.read(TRY(read_file(dependency_file(part.command, part.summary))));
    joined.remove(part.summary.sources.front().path);
  }
  if (decision.asked.find_last(Meaning::dependency_target) == nullptr) {
    joined.targets = quote_for_make(decision.summary.output);
  }
  return write_file(path, joined.text());
}

} // namespace

Status prepare_files(const Job& job) {
  for (const ScratchFile& file : job.files) {
    // A part of a unity source outlasts the job, and ccache distrusts a source that is new.
    if (file.path != job.source || optional_of(read_file(file.path)) != file.content) {
      TRY_STATUS(write_file(file.path, file.content));
    }
  }
  for (const StandIn& stand_in : job.stand_ins) {
    TRY_STATUS(write_stand_in(stand_in));
  }
  return success();
}

Status amend_dependency_file(const Job& job, std::span<const std::string> rule_files,
                             bool rewritten, std::string_view scratch) {
  const bool links_scratch_files = job.source.empty() && !scratch.empty();
  // /dev/null precedes a header that must not come precompiled. Its time is ever changing.
  const bool includes_null_device = job.makes_one_object && job.source != "/dev/null" &&
                                    job.output != "/dev/null" && has(job.words, "/dev/null");
  if (job.dependency_file.empty() || job.dependency_file.starts_with("/dev/") ||
      (rule_files.empty() && !rewritten && !links_scratch_files && !includes_null_device)) {
    return success();
  }
  const auto amend = [&](std::string text) {
    if (links_scratch_files) {
      text = without_scratch_files(text, scratch);
    }
    if (includes_null_device) {
      DependencyFile dependencies;
      dependencies.read(text);
      dependencies.remove("/dev/null");
      text = dependencies.text();
    }
    if (rewritten) {
      text = mend_nvcc_dependencies(text, job);
    }
    return with_dependencies(std::move(text), rule_files);
  };
  return edit_dependency_file(job.dependency_file, amend).takeError();
}

Status deliver_results(const Job& job) {
  for (const Move& move : job.moves) {
    if (move.to.empty()) {
      pass_on(Stream::out, TRY(read_file(move.from)));
      TRY_STATUS(flush_output());
    } else {
      TRY_STATUS(move_file(move.from, move.to));
    }
  }
  return success();
}

Status finish_unity_parts(const Plan& plan, bool succeeded) {
  if (!plan.decision.splits_unity_source()) {
    return success();
  }
  Status status = succeeded ? join_dependency_files(plan.decision) : success();
  for (const EditedCommand& part : plan.decision.parts) {
    remove_file(part.summary.output);
    remove_file(dependency_file(part.command, part.summary));
  }
  return status;
}

} // namespace flagman
