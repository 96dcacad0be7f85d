#include "cli/common.hpp"
#include "inspecting/diagnose/output_lines.hpp"
#include "inspecting/ingest/recorded_build.hpp"
#include "inspecting/ingest/redactor.hpp"
#include "inspecting/report/report.hpp"
#include "planning/policy/document.hpp"
#include "planning/toolchain/device_code.hpp"
#include "planning/toolchain/elf.hpp"
#include "state/spack_stage.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/tar.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

// The records hold the output of the others.
constexpr size_t k_max_failure_files = 50;
constexpr size_t k_max_log_bytes = 4 * k_mebibyte;

// inspecting/ingest/recorded_build.hpp describes the format.
class BundleBuilder {
public:
  // Call it for all records first.
  void learn_from(const Record& record) {
    m_redactor.learn_from(record);
    for (const LoadedFile& file : record.rule_files) {
      if (!m_rule_files.contains(file.path)) {
        m_rule_files[file.path] = read_file_or_empty(file.path, k_max_rule_file_bytes);
        m_redactor.rule_file(m_rule_files[file.path]); // for the secrets in it
      }
    }
    m_hosts.insert(record.host);
    for (const Compiler& compiler : {record.toolchain.compiler, record.toolchain.host}) {
      if (!compiler.version.empty()) {
        m_compilers.insert(formatted("{} {}", name_of(compiler.family), compiler.version));
      }
    }
  }

  void add_record(Record record) {
    record.diagnostics = without_echoed_source(without_colours(record.diagnostics));
    const std::string line = m_redactor.line_of(record);
    m_records += line;
    if (record.failed() && m_failures.size() < k_max_failure_files) {
      parse_record(line, m_failures.emplace_back());
    }
  }

  // A log that is too long keeps its end, where a build fails.
  void add_spack_log(std::string_view log) {
    if (log.size() > k_max_log_bytes) {
      log.remove_prefix(log.size() - k_max_log_bytes);
      take_line(log);
    }
    m_spack_log = m_redactor.text(without_echoed_source(without_colours(log)));
  }

  // The first member lists the others.
  std::vector<TarMember> finish(const Report& report) && {
    add(k_bundled_audit, "the audit, with the cause of each failure",
        m_redactor.json(report_as_json(report)));
    add("machine.txt", "the system, its compilers and the loaded modules",
        m_redactor.text(machine_facts(report)));
    if (!m_spack_log.empty()) {
      add("spack.txt", "Spack's log", std::move(m_spack_log));
    }
    size_t number = 0;
    for (const Record& failed : m_failures) {
      add(formatted("failures/{}.txt", ++number), formatted("the output for {}", failed.output),
          formatted("$ cd {}\n$ {}\n{}", shell_quote(failed.directory), shell_line(failed.as_run()),
                    failed.diagnostics));
    }
    number = 0;
    for (const auto& [path, text] : m_rule_files) {
      add(formatted("rules/{}.toml", ++number), m_redactor.text(path),
          text.empty() ? "# This file is empty, or no longer exists.\n"
                       : m_redactor.rule_file(text));
    }
    add(k_bundled_records,
        formatted("{} and {}", counted(report.compiles, "compile"), counted(report.links, "link")),
        std::move(m_records));
    m_listing +=
        "It holds no source. What may be a password, key or token is masked, and the user's name "
        "and home directory are replaced.\n";
    m_members.insert(m_members.begin(), {formatted("{}CONTENTS.txt", k_bundle_folder), m_listing});
    return std::move(m_members);
  }

private:
  void add(std::string_view name, std::string_view description, std::string content) {
    m_listing += formatted("  {:16} {}\n", name, description);
    m_members.push_back({formatted("{}{}", k_bundle_folder, name), std::move(content)});
  }

  std::string machine_facts(const Report& report) const {
    const std::string release = read_file_or_empty("/etc/os-release");
    const llvm::StringRef system =
        first_line(llvm::StringRef(release).split("PRETTY_NAME=").second);
    const auto all = [](const std::set<std::string>& texts, std::string_view separator) {
      return llvm::join(texts, separator);
    };
    return formatted("flagman: {}\nmachine: {}\nhosts: {}\nsystem: {}\nGPU: {}\nmodules: {}\n"
                     "compilers:\n  {}\n",
                     FLAGMAN_VERSION, report.machine, all(m_hosts, " "), system.trim('"').str(),
                     join(local_gpus(), " "), replace_all(variable("LOADEDMODULES"), ":", " "),
                     all(m_compilers, "\n  "));
  }

  Redactor m_redactor;
  std::map<std::string, std::string> m_rule_files; // their text, by path
  std::set<std::string> m_hosts;
  std::set<std::string> m_compilers;
  std::string m_records;
  std::string m_spack_log;
  std::vector<Record> m_failures;
  std::vector<TarMember> m_members;
  std::string m_listing =
      "This bundle of a build, which flagman why and flagman audit read, holds:\n";
};

Status add_records(const RecordedBuild& build, BundleBuilder& builder) {
  TRY(build.read([&](const Record& record) {
    builder.learn_from(record);
    return success();
  }));
  TRY(build.read([&](const Record& record) {
    builder.add_record(record);
    return success();
  }));
  return success();
}

Result<int> run(const Arguments& arguments) {
  const std::string file = arguments.value("output");
  if (file.empty() || file == "-") {
    return fail("name the bundle's file with -o, as in -o failure.tar.gz");
  }
  const std::string& build = arguments.operands.front();
  if (!is_directory(build) && file_status(build) && !is_elf(build)) {
    return fail("{} is no build directory; a log can be sent as it is", build);
  }
  BundleBuilder builder;
  const std::optional<SpackStage> stage =
      is_directory(build) ? SpackStage::around(absolute_path(TRY(working_directory()), build))
                          : std::nullopt;
  if (!stage || !stage->journal.empty()) {
    TRY_STATUS(add_records(TRY(RecordedBuild::find(stage ? stage->journal : build)), builder));
  }
  Report report;
  TRY_STATUS(audit_input(build, policy_request(arguments), {}, report));
  report.findings.put_in_order();
  if (stage) {
    const MappedFile log = TRY(MappedFile::open(stage->log));
    builder.add_spack_log(log.bytes()); // the audit has seen its secrets
  }
  const std::vector<TarMember> members = std::move(builder).finish(report);
  TRY_STATUS(replace_file(file, TRY(pack_tar(members))));
  print(members.front().content);
  print_line("It is written to {}, which tar -xzf unpacks.", file);
  return 0;
}

} // namespace

Subcommand bundle_subcommand() {
  return {
      .operands = "BUILD -o FILE",
      .summary = "Pack a build's records, rules and failures for a help desk",
      .example = "flagman bundle build -o failure.tar.gz",
      .options = {{"output", "FILE", "the archive to write", 'o'}, k_machine_option, k_use_option},
      .min_operands = 1,
      .max_operands = 1,
      .run = run};
}

} // namespace flagman
