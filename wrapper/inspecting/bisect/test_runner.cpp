#include "inspecting/bisect/test_runner.hpp"

#include "planning/toolchain/elf_image.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>

namespace flagman {
namespace {

constexpr int k_cannot_tell_status = 125; // as for `git bisect run`

// Parts of the names of sections that describe the code or the compile, and do nothing.
constexpr auto k_descriptive_sections = std::to_array<std::string_view>(
    {".debug", ".zdebug", ".comment", ".note", ".GCC.command.line", ".gnu.build.attributes",
     ".llvm_addrsig", ".symtab", ".strtab", ".shstrtab"});

Result<std::string> digest_of_sections(const MappedFile& file) {
  const ElfImage image = TRY(image_of(file));
  // Calls of two different functions can be the same bytes.
  Words parts =
      TRY(symbol_names(image, [](const ElfSymbol& symbol) { return symbol.isUndefined(); }));
  for (const auto& section : TRY(image.sections())) {
    const std::string_view name = TRY(image.getSectionName(section));
    const auto is_in_name = [&](std::string_view part) { return contains(name, part); };
    if (std::ranges::any_of(k_descriptive_sections, is_in_name)) {
      continue;
    }
    if (section.sh_type == llvm::ELF::SHT_NOBITS) {
      parts.push_back(std::to_string(section.sh_size));
    } else {
      parts.push_back(digest(llvm::toStringRef(TRY(image.getSectionContents(section)))));
    }
  }
  return digest(join(parts, " "));
}

Verdict verdict_of(const Outcome& outcome) {
  if (outcome.exit_status == k_cannot_tell_status) {
    return Verdict::cannot_tell;
  }
  return outcome.exit_status == 0 ? Verdict::pass : Verdict::fail;
}

std::string outcome_text(const Outcome& outcome) {
  const Verdict verdict = verdict_of(outcome);
  if (verdict == Verdict::pass) {
    return styled(Stream::error, Style::green, "passes");
  }
  if (verdict == Verdict::cannot_tell) {
    return styled(Stream::error, Style::yellow, "cannot tell");
  }
  return styled(Stream::error, Style::red, outcome.timed_out ? "times out" : "fails");
}

} // namespace

Result<std::string> code_digest(const std::string& path) {
  const MappedFile file = TRY(MappedFile::open(path));
  if (std::optional<std::string> found = optional_of(digest_of_sections(file))) {
    return *found;
  }
  return digest(file.bytes()); // bitcode, or a precompiled header
}

Status TestRunner::start(std::string_view subject) {
  Words facts = {std::string(subject),
                 TRY(working_directory()),
                 m_request.test,
                 m_request.make,
                 formatted("{} {}", m_request.time_limit, m_request.repeat),
                 m_bench.tool().policy.digest()};
  for (const auto& [key, record] : m_bench.graph().records()) {
    if (record.step != Step::compile) {
      continue;
    }
    append(facts, record.asked);
    // An edit to a header shows in the code, which unlike a date survives an ordinary rebuild.
    for (const std::string& output : outputs_of(record)) {
      m_codes[output] = optional_of(code_digest(output)).value_or("");
      facts.push_back(listed(".gch .pch", extension(output)) ? "" : m_codes[output]);
    }
  }

  const std::string heading = digest(shell_line(facts)) + "\n";
  std::string text = read_file_or_empty(m_bench.logbook_path());
  text.erase(text.rfind('\n') + 1);
  if (!text.starts_with(heading)) {
    text = heading;
  }
  TRY_STATUS(replace_file(m_bench.logbook_path(), text));
  for (const std::string& line : split(text, "\n")) {
    if (const Words words = split(line, " "); words.size() > 1) {
      m_logbook[words.front()] = {words.begin() + 1, words.end()};
    }
  }
  if (m_logbook.empty()) {
    m_bench.empty_store();
  } else {
    print_to_error("Resuming the search that was interrupted.\n");
  }
  return success();
}

Result<Words> TestRunner::remembered(const std::string& key,
                                     llvm::function_ref<Result<Words>()> find_out) {
  if (!m_logbook.contains(key)) {
    m_logbook.emplace(key, TRY(find_out()));
    const File file = TRY(File::open(m_bench.logbook_path(), File::Mode::append));
    TRY_STATUS(file.write(formatted("{} {}\n", key, join(m_logbook[key], " "))));
    TRY_STATUS(file.sync());
  }
  return m_logbook[key];
}

Result<Verdict> TestRunner::run(const Experiment& experiment, std::string_view title,
                                size_t runs_to_come) {
  const std::string name = formatted("run-{:02}", ++m_runs);
  std::string end_of_line; // a verdict is shown only once the logbook has it
  const auto run_test = [&]() -> Result<Words> {
    TRY_STATUS(m_bench.install(experiment));
    // The line is begun first, since the test may wait in a queue for hours.
    print_to_error(formatted("run {:2} of about {}  {}: ", m_runs, m_runs + runs_to_come, title));
    end_of_line = "\n";
    const std::string log = formatted("{}/{}.log", m_bench.log_directory(), name);
    TRY_STATUS(write_file(log, formatted("# {}\n", title)));
    const Outcome outcome = TRY(m_bench.run_in_shell(m_request.test, log, m_request.time_limit));
    end_of_line.insert(0, outcome_text(outcome));
    return Words{std::string(name_of(verdict_of(outcome))), std::to_string(outcome.exit_status)};
  };
  Result<Words> logged = remembered(formatted("{}-{}", name, digest(title)), run_test);
  print_to_error(end_of_line);
  const Words answer = TRY(std::move(logged));
  llvm::to_integer(answer.back(), m_last_exit_status, 10);
  return named<Verdict>(answer.front());
}

} // namespace flagman
