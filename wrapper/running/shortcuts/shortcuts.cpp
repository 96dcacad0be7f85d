#include "running/shortcuts/shortcuts.hpp"

#include "planning/toolchain/elf.hpp"
#include "planning/toolchain/forwarding_script.hpp"

namespace flagman {
namespace {

// What any other script adds to the environment would not show in the list of steps, and a cache
// that is linked under nvcc's name would be passed over.
bool leads_straight_to_nvcc(const std::string& path) {
  const std::string program = program_behind_forwarding(path);
  const Driver* driver = find_driver(program);
  return driver != nullptr && driver->dialect == Dialect::nvcc && is_elf(program);
}

} // namespace

bool is_nvcc_compile(const Job& job) {
  return job.dialect == Dialect::nvcc && job.language == Language::cuda && job.makes_one_object;
}

Result<NvccRun> NvccRun::of(const Job& job, Workspace& workspace) {
  std::string directory = TRY(workspace.new_directory());
  return NvccRun(job, TRY(workspace.process_for(job)), std::move(directory), workspace);
}

Status NvccRun::check() const {
  if (workspace.facts.underlying(job.words.front()).program != job.words.front() ||
      !leads_straight_to_nvcc(m_nvcc.path)) {
    return fail("{} only stands in front of nvcc", m_nvcc.path);
  }
  if (!is_regular_file(job.source)) {
    return fail("the source is not a regular file");
  }
  return check_options_are_known(job, workspace.facts);
}

Result<const NvccSteps*> NvccRun::steps() {
  if (!m_steps) {
    Process dry_run = m_nvcc;
    dry_run.words = dry_run_words(job);
    dry_run.words.front() = m_nvcc.words.front();
    dry_run.environment["TMPDIR"] = directory;
    const std::string listing = TRY(workspace.query(std::move(dry_run)));
    // The middle of a longer one has been dropped.
    if (listing.size() >= k_kept_output * 3 / 4) {
      return fail("nvcc's list of steps is too long");
    }
    m_steps = TRY(read_steps(listing));
  }
  return &*m_steps;
}

Process NvccRun::process_for(Words words) const {
  Process process = m_nvcc;
  process.path = workspace.facts.locate(words.front());
  process.words = std::move(words);
  process.environment["TMPDIR"] = directory;
  return process;
}

} // namespace flagman
