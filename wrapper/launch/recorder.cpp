#include "launch/recorder.hpp"

namespace flagman {
namespace {

constexpr size_t k_kept_diagnostics = 8192;

bool goes_by(const Part& part, std::string_view keys) {
  return std::ranges::any_of(part.matched, [&](const Rule* rule) {
    return std::ranges::any_of(rule->guard.conditions(), [&](const Condition* condition) {
      return listed(keys, condition->name());
    });
  });
}

// It covers the facts that the rules went by, so that an audit can match them again.
ToolchainSummary summarise(const Part& part, const Subject& subject, LiveFacts& facts) {
  ToolchainSummary summary = {.compiler = facts.compiler_if_harmless(subject.toolchain.compiler),
                              .gpu = subject.gpu()};
  if (!subject.toolchain.host.empty()) {
    summary.host = facts.compiler_if_harmless(subject.toolchain.host.front());
    summary.cuda = summary.compiler.version;
  }
  if (goes_by(part, "cuda")) {
    summary.cuda = subject.cuda();
  }
  if (summary.gpu == "hip" || goes_by(part, "rocm")) {
    summary.rocm = subject.rocm();
  }
  // The search costs a call for each include directory, so it takes a hint that Kokkos is there.
  if (depends_on_kokkos(subject.command) || subject.language == Language::cuda ||
      subject.language == Language::hip) {
    summary.kokkos = subject.kokkos_version();
  }
  return summary;
}

} // namespace

const std::string_view k_recorded_variables =
    "CRAY_ACCEL_TARGET CRAY_MPICH_VERSION CRAY_ROCM_VERSION CUDA_HOME CUDA_ROOT FLAGMAN_CC "
    "FLAGMAN_CXX FLAGMAN_FC FLAGMAN_GPU FLAGMAN_MACHINE FLAGMAN_PROJECT FLAGMAN_RULES FLAGMAN_USE "
    "HIPCC_COMPILE_FLAGS_APPEND HIPCC_LINK_FLAGS_APPEND HSA_XNACK MPICH_CC MPICH_CXX MPICH_DIR "
    "MPICH_FC MPICH_GPU_SUPPORT_ENABLED NVCC_APPEND_FLAGS NVCC_CCBIN NVCC_PREPEND_FLAGS "
    "NVCC_WRAPPER_DEFAULT_ARCH NVCC_WRAPPER_DEFAULT_COMPILER OMPI_CC OMPI_CXX OMPI_FC PE_ENV "
    "ROCM_PATH";

Record record_of(const Request& request, const Plan& plan, const Policy& policy, LiveFacts& facts) {
  Record record = {.directory = request.directory,
                   .asked = request.words,
                   .rules = plan.rules,
                   .notes = plan.notes,
                   .host = host_name(),
                   .machine = policy.machine.profile.name,
                   .packs = policy.packs,
                   .rule_files = policy.files};
  describe(record, plan.decision.asked, plan.decision.shape);
  for (const Job& job : plan.as_asked ? std::span<const Job>() : plan.jobs) {
    record.runs.push_back({job.words, job.source, job.output});
  }
  const Part& first = plan.decision.parts.front();
  const Subject subject = subject_of(first, request, policy, facts);
  record.language = name_of(first.language);
  record.toolchain = summarise(first, subject, facts);
  if (request.from_nvcc && record.sources.size() == 1) {
    record.sources = {subject.source};
  }
  for (llvm::StringRef rest = k_recorded_variables; !rest.empty();) {
    const auto [name, more] = rest.split(' ');
    if (const std::optional<std::string_view> value = facts.find_variable(name)) {
      record.environment.emplace(name, *value);
    }
    rest = more;
  }
  return record;
}

void add_outcome(Record& record, const Outcome& outcome) {
  record.cpu_seconds = outcome.cpu_seconds;
  record.peak_memory = outcome.peak_memory;
  record.exit_status = outcome.exit_status;
  record.signal = outcome.signal;
  if (record.failed()) {
    record.diagnostics = llvm::StringRef(outcome.output).take_back(k_kept_diagnostics).str();
  }
}

void add_inner_report(Record& record, std::string_view report) {
  std::vector<Run> runs;
  Record inner;
  for (const std::string& line : split(report, "\n")) {
    // A wrapper may also try its compiler out, or run it on files of its own.
    if (!parse_record(line, inner) || (inner.key() != record.key() && record.runs.size() < 2)) {
      continue;
    }
    append(runs, inner.runs.empty()
                     ? std::vector<Run>{{inner.asked,
                                         inner.sources.size() == 1 ? inner.sources.front() : "",
                                         inner.output}}
                     : inner.runs);
    append(record.notes, inner.notes);
    record.chain = inner.chain.empty() ? record.chain : inner.chain;
    record.toolchain = inner.toolchain;
    record.language = inner.language;
  }
  if (!runs.empty()) {
    record.runs = std::move(runs);
  }
}

} // namespace flagman
