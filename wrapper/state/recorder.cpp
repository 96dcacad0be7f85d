#include "state/recorder.hpp"

#include "planning/plan/unity.hpp"
#include "planning/toolchain/compile_variables.hpp"
#include "state/kept_output.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

constexpr std::string_view k_variables_of_first_release =
    "CRAY_ACCEL_TARGET CRAY_MPICH_VERSION CRAY_ROCM_VERSION CUDA_HOME CUDA_ROOT FLAGMAN_CC "
    "FLAGMAN_CXX FLAGMAN_FC FLAGMAN_GPU FLAGMAN_MACHINE FLAGMAN_PROJECT FLAGMAN_RULES FLAGMAN_USE "
    "HIPCC_COMPILE_FLAGS_APPEND HIPCC_LINK_FLAGS_APPEND HSA_XNACK MPICH_CC MPICH_CXX MPICH_DIR "
    "MPICH_FC MPICH_GPU_SUPPORT_ENABLED NVCC_APPEND_FLAGS NVCC_CCBIN NVCC_PREPEND_FLAGS "
    "NVCC_WRAPPER_DEFAULT_ARCH NVCC_WRAPPER_DEFAULT_COMPILER OMPI_CC OMPI_CXX OMPI_FC PE_ENV "
    "ROCM_PATH";

bool goes_by(const EditedCommand& part, std::string_view keys) {
  return std::ranges::any_of(part.matched,
                             [&](const Rule* rule) { return rule->guard.asks_about(keys); });
}

// It covers the facts that the rules went by, so that an audit can match them again.
ToolchainSummary summarise(const EditedCommand& part, const MatchContext& context,
                           LiveFacts& facts) {
  ToolchainSummary summary = {.compiler = facts.compiler_if_harmless(context.toolchain.real()),
                              .gpu = context.gpu()};
  if (!context.toolchain.host.empty()) {
    summary.host = facts.compiler_if_harmless(context.toolchain.host.front());
    summary.cuda = summary.compiler.version;
  }
  if (goes_by(part, "cuda")) {
    summary.cuda = context.cuda();
  }
  if (summary.gpu == GpuKind::hip || goes_by(part, "rocm")) {
    summary.rocm = context.rocm();
  }
  summary.mpi = context.mpi();
  // The search costs a call for each include directory, so it takes a hint that Kokkos is there.
  if (depends_on_kokkos(context.command) || context.language == Language::cuda ||
      context.language == Language::hip) {
    summary.kokkos = context.kokkos_version();
  }
  return summary;
}

} // namespace

std::vector<Run> runs_of(const Plan& plan) {
  std::vector<Run> runs;
  if (!plan.as_asked) {
    for (const Job& job : plan.jobs) {
      runs.push_back({job.words, job.source, job.output});
    }
  }
  return runs;
}

Record record_of(const CompileRequest& request, const Plan& plan, const Policy& policy,
                 LiveFacts& facts) {
  Record record = {.directory = request.directory,
                   .asked = request.words,
                   .rules = plan.rules,
                   .notes = plan.notes,
                   .release = FLAGMAN_VERSION,
                   .host = host_name(),
                   .machine = policy.machine.profile.name,
                   .packs = policy.packs,
                   .rule_files = policy.files};
  describe(record, plan.decision.asked, plan.decision.summary);
  record.runs = runs_of(plan);
  const EditedCommand& first = plan.decision.parts.front();
  const MatchContext context = context_of(first, request, policy, facts);
  record.language = name_of(first.language);
  record.toolchain = summarise(first, context, facts);
  if (request.from_nvcc && record.sources.size() == 1) {
    record.sources = {context.source};
  }
  for (const CompileVariable& variable : compile_variables()) {
    if (const std::optional<std::string_view> value = facts.find_variable(variable.name)) {
      record.environment.emplace(variable.name, *value);
    }
  }
  return record;
}

CompileRequest request_of(const Record& record) {
  const Footprint& footprint = record.freshness;
  CompileRequest request = {.words = record.asked,
                            .directory = record.directory,
                            .own_wrapper = has(footprint.arrival, k_as_own_wrapper),
                            .from_nvcc = has(footprint.arrival, k_from_nvcc),
                            .is_compiler = true,
                            .redirected_to = footprint.redirected_to};
  if (footprint.kokkos_launch.size() == 2) {
    request.kokkos = {footprint.kokkos_launch.front(), footprint.kokkos_launch.back()};
  }
  if (footprint.plan.empty()) {
    request.own_wrapper = file_name(record.asked.front()) == "nvcc_wrapper" &&
                          file_name(record.as_run().front()) != "nvcc_wrapper";
  }
  return request;
}

Command link_command_of(const Record& record, Facts& facts) {
  CompileRequest request = request_of(record);
  if (record.runs.size() == 1) {
    request.words = record.as_run(); // with the libraries that rules added
  }
  return parse_request(request, facts);
}

void add_members(Record& record, const Command& asked, Facts& facts) {
  Words sources = record.sources;
  for (const Run& run : record.runs) {
    sources.push_back(run.source); // of a part
  }
  for (const std::string& source : sources) {
    if (Words members = members_of(record, source, asked, facts); !members.empty()) {
      record.members[source] = std::move(members);
    }
  }
}

Words members_of(const Record& record, const std::string& source, const Command& asked,
                 Facts& facts) {
  if (const auto known = record.members.find(source); known != record.members.end()) {
    return known->second;
  }
  const std::string path = absolute_path(record.directory, source);
  return is_unity_source(path) ? unity_members(path, asked, record.directory, facts) : Words{};
}

bool would_hold_variable(const Record& record, std::string_view name) {
  if (record.release.empty()) {
    return listed(k_variables_of_first_release, name);
  }
  return find_compile_variable(name) != nullptr;
}

void add_outcome(Record& record, const Outcome& outcome) {
  record.cpu_seconds = outcome.cpu_seconds;
  record.peak_memory = outcome.peak_memory;
  record.exit_status = outcome.exit_status;
  record.signal = outcome.signal;
  if (record.failed()) {
    record.diagnostics = kept_output(masked(outcome.output));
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
    if (inner.runs.empty()) {
      const std::string source = inner.sources.size() == 1 ? inner.sources.front() : "";
      runs.push_back({inner.asked, source, inner.output});
    }
    append(runs, inner.runs);
    append(record.notes, inner.notes);
    append(record.bypassed, inner.bypassed);
    record.host_only = std::max(record.host_only, inner.host_only);
    record.overlap = std::max(record.overlap, inner.overlap);
    if (!inner.node.empty()) {
      record.node = inner.node;
      record.cpu_seconds = inner.cpu_seconds;
      record.peak_memory = inner.peak_memory;
      record.start = inner.start;
      record.wall_seconds = inner.wall_seconds;
    }
    if (!inner.chain.empty()) {
      record.chain = inner.chain;
    }
    // Only the outer flagman saw the MPI wrapper itself.
    if (!record.toolchain.mpi.empty()) {
      inner.toolchain.mpi = record.toolchain.mpi;
    }
    record.toolchain = inner.toolchain;
    record.language = inner.language;
  }
  if (!runs.empty()) {
    record.runs = std::move(runs);
  }
}

} // namespace flagman
