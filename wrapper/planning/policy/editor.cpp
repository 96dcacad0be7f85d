#include "planning/policy/editor.hpp"

#include "planning/command/dialects.hpp"
#include "planning/policy/additions.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

class Editor {
public:
  explicit Editor(Command& command)
      : m_command(command), m_list(command.arguments), m_summary(summarize(command)),
        // A rule may name nvcc's options and the host compiler's side by side.
        m_dialect(drives_nvcc(command.dialect) ? Dialect::wrapper : command.dialect) {}

  // Learns what a rule is going to add. Call it for all rules before any is applied.
  Status expect(const OptionActions& actions) {
    const Arguments added = TRY(read_options(actions.add));
    append(m_to_come, added);
    std::ranges::copy_if(TRY(read_options(actions.defaults)), std::back_inserter(m_to_come),
                         is_positional);
    Arguments& sequence = m_sequences.emplace_back();
    std::ranges::copy_if(added, std::back_inserter(sequence), is_positional);
    return success();
  }

  // `front` gathers the defaults that are to stand before the command's own options, which then
  // override them in all the ways that flagman does not know of.
  Result<std::vector<Edit>> add_defaults(const OptionActions& actions, Command& front) {
    const Arguments defaults = TRY(read_options(actions.defaults));
    const bool has_library = std::ranges::any_of(defaults, is_library);
    // Words for another tool mean something only together, so none of them is left out alone.
    const auto is_handed_on = [](const Argument& word) {
      return is_positional(word) || is_carried(word);
    };
    const bool has_them_all = std::ranges::all_of(defaults, [&](const Argument& word) {
      return !is_handed_on(word) || has_like(word, same_meaning);
    });
    Arguments first;
    Arguments last;
    for (const Argument& argument : defaults) {
      if (has_like(argument, are_linkers_rivals)) {
        continue;
      }
      // A library serves what stands before it, and keeps a word such as --whole-archive beside it.
      // Of two directories with one header, the earlier wins.
      if ((has_library && is_positional(argument) && !argument.value.starts_with('@')) ||
          argument.meaning() == Meaning::include_directory) {
        last.push_back(argument);
        continue;
      }
      const bool is_settled = has_like(argument, same_meaning) || has_like(argument, are_rivals);
      if (is_handed_on(argument) ? !has_them_all : !is_settled) {
        first.push_back(argument);
      }
    }
    std::vector<Edit> edits = add_arguments(front, Action::defaults, first, m_to_come);
    append(edits, add_arguments(m_command, Action::defaults, last, m_to_come));
    return edits;
  }

  Result<std::vector<Edit>> apply(const OptionActions& actions, const HiddenOptions& hidden) {
    m_promise = {.removed = patterns_of(actions.remove, m_dialect), .excused = m_to_come};
    for (const Pattern& pattern : m_promise.removed) {
      TRY_STATUS(replace(Action::remove, pattern, {}));
    }
    for (const auto& [text, words] : actions.replace) {
      TRY_STATUS(replace(Action::replace, Pattern(text), words));
      if (!has(words, k_matched_option)) {
        m_promise.removed.emplace_back(text);
      }
    }
    for (const std::string& text : actions.keep_last) {
      keep_last(Pattern(text));
    }
    add(Action::undefine, TRY(read_macros("-U", actions.undefine)));
    add(Action::define, TRY(read_macros("-D", actions.define)));
    add(Action::add, TRY(read_options(actions.add)));
    m_sequences.erase(m_sequences.begin());
    TRY_STATUS(check_effect(m_command, m_promise, hidden));
    return std::exchange(m_edits, {});
  }

private:
  // The arguments that `words` stand for, as far as they apply to this command.
  Result<Arguments> read(const Words& words) {
    Arguments arguments = m_command.read(words, m_dialect);
    if (m_command.incomplete) {
      return fail("{} takes a value with {}, and has none", words.back(), m_command.program);
    }
    // Clang warns about an option that has no use, which -Werror makes fatal.
    std::erase_if(arguments, [&](const Argument& argument) {
      return (argument.option->route == Route::link || is_library(argument)) && !m_summary.links();
    });
    const std::string_view carrier = traits_of(m_dialect).macro_carrier;
    for (Argument& argument : arguments) {
      if (argument.is_macro() && !carrier.empty()) {
        if (contains(argument.value, ",")) {
          return fail("{} would take {} apart at its comma", carrier, argument.word);
        }
        argument.carrier = carrier;
      }
    }
    append(m_promise.excused, arguments);
    return arguments;
  }

  Result<Arguments> read_options(const Words& texts) { return read(rule_words(texts, m_dialect)); }

  Result<Arguments> read_macros(std::string_view option, Words names) {
    for (std::string& name : names) {
      name.insert(0, option);
    }
    return read(m_summary.sources.empty() ? Words{} : names);
  }

  Arguments::iterator at(size_t index) { return m_list.begin() + static_cast<ptrdiff_t>(index); }

  using Likeness = bool (*)(const Argument&, const Argument&);

  bool has_like(const Argument& argument, Likeness are_alike) const {
    return std::ranges::any_of(m_list,
                               [&](const Argument& own) { return are_alike(own, argument); });
  }

  bool stands_around(size_t index, const Arguments& wanted) {
    for (size_t offset = 0; offset < wanted.size() && offset <= index; ++offset) {
      if (stands_at(m_list, index - offset, wanted)) {
        return true;
      }
    }
    return false;
  }

  // What is to stand in the place of `matched`.
  Result<Arguments> replacement(std::span<const Argument> matched, const Words& texts) {
    Words words;
    for (const std::string& text : texts) {
      append(words, text == k_matched_option ? words_of(matched) : Words{text});
    }
    Arguments fresh = TRY(read_options(words));
    // nvcc would move a plain library out from among the linker's words.
    if (m_command.dialect == Dialect::nvcc && matched.front().goes_to_linker()) {
      for (Argument& argument : fresh) {
        argument.carrier = is_positional(argument) ? matched.front().carrier : argument.carrier;
      }
    }
    return fresh;
  }

  // Builds a new list, since a link can have thousands of matches.
  Status replace(Action action, const Pattern& pattern, const Words& texts) {
    // Reading a pipe, as in @<(...), would take its words away from the compiler.
    const auto pipe = std::ranges::find_if(m_list, [](const Argument& argument) {
      return argument.word.starts_with("@/dev/") || argument.word.starts_with("@/proc/");
    });
    if (pipe != m_list.end()) {
      return fail("the options in {} cannot be seen; put them in a file", pipe->word);
    }
    const Arguments& wanted = pattern.wanted(m_command);
    if (wanted.size() == 1) {
      TRY_STATUS(spell_out_shorthand(action, wanted.front()));
      TRY_STATUS(spell_out_gpu_lists(action, wanted.front()));
    }
    Arguments result;
    Edit edit = {.action = action};
    for (size_t i = 0; i < m_list.size();) {
      if (!pattern.matches_at(m_command, i)) {
        result.push_back(m_list[i++]);
        continue;
      }
      const std::span<const Argument> matched(at(i), wanted.size());
      if (matched.back().is_guess() && !wanted.back().is_guess()) {
        return fail(
            R"(flagman does not know whether {1} is the value of {0}; if it is, write "{0} {1}" or "{0} *")",
            matched.back().word, matched.back().next_word.value_or(""));
      }
      const Arguments fresh = TRY(replacement(matched, texts));
      // Breaking up libraries that are about to be added would have the others added a second time.
      const auto is_whole = [&](const Arguments& sequence) {
        return sequence.size() > 1 && stands_around(i, sequence);
      };
      if (stands_around(i, fresh) || std::ranges::any_of(m_sequences, is_whole)) {
        append(result, matched);
      } else {
        append(edit.removed, words_of(matched));
        append(edit.added, words_of(fresh));
        append(result, fresh);
      }
      i += matched.size();
    }
    m_list = std::move(result);
    note(std::move(edit));
    if (wanted.size() == 1 && !has(texts, k_matched_option)) {
      return undo_implied(action, wanted.front(), texts);
    }
    return success();
  }

  // Turns -Ofast into -O3 -ffast-math if `wanted` is one of those, so that it can be edited.
  Status spell_out_shorthand(Action action, const Argument& wanted) {
    for (size_t i = 0; i < m_list.size() && find_implying(m_command, wanted) != nullptr; ++i) {
      const Arguments parts = TRY(read(longhand_of(m_list[i], m_command.dialect)));
      if (std::ranges::any_of(parts,
                              [&](const Argument& part) { return same_meaning(part, wanted); })) {
        note({action, words_of({at(i), 1}), words_of(parts)});
        m_list.insert(m_list.erase(at(i)), parts.begin(), parts.end());
      }
    }
    return success();
  }

  // Turns --offload-arch=A,B into an option for each GPU if `wanted` means only some of them.
  Status spell_out_gpu_lists(Action action, const Argument& wanted) {
    for (size_t i = 0; i < m_list.size() && wanted.is("--offload-arch="); ++i) {
      const auto is_meant = [&](const std::string& gpu) { return glob_matches(wanted.value, gpu); };
      Words gpus = m_list[i].option == wanted.option ? split(m_list[i].value, ",") : Words{};
      if (std::ranges::any_of(gpus, is_meant) && !std::ranges::all_of(gpus, is_meant)) {
        for (std::string& gpu : gpus) {
          gpu.insert(0, wanted.option->name());
        }
        const Arguments parts = TRY(read(gpus));
        note({action, words_of({at(i), 1}), gpus});
        m_list.insert(m_list.erase(at(i)), parts.begin(), parts.end());
      }
    }
    return success();
  }

  // An option that only follows from another is taken back by its negation.
  Status undo_implied(Action action, const Argument& wanted, const Words& instead) {
    const Argument* implying = find_implying(m_command, wanted);
    if (implying == nullptr) {
      return success();
    }
    Words words = {negation_of(wanted)};
    if (words.front().empty()) {
      return fail("{0} implies {1}, which has no negation; remove {0} instead",
                  shell_line(words_of({implying, 1})), shell_line(words_of({&wanted, 1})));
    }
    append(words, instead);
    add(action, TRY(read_options(words)));
    return success();
  }

  void keep_last(const Pattern& pattern) {
    Edit edit = {.action = Action::keep_last};
    bool kept = false;
    for (size_t i = m_list.size(); i-- > 0;) {
      if (!m_list[i].for_host && pattern.matches_at(m_command, i) && std::exchange(kept, true)) {
        append(edit.removed, words_of({at(i), 1}));
        m_list.erase(at(i));
      }
    }
    note(std::move(edit));
  }

  void add(Action action, const Arguments& arguments) {
    append(m_promise.added, arguments);
    append(m_edits, add_arguments(m_command, action, arguments, m_to_come));
  }

  void note(Edit edit) {
    if (!edit.is_empty()) {
      m_edits.push_back(std::move(edit));
    }
  }

  Command& m_command;
  Arguments& m_list;
  CommandSummary m_summary;
  Dialect m_dialect;                  // in which the rules' words are read
  Arguments m_to_come;                // what all the rules add
  std::vector<Arguments> m_sequences; // what each rule from this one on adds after the inputs
  std::vector<Edit> m_edits;
  Promise m_promise; // of the rule in hand
};

Status blame(const OptionActions& actions, Status failure) {
  return fail("{} cannot edit this command: {}", actions.rule,
              take_failure(std::move(failure)).message);
}

} // namespace

std::vector<Pattern> patterns_of(const Words& texts, Dialect dialect) {
  std::vector<Pattern> patterns;
  for (size_t i = 0; i < texts.size(); ++i) {
    std::string text = texts[i];
    const bool has_next = i + 1 < texts.size() && !contains(text, " ");
    // Only what carries another tool's option has a value that starts with a dash.
    const bool may_be_value =
        has_next && (!texts[i + 1].starts_with('-') || text.starts_with("-X") || text == "-mllvm");
    if (may_be_value && takes_as_value(text, texts[i + 1], dialect)) {
      text += " " + texts[++i];
    }
    patterns.emplace_back(std::move(text));
  }
  return patterns;
}

Result<Edits> edit_command(Command& command, std::span<const OptionActions> actions,
                           const HiddenOptions& hidden) {
  Edits edits;
  if (actions.empty()) {
    return edits;
  }
  Arguments before = command.arguments;
  Editor editor(command);
  for (const OptionActions& rule : actions) {
    if (Status failure = editor.expect(rule)) {
      return blame(rule, std::move(failure));
    }
  }
  Command front;
  front.dialect = command.dialect;
  for (const OptionActions& rule : actions) {
    edits.by_rule.push_back(TRY(editor.add_defaults(rule, front)));
  }
  command.arguments.insert(command.arguments.begin(), front.arguments.begin(),
                           front.arguments.end());
  for (size_t i = 0; i < actions.size(); ++i) {
    Result<std::vector<Edit>> made = editor.apply(actions[i], hidden);
    if (!made) {
      return blame(actions[i], made.takeError());
    }
    append(edits.by_rule[i], *made);
  }
  // -i8 and -fdefault-integer-8 mean the same, but a compiler may take only one of them.
  const auto is_respelled = [&](const Argument& argument) {
    return !argument.option->sets.empty() &&
           std::ranges::count(before, argument.option, &Argument::option) == 0;
  };
  edits.cancel_out = same_effect(before, command.arguments, command.dialect) &&
                     std::ranges::none_of(command.arguments, is_respelled);
  if (edits.cancel_out) {
    command.arguments = std::move(before);
  }
  return edits;
}

} // namespace flagman
