#include "inspecting/diagnose/failed_steps.hpp"

#include "inspecting/diagnose/output_lines.hpp"
#include "inspecting/ingest/log_lines.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

using Weight = FailedStep::Weight;

// In a parallel build, other jobs start between an error and the sign of it.
constexpr size_t k_steps_to_sign = 12;
// The same for a log that was cut off before any sign.
constexpr size_t k_steps_to_end = 2;
// CMake quotes a whole test build below its error, with that build's own steps and signs.
constexpr size_t k_lines_below_verdict = 80;

bool is_object(std::string_view target) {
  return listed(".o .lo .obj .os .mod", extension(target));
}

// What a source and its object have in common: "flux" for CMakeFiles/a.dir/flux.cpp.o.
std::string stem_of(std::string_view path) {
  const std::string_view name = file_name(path);
  return std::string(name.substr(0, name.find('.')));
}

// Automake puts the product's name in front: libsolver_la-flux.lo.
bool is_made_from(std::string_view target, std::string_view stem) {
  const std::string own = stem_of(target);
  return own == stem || own.ends_with(formatted("-{}", stem));
}

// The source in whose compile an error arose, if its message or the lines above it say so.
std::string source_of(const Sighting& error) {
  std::string file = error_line_of(error).file;
  for (const auto& above : llvm::reverse(error.before)) {
    if (file.empty() || is_compiled_source(file)) {
      break;
    }
    const llvm::StringRef text = trim(without_tags(above->text));
    const std::string_view place = text.split("from ").second.rtrim(",:");
    if (const std::optional<SourceLine> includer = place_in_message(place)) {
      file = includer->file;
    } else if (!text.contains(": In ")) {
      break;
    }
  }
  return is_compiled_source(file) ? file : "";
}

bool is_linkers(const Sighting& error) {
  return std::ranges::any_of(error.entries, [](const CatalogueEntry* entry) {
    return is_failure_of_link(entry->kind->id);
  });
}

// The sightings of one step, up to its sign.
struct Block {
  Sightings lines;
  const Sighting* sign = nullptr;
  bool is_claimed = false;

  size_t step() const { return lines.front()->step; }
  bool has_error() const { return std::ranges::any_of(lines, &Sighting::is_error); }
  bool has_only(std::initializer_list<LineRole> roles) const {
    return std::ranges::all_of(lines, [&](const Sighting* line) { return has(roles, line->role); });
  }

  bool goes_on_with(const Sighting& next) const {
    if (sign == nullptr) {
      return next.step == step();
    }
    if (!sign->sign->owner->is_heading || (next.sign != nullptr && next.sign->owner->is_heading)) {
      return false;
    }
    if (sign->role == LineRole::follower) {
      return next.step == step() && next.sign == nullptr;
    }
    return next.position <= sign->position + k_lines_below_verdict;
  }
};

// In `cc -qopenmp a.c || cc -fopenmp a.c` the error is the first command's, unless make says more.
bool has_fallback(const Block& block) {
  const RecentSteps& steps = *block.lines.front()->recent_steps;
  if (steps.size() < 2) {
    return false;
  }
  const LogStep& first = *steps[steps.size() - 2];
  return first.command && first.position == steps.back()->position && !first.subject.empty() &&
         first.subject == steps.back()->subject &&
         std::ranges::count_if(block.lines, &Sighting::is_error) == 1;
}

// The first error of a compile.
struct CompileError {
  std::string stem;
  size_t block = 0;
  size_t line = 0;
};

// The command is named only where the log leaves little doubt: it makes the target, it has a word
// that the error quotes, or it is the step in which an error in a header was printed.
const Record* command_of(const FailedStep& step) {
  const auto error = std::ranges::find_if(step.lines, &Sighting::is_error);
  const Sighting& first = error == step.lines.end() ? *step.lines.back() : **error;
  const std::string_view target = step.sign == nullptr ? "" : file_name(step.sign->target);
  const Words quoted = split(first.plain + " " + source_of(first), " /:(),[]'\"");
  const auto is_quoted = [&](const std::string& word) { return has(quoted, file_name(word)); };
  const RecentSteps& steps = *first.recent_steps;
  const auto newest_that = [&](auto fits) -> const Record* {
    for (const auto& recent : llvm::reverse(steps)) {
      if (const std::optional<Record>& command = recent->command; command && fits(*command)) {
        return &*command;
      }
    }
    return nullptr;
  };
  if (const Record* maker = newest_that([&](const Record& command) {
        return !target.empty() && file_name(command.output) == target;
      })) {
    return maker;
  }
  if (error == step.lines.end() || steps.empty()) {
    return nullptr;
  }
  const ErrorLine line = error_line_of(first);
  if (is_linkers(first)) {
    return newest_that([](const Record& command) { return !has(command.asked, "-c"); });
  }
  if (const Record* named = newest_that([&](const Record& command) {
        return std::ranges::any_of(command.sources, is_quoted) ||
               (line.file.empty() && std::ranges::any_of(command.asked, [&](const auto& word) {
                  return word.starts_with('-') && is_quoted(word);
                }));
      })) {
    return named;
  }
  const std::optional<Record>& last = steps.back()->command;
  const bool is_own_step = first.step > 0 && last && source_of(first).empty() && !is_object(target);
  return is_own_step && !line.file.empty() ? &*last : nullptr;
}

class Attribution {
public:
  Attribution(const Scanner& scanner, size_t since) : m_last_step(scanner.steps()) {
    for (const Sighting& sighting : scanner.sightings()) {
      if (sighting.step >= since) {
        add(sighting);
      }
    }
  }

  std::vector<FailedStep> run() && {
    // Names are surer than nearness, so they claim first.
    std::vector<size_t> unnamed;
    for (size_t index = 0; index < m_blocks.size(); ++index) {
      const Block& block = m_blocks[index];
      const bool is_last = m_last_step - block.step() <= k_steps_to_end &&
                           block.step() >= m_last_signed_step && !has_fallback(block);
      if (block.sign != nullptr ? !claim_by_name(index) : is_last) {
        unnamed.push_back(index);
      }
    }
    for (const size_t index : unnamed) {
      claim_nearest(index);
    }
    add_unsigned_compiles();
    std::ranges::sort(m_steps, {}, [](const FailedStep& step) {
      return std::pair(step.lines.front()->position, step.lines.back()->position);
    });
    return std::move(m_steps);
  }

private:
  void add(const Sighting& sighting) {
    if (m_blocks.empty() || !m_blocks.back().goes_on_with(sighting)) {
      m_blocks.emplace_back();
    }
    Block& block = m_blocks.back();
    if (const std::string source = sighting.is_error() ? source_of(sighting) : "";
        !source.empty()) {
      const CompileError error = {stem_of(source), m_blocks.size() - 1, block.lines.size()};
      if (m_seen.emplace(error.block, error.stem).second) {
        m_errors.push_back(error);
      }
    }
    block.lines.push_back(&sighting);
    if (block.sign == nullptr && sighting.sign != nullptr) {
      block.sign = &sighting;
      m_last_signed_step = sighting.role == LineRole::ignored ? m_last_signed_step : sighting.step;
    }
  }

  void add_step(const Sighting* sign, Sightings lines, Weight unless_ignored = Weight::fatal) {
    FailedStep step = {.weight = unless_ignored, .sign = sign, .lines = std::move(lines)};
    if (sign != nullptr && !has(step.lines, sign)) {
      step.lines.push_back(sign);
    }
    if (sign != nullptr && sign->role == LineRole::ignored) {
      const bool has_error = std::ranges::any_of(step.lines, &Sighting::is_error);
      step.weight = is_object(sign->target) && has_error ? Weight::compile : Weight::ignored;
    }
    m_steps.push_back(std::move(step));
  }

  // With the errors in headers just above it, whose includers may be out of sight.
  Sightings claim(const CompileError& error) {
    Block& block = m_blocks[error.block];
    size_t first = error.line;
    for (size_t above = first; above > 0 && !block.is_claimed; --above) {
      const Sighting& line = *block.lines[above - 1];
      if (line.is_error() && (error_line_of(line).file.empty() || !source_of(line).empty())) {
        break;
      }
      first = above - 1;
    }
    block.is_claimed = true;
    return {block.lines.begin() + static_cast<ptrdiff_t>(first), block.lines.end()};
  }

  bool claim_by_name(size_t index) {
    const Sighting& sign = *m_blocks[index].sign;
    if (!is_object(sign.target) || sign.sign->owner->is_heading) {
      return false;
    }
    const auto is_named = [&](const CompileError& error) {
      return error.block <= index && is_made_from(sign.target, error.stem);
    };
    const auto last = std::find_if(m_errors.rbegin(), m_errors.rend(), is_named);
    if (last == m_errors.rend()) {
      return false;
    }
    // Other jobs' steps may fall between the errors of one compile.
    const size_t last_step = m_blocks[last->block].step();
    const auto is_its_own = [&](const CompileError& error) {
      return is_named(error) && m_blocks[error.block].step() + k_steps_to_sign >= last_step;
    };
    Sightings lines;
    for (const CompileError& error : m_errors) {
      if (is_its_own(error)) {
        append(lines, claim(error));
      }
    }
    std::erase_if(m_errors, is_its_own);
    add_step(&sign, std::move(lines));
    return true;
  }

  void claim_nearest(size_t index) {
    Block& own = m_blocks[index];
    if (own.sign == nullptr && (own.is_claimed || own.has_only({LineRole::hint}))) {
      return;
    }
    Sightings lines = own.lines;
    if (std::exchange(own.is_claimed, true)) {
      lines = {own.sign};
    }
    const bool is_compile = own.sign != nullptr && is_object(own.sign->target);
    // A script of CMake's that runs a compiler reports its failure as an error of its own.
    const bool says_nothing = own.has_only({LineRole::follower, LineRole::ignored}) ||
                              (own.sign != nullptr && own.sign->role == LineRole::verdict &&
                               own.sign->sign->owner->is_heading && !own.has_error());
    for (size_t before = index; says_nothing && before > 0; --before) {
      Block& block = m_blocks[before - 1];
      if (block.sign != nullptr || own.step() - block.step() > k_steps_to_sign) {
        break;
      }
      // A compile that no error names can own neither another source's error nor a linker's.
      const auto may_belong = [&](const Sighting* line) {
        return line->is_error() &&
               (!is_compile || (source_of(*line).empty() && !is_linkers(*line)));
      };
      if (!block.is_claimed && std::ranges::any_of(block.lines, may_belong)) {
        block.is_claimed = true;
        lines.insert(lines.begin(), block.lines.begin(), block.lines.end());
        break;
      }
    }
    add_step(own.sign, std::move(lines));
  }

  // A script goes on after a compile has failed. A probe's source is the subject of no step.
  void add_unsigned_compiles() {
    for (const CompileError& error : m_errors) {
      const Block& block = m_blocks[error.block];
      const auto compiles_it = [&](const auto& step) {
        return is_made_from(step->subject, error.stem) && is_object(step->subject);
      };
      if (!block.is_claimed && !error.stem.starts_with("conftest") &&
          std::ranges::any_of(*block.lines[error.line]->recent_steps, compiles_it)) {
        add_step(nullptr, claim(error), Weight::compile);
      }
    }
  }

  size_t m_last_step;
  size_t m_last_signed_step = 0;
  std::vector<Block> m_blocks;
  std::vector<CompileError> m_errors; // that no sign has named yet
  std::set<std::pair<size_t, std::string>> m_seen;
  std::vector<FailedStep> m_steps;
};

} // namespace

std::vector<FailedStep> failed_steps_in(const Scanner& scanner, size_t since) {
  std::vector<FailedStep> steps = Attribution(scanner, since).run();
  for (FailedStep& step : steps) {
    step.command = command_of(step);
  }
  return steps;
}

std::string doing_of(const FailedStep& step) {
  if (step.sign != nullptr) {
    const CatalogueEntry& entry = *step.sign->sign;
    const Variables captures = entry.regex->captures_in(step.sign->plain).value_or(Variables{});
    if (std::string doing = filled_in(entry.owner->doing, captures).value_or(""); !doing.empty()) {
      return doing;
    }
  }
  if (step.command != nullptr && !step.command->output.empty()) {
    return "making " + step.command->output;
  }
  const std::string source = source_of(*step.lines.front());
  return source.empty() ? "" : "compiling " + source;
}

} // namespace flagman
