// Decides whether the host compiler can take a C++ file in nvcc's place.
//
// The decision comes from what the file and all of its headers hold now, and is never kept. The
// host compiler is not tried to see whether it copes, since a file can compile and yet behave
// otherwise.
#include "planning/nvcc/host_only.hpp"

#include "planning/nvcc/needs_nvcc.hpp"
#include "running/shortcuts/shortcuts.hpp"
#include "state/small_cache.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// nvcc's profile puts directories before PATH, where a distribution keeps a GCC that suits it.
std::string host_compiler(const NvccSteps& steps, LiveFacts& facts) {
  const std::string& name = steps.host_preprocess().words.front();
  const auto search_path = steps.environment.find("PATH");
  if (search_path == steps.environment.end()) {
    return name;
  }
  const std::string found = find_program(name, search_path->second.value_or(""), true).value_or("");
  return found.empty() || found == facts.locate(name) ? name : found;
}

Result<std::string> preprocessed_by(Words words, NvccRun& nvcc) {
  const std::string path = join_path(nvcc.directory, "host_only.ii");
  append(words, Words{"-o", path});
  TRY(nvcc.workspace.query(nvcc.process_for(std::move(words))));
  return read_file(path);
}

Result<ImpliedHeaders> implied_headers(const std::string& host, const NvccSteps& steps,
                                       NvccRun& nvcc) {
  const Words question = implied_headers_words(host, steps);
  // The CUDA release is among the words.
  const std::string key = formatted("{} {} {}", FLAGMAN_VERSION, shell_line(question),
                                    nvcc.workspace.facts.identity(host).digest());
  SmallCache cache(kept_path(Kept::implied_headers), 2 * k_mebibyte);
  if (const std::optional<std::string> known = cache.find(key)) {
    return ImpliedHeaders::from_stored(*known);
  }
  ImpliedHeaders learnt = ImpliedHeaders::learn(TRY(preprocessed_by(question, nvcc)));
  if (!has(learnt.standard_headers, "math.h") || !learnt.names.contains("cudaMalloc")) {
    return fail("flagman cannot tell CUDA's headers from the system's");
  }
  cache.store(key, learnt.stored());
  return learnt;
}

// -include looks in places where the #include <...> in CUDA's headers would not.
Status check_standard_headers_are_found(const Command& command, const ImpliedHeaders& implied) {
  Words places = {"."};
  for (const Argument& argument : command.arguments) {
    if (argument.word.starts_with("-iquote")) {
      places.emplace_back(argument.value);
    }
  }
  for (const std::string& place : places) {
    for (const std::string& header : implied.standard_headers) {
      if (const std::string path = join_path(place, header); is_regular_file(path)) {
        return fail("{} has the name of a standard header that nvcc implies", path);
      }
    }
  }
  return success();
}

Status refuse_if_any(const std::string& need) {
  return need.empty() ? success() : fail("{}", need);
}

// The host compiler's job. The failure says why the file stays with nvcc. The cheapest questions
// come first, so that such a file pays little.
Result<Job> job_without_nvcc(NvccRun& nvcc) {
  const Job& job = nvcc.job;
  if (extension(job.source) == ".cu") {
    return fail("it is a CUDA source by its name");
  }
  TRY_STATUS(nvcc.check());
  const Command command = Command::parse(job.words, Dialect::nvcc);
  const std::string directory = TRY(working_directory());
  TRY_STATUS(refuse_if_any(QuickSearch().need_of(job.source, command, directory)));
  if (!job.stand_ins.empty() || !job.files.empty()) {
    return fail("nvcc is given scratch files in place of the command's own");
  }
  if (command.find_last("-keep") != nullptr || command.find_last("--save-temps") != nullptr) {
    return fail("the command asks for nvcc's intermediate files");
  }

  const NvccSteps& steps = *TRY(nvcc.steps());
  const std::string host = host_compiler(steps, nvcc.workspace.facts);
  const Family family = nvcc.workspace.facts.compiler_if_harmless(host).family;
  if (family != Family::gcc && family != Family::clang) {
    return fail("the host compiler {} is neither GCC nor Clang", host);
  }
  const ImpliedHeaders implied = TRY(implied_headers(host, steps, nvcc));
  TRY_STATUS(check_standard_headers_are_found(command, implied));
  TRY_STATUS(refuse_if_any(QuickSearch(&implied).need_of(job.source, command, directory)));

  Words words = host_only_words(host, steps, implied);
  Words preprocess = words;
  preprocess.emplace_back("-E");
  const std::string text = TRY(preprocessed_by(std::move(preprocess), nvcc));
  TRY_STATUS(refuse_if_any(need_in_translation_unit(job.source, text, implied)));
  return host_only_job(job, std::move(words), steps,
                       dependency_request(job, steps, nvcc.workspace.facts));
}

} // namespace

Status plan_host_only(Job& job, Workspace& workspace, Words& notes) {
  NvccRun nvcc = TRY(NvccRun::of(job, workspace));
  Result<Job> for_host = job_without_nvcc(nvcc);
  if (!for_host) {
    job.host_only = Shortcut::refused;
    notes.push_back(formatted("host-only: {} stays with nvcc, because {}", job.source,
                              take_failure(for_host.takeError()).message));
    return success();
  }
  job = std::move(*for_host);
  job.host_only = Shortcut::taken;
  notes.push_back(formatted(
      "host-only: the host compiler takes {}, because nothing in it or its headers needs nvcc",
      job.source));
  return success();
}

} // namespace flagman
