#include "launch/decision.hpp"

#include "command/split.hpp"
#include "launch/redirect.hpp"
#include "launch/retarget.hpp"

#include <algorithm>

namespace flagman {
namespace {

struct Match {
  std::vector<const Rule*> rules;
  Target target;
  Toolchain toolchain;
  Language language = Language::none;
};

class Decider {
public:
  Decider(const Request& request, const Policy& policy, Facts& facts)
      : m_request(request), m_policy(policy), m_facts(facts),
        m_asked(Command::parse(request.words, facts.dialect_of(request.words.front()))),
        m_asked_shape(shape_of(m_asked)), m_routing(route(request, m_asked, m_asked_shape, facts)),
        m_shape(m_routing.command.dialect == m_asked.dialect && m_routing.reason.empty()
                    ? m_asked_shape
                    : shape_of(m_routing.command)) {}

  Result<Decision> decide(std::string_view scratch) && {
    Decision decision;
    if (!m_routing.reason.empty()) {
      decision.notes.push_back(m_routing.reason);
    }
    std::vector<Match> matches;
    for (size_t i = 0; i < std::max<size_t>(m_shape.sources.size(), 1); ++i) {
      matches.push_back(TRY(match(m_routing.command, m_shape, source_at(m_shape, i))));
    }
    const auto differs = [&](const Match& other) { return other.rules != matches.front().rules; };
    const bool rules_differ = std::ranges::any_of(matches, differs);
    const bool has_several_jobs = m_shape.sources.size() + (m_shape.links() ? 1 : 0) > 1;
    if (rules_differ || (has_several_jobs && matches.front().toolchain.rewrite)) {
      TRY_STATUS(split(decision, scratch, rules_differ));
    } else {
      decision.parts.push_back(TRY(apply(std::move(m_routing.command), m_shape, matches.front())));
    }
    decision.asked = std::move(m_asked);
    decision.shape = std::move(m_asked_shape);
    return decision;
  }

  Result<std::string> why_not(const Rule& rule) const {
    const Source* source = source_at(m_shape, 0);
    const Match result = TRY(match(m_routing.command, m_shape, source));
    const Subject subject = rule.chooses_toolchain()
                                ? as_asked(m_routing.command, m_shape, source)
                                : as_settled(m_routing.command, m_shape, source, result);
    if (has(result.rules, &rule)) {
      return "";
    }
    if (!takes_rules()) {
      return "a query, or a command that ends in an option without its value, gets no rules";
    }
    const std::string reason = rule.guard.why_not(subject);
    return reason.empty() ? "`language` applies only to C, C++, CUDA and HIP sources" : reason;
  }

private:
  static const Source* source_at(const Shape& shape, size_t index) {
    return index < shape.sources.size() ? &shape.sources[index] : nullptr;
  }

  bool takes_rules() const { return m_shape.stage != Stage::query && !m_asked.incomplete; }

  Subject subject_for(const Command& command, const Shape& shape, const Source* source) const {
    Subject subject(command, shape, source, m_request.directory, m_policy.machine, m_facts);
    if (m_shape.links() && !shape.links()) {
      subject.output =
          Subject(m_asked, m_asked_shape, nullptr, m_request.directory, m_policy.machine, m_facts)
              .output;
    }
    return subject;
  }

  // What the first pass sees: the command before Kokkos's redirect.
  Subject as_asked(const Command& command, const Shape& shape, const Source* source) const {
    Subject subject = subject_for(command, shape, source);
    subject.toolchain = toolchain_as_asked(m_asked, m_facts);
    const auto* original =
        source == nullptr
            ? nullptr
            : source_at(m_asked_shape,
                        static_cast<size_t>(
                            std::ranges::find(m_asked_shape.sources, source->path, &Source::path) -
                            m_asked_shape.sources.begin()));
    subject.language = original != nullptr ? original->language : subject.language;
    return subject;
  }

  Subject as_settled(const Command& command, const Shape& shape, const Source* source,
                     const Match& match) const {
    Subject subject = subject_for(command, shape, source);
    subject.toolchain = match.toolchain;
    subject.language = match.language;
    return subject;
  }

  bool can_retarget(const Rule& rule, const Subject& subject) const {
    const bool is_c_family =
        subject.language != Language::fortran && subject.language != Language::assembler;
    return !m_request.from_nvcc &&
           (rule.language == Language::none || (is_c_family && !subject.source.empty()));
  }

  Result<Match> match(const Command& command, const Shape& shape, const Source* source) const {
    Match result = {.toolchain = m_routing.toolchain};
    Subject subject = subject_for(command, shape, source);
    result.language = subject.language;
    if (!takes_rules()) {
      return result;
    }
    // A rule that matches in the first pass keeps its other actions, whatever it makes of the
    // source.
    std::vector<const Rule*> first_pass;
    if (std::ranges::any_of(m_policy.rules, &Rule::chooses_toolchain)) {
      const Subject before = as_asked(command, shape, source);
      for (const Rule& rule : m_policy.rules) {
        if (rule.chooses_toolchain() && can_retarget(rule, before) && rule.guard.admits(before)) {
          first_pass.push_back(&rule);
          result.target.language =
              rule.language != Language::none ? rule.language : result.target.language;
          result.target.compiler = rule.compiler.empty() ? result.target.compiler
                                                         : TRY(expand(rule, rule.compiler, before));
        }
      }
    }
    if (!first_pass.empty()) {
      result.toolchain = toolchain_for(result.target, command, m_routing.toolchain, m_facts);
      const bool becomes_cuda =
          result.toolchain.rewrite && !m_routing.toolchain.rewrite && source != nullptr;
      const Language forced = becomes_cuda ? Language::cuda : result.target.language;
      result.language = forced != Language::none ? forced : result.language;
    }
    subject.toolchain = result.toolchain;
    subject.language = result.language;
    for (const Rule& rule : m_policy.rules) {
      if (rule.chooses_toolchain() ? has(first_pass, &rule) : rule.guard.admits(subject)) {
        result.rules.push_back(&rule);
      }
    }
    return result;
  }

  // The edits of a rule that are not to options.
  static Status note_other_actions(const Rule& rule, const Subject& subject, AppliedRule& applied,
                                   Part& part) {
    if (rule.language != Language::none) {
      applied.edits.push_back({"language", {}, {std::string(name_of(rule.language))}});
    }
    if (!rule.compiler.empty()) {
      applied.edits.push_back({"compiler", {}, {TRY(expand(rule, rule.compiler, subject))}});
    }
    for (const auto& [name, text] : rule.environment) {
      const std::string value = TRY(expand(rule, text, subject));
      part.environment[name] = value;
      applied.edits.push_back({"env", {}, {formatted("{}={}", name, value)}});
    }
    for (const auto& [action, text] :
         {std::pair("warn", &rule.warn), std::pair("deny", &rule.deny)}) {
      if (!text->empty()) {
        applied.edits.push_back({action, {}, {TRY(expand(rule, *text, subject))}});
      }
    }
    return success();
  }

  Result<Part> apply(Command command, const Shape& shape, const Match& match) const {
    Part part = {.toolchain = match.toolchain, .language = match.language, .matched = match.rules};
    std::vector<OptionActions> actions;
    for (const Rule* rule : match.rules) {
      const Subject subject = as_settled(command, shape, source_at(shape, 0), match);
      actions.push_back(TRY(expand(*rule, subject)));
      part.rules.push_back({rule->id, rule->why, rule->origin, {}});
      TRY_STATUS(note_other_actions(*rule, subject, part.rules.back(), part));
    }
    if (std::ranges::any_of(match.rules, &Rule::chooses_toolchain)) {
      part.edited = retarget(command, match.target, m_routing.toolchain, match.toolchain, m_facts);
    }
    const std::vector<std::vector<Edit>> edits = edit_command(command, actions);
    for (size_t i = 0; i < edits.size(); ++i) {
      append(part.rules[i].edits, edits[i]);
      part.edited = part.edited || !edits[i].empty();
    }
    part.shape = part.edited ? shape_of(command) : shape;
    part.command = std::move(command);
    return part;
  }

  Status split(Decision& decision, std::string_view scratch, bool rules_differ) const {
    if (!m_shape.links() && !m_routing.command.value_of(Meaning::output).empty()) {
      return fail("-o {} cannot be the output of {} sources",
                  m_routing.command.value_of(Meaning::output), m_shape.sources.size());
    }
    if (rules_differ) {
      decision.notes.emplace_back(
          "split into a command for each source, because their rules differ");
    }
    for (Command& command : split_command(m_routing.command, m_shape, scratch)) {
      const Shape shape = shape_of(command);
      const Match matched = TRY(match(command, shape, source_at(shape, 0)));
      decision.parts.push_back(TRY(apply(std::move(command), shape, matched)));
    }
    return success();
  }

  const Request& m_request;
  const Policy& m_policy;
  Facts& m_facts;
  Command m_asked;
  Shape m_asked_shape;
  Routing m_routing;
  Shape m_shape; // of the routed command
};

} // namespace

Result<Decision> decide(const Request& request, const Policy& policy, Facts& facts,
                        std::string_view scratch) {
  return Decider(request, policy, facts).decide(scratch);
}

Subject subject_of(const Part& part, const Request& request, const Policy& policy, Facts& facts) {
  const Source* source = part.shape.sources.empty() ? nullptr : &part.shape.sources.front();
  Subject subject(part.command, part.shape, source, request.directory, policy.machine, facts);
  subject.toolchain = part.toolchain;
  subject.language = part.language;
  return subject;
}

Result<std::string> why_not(const Rule& rule, const Request& request, const Policy& policy,
                            Facts& facts) {
  return Decider(request, policy, facts).why_not(rule);
}

} // namespace flagman
