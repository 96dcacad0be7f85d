#include "launch/output_keeper.hpp"

#include "launch/compile_inputs.hpp"
#include "running/supervisor/dependency_file.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// A receipt holds times to the microsecond.
constexpr double k_rounding_seconds = 2e-6;

bool can_be_kept(const CommandSummary& summary, bool has_dependency_file) {
  if (summary.sources.size() != 1 || summary.output.empty()) {
    return false;
  }
  const Language language = summary.sources.front().language;
  if (language == Language::fortran) {
    return summary.stage == Stage::compile || is_ninja_fortran_intermediate(summary.output);
  }
  return summary.stage == Stage::compile && has_dependency_file && language != Language::assembler;
}

// make passes its one-letter options on as the first word of MAKEFLAGS.
bool make_rebuilds_everything() {
  const std::string flags = variable("MAKEFLAGS");
  const std::string letters = flags.substr(0, flags.find_first_of(" -"));
  return contains(letters, "B") && !contains(letters, "=");
}

} // namespace

OutputKeeper::OutputKeeper(const Plan& plan, const CompileRequest& request,
                           const std::string& scratch, const Settings& settings, LiveFacts& facts)
    : m_plan(plan), m_directory(request.directory), m_rules(settings.rules), m_scratch(scratch),
      m_store(settings.store), m_host_only(settings.host_only), m_facts(facts),
      m_dependency_file(dependency_file(plan.decision.asked, plan.decision.summary)),
      m_output(absolute_path(m_directory, plan.decision.summary.output)) {
  const bool uses_devices = m_output == "/dev/null" || m_dependency_file.starts_with("/dev/");
  if (!m_store.home.empty() && !uses_devices &&
      can_be_kept(plan.decision.summary, !m_dependency_file.empty())) {
    m_receipt.emplace(m_store, m_output);
  }
}

bool OutputKeeper::has_input_changed(const std::string& path, const Receipt& receipt) const {
  const std::optional<FileStatus> status = file_status(path);
  if (!status) {
    return true;
  }
  const auto is_later = [&](double time) { return time + k_rounding_seconds >= receipt.started; };
  if (!is_later(std::max(status->modified, status->changed))) {
    return false;
  }
  // A precompiled header may only have been touched, by this very code.
  const std::optional<Receipt> its_own =
      ReceiptFile(m_store, absolute_path(m_directory, path)).read();
  return !its_own || its_own->output_stamp != status->stamp() || is_later(its_own->finished);
}

// As the commands name them, with those behind wrappers and behind nvcc.
Words OutputKeeper::compilers() const {
  Words programs;
  for (const EditedCommand& part : m_plan.decision.parts) {
    programs.push_back(part.toolchain.compiler);
    if (!part.toolchain.host.empty()) {
      programs.push_back(part.toolchain.host.front());
    }
  }
  for (const std::string& program : Words(programs)) {
    if (std::string behind = m_facts.underlying(program).program; behind != program) {
      programs.push_back(std::move(behind));
    }
  }
  return programs;
}

// Those that are set.
std::vector<const CompileVariable*> OutputKeeper::variables() const {
  std::vector<const CompileVariable*> found;
  for (const std::string& program : compilers()) {
    append(found, variables_read_by(program, Step::compile, m_facts));
  }
  std::erase_if(found, [](const CompileVariable* known) { return !find_variable(known->name); });
  return found;
}

std::string OutputKeeper::command_digest() const {
  uint64_t hash = hash_of(m_directory);
  const auto add = [&](std::string_view text) {
    hash = contains(text, m_scratch) ? hash_of(replace_all(text, m_scratch, ""), hash)
                                     : hash_of(text, hash);
  };
  for (const Job& job : m_plan.jobs) {
    std::ranges::for_each(job.words, add);
    std::ranges::for_each(job.files, add, &ScratchFile::content);
    if (m_host_only && job.dialect == Dialect::nvcc) {
      add("host-only");
    }
    for (const auto& [name, value] : job.environment) {
      add(name);
      add(value.value_or("(unset)"));
    }
  }
  for (const std::string& program : compilers()) {
    add(m_facts.locate(program));
  }
  for (const CompileVariable* known : variables()) {
    add(known->name);
    add(variable(known->name));
  }
  // Ninja has this file written anew by a step that flagman cannot always spare.
  const std::string source(m_plan.decision.summary.sources.front().path);
  if (is_ninja_fortran_intermediate(source)) {
    add(optional_of(read_file(source)).value_or(unique_name()));
  }
  return formatted("{:016x}", hash);
}

std::optional<Words> OutputKeeper::inputs(const Receipt& receipt) const {
  DependencyFile dependencies;
  dependencies.read(receipt.dependencies);
  std::optional<Words> paths = inputs_of(m_plan, dependencies.paths(), m_directory, m_facts);
  if (!paths) {
    return std::nullopt;
  }
  std::erase_if(*paths, is_ninja_fortran_intermediate); // its text is in the digest
  for (const std::string& program : compilers()) {
    paths->push_back(m_facts.locate(program));
  }
  for (const CompileVariable* known : variables()) {
    if (known->content == CompileVariable::Content::options_file) {
      paths->push_back(variable(known->name));
    }
  }
  return paths;
}

std::optional<Receipt> OutputKeeper::keep() const {
  std::optional<Receipt> receipt = m_receipt ? m_receipt->read() : std::nullopt;
  if (!receipt) {
    return std::nullopt;
  }
  const bool rules_have_changed = receipt->rule_files != m_rules.files ||
                                  m_rules.changed_after(receipt->touched + k_rounding_seconds);
  if (!rules_have_changed || make_rebuilds_everything() ||
      receipt->output_stamp != file_status(m_output).value_or(FileStatus{}).stamp() ||
      receipt->command_digest != command_digest()) {
    return std::nullopt;
  }
  const std::optional<Words> paths = inputs(*receipt);
  const auto has_changed = [&](const std::string& path) {
    return has_input_changed(path, *receipt);
  };
  if (!paths || std::ranges::any_of(*paths, has_changed) || llvm::errorToBool(renew(*receipt))) {
    return std::nullopt;
  }
  return receipt;
}

Status OutputKeeper::renew(Receipt receipt) const {
  if (!m_dependency_file.empty()) {
    TRY_STATUS(
        write_file(m_dependency_file, with_dependencies(receipt.dependencies, m_rules.files)));
  }
  TRY_STATUS(touch_file(m_output));
  const FileStatus output = file_status(m_output).value_or(FileStatus{});
  receipt.output_stamp = output.stamp();
  receipt.touched = output.modified;
  receipt.rule_files = m_rules.files;
  if (m_receipt) {
    m_receipt->write(receipt);
  }
  return success();
}

Status OutputKeeper::remember(Receipt receipt) const {
  // With no file to depend on, no edit to the rules will bring the command back.
  if (!m_receipt || m_rules.files.empty()) {
    return success();
  }
  if (!m_dependency_file.empty()) {
    const auto add_rules = [&](std::string text) {
      return with_dependencies(std::move(text), m_rules.files);
    };
    receipt.dependencies = TRY(edit_dependency_file(m_dependency_file, add_rules));
  }
  const std::optional<FileStatus> output = file_status(m_output);
  if (!output || (!m_dependency_file.empty() && receipt.dependencies.empty())) {
    return success();
  }
  receipt.command_digest = command_digest();
  receipt.output_stamp = output->stamp();
  receipt.rule_files = m_rules.files;
  receipt.finished = receipt.touched = output->modified;
  // A file server's clock may be behind this host's.
  receipt.started = std::min(receipt.started, receipt.finished);
  m_receipt->write(receipt);
  return success();
}

void describe_kept_output(Record& record, const Receipt& receipt) {
  if (Record earlier; parse_record(trim(receipt.record), earlier)) {
    record.runs = std::move(earlier.runs);
    record.chain = std::move(earlier.chain);
    record.notes = std::move(earlier.notes);
    record.language = std::move(earlier.language);
    record.toolchain = std::move(earlier.toolchain);
    record.wall_seconds = earlier.wall_seconds;
    record.cpu_seconds = earlier.cpu_seconds;
    record.peak_memory = earlier.peak_memory;
  }
  record.notes.emplace_back("kept: the rules changed but this command did not, so the compiler did "
                            "not run; the times are those of the earlier compile");
}

} // namespace flagman
