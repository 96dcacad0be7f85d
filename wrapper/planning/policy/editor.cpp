#include "planning/policy/editor.hpp"

#include "planning/command/dialects.hpp"

#include <algorithm>

namespace flagman {
namespace {

using Arguments = std::vector<Argument>;

constexpr std::string_view k_as_needed = "-as-needed -no-as-needed";

bool is_library(const Argument& argument) {
  if (argument.meaning() == Meaning::input) {
    return argument.value.ends_with(".a") || argument.value.ends_with(".o") ||
           contains(argument.value, ".so");
  }
  return argument.meaning() == Meaning::library;
}

// Where these stand among the inputs decides what they do.
bool is_positional(const Argument& argument) {
  return argument.meaning() == Meaning::input || argument.meaning() == Meaning::library ||
         argument.meaning() == Meaning::linker_option;
}

// It is a word for another tool, and flagman does not know what it sets there.
bool is_carried(const Argument& argument) {
  return argument.option->repeat == Repeat::sequence && setting_of(argument).key.empty();
}

bool is_linker_word(const Argument& argument, std::string_view words) {
  return argument.meaning() == Meaning::linker_option && listed(words, comparable_value(argument));
}

// A separate value after a bare option belongs to it: remove = ["-isystem", "/opt/include"].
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

Words words_of(std::span<const Argument> arguments) {
  Words words;
  for (const Argument& argument : arguments) {
    append(words, spell(argument, Dialect::gcc));
  }
  return words;
}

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
    Arguments& sequence = m_sequences.emplace_back();
    std::ranges::copy_if(added, std::back_inserter(sequence), is_positional);
    return success();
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

  // CMake and Meson end a compile with "-o OBJECT -c SOURCE". Scripts look for the source there.
  Arguments::iterator end_of_options() {
    constexpr std::array ending = {Meaning::output, Meaning::compile, Meaning::input};
    const auto start = at(m_list.size() - std::min(m_list.size(), ending.size()));
    return std::ranges::equal(std::span(start, m_list.end()), ending, {}, &Argument::meaning)
               ? start
               : m_list.end();
  }

  bool stands_at(size_t index, std::span<const Argument> wanted) {
    return index + wanted.size() <= m_list.size() &&
           std::equal(wanted.begin(), wanted.end(), at(index), same_meaning);
  }

  bool stands_around(size_t index, const Arguments& wanted) {
    for (size_t offset = 0; offset < wanted.size() && offset <= index; ++offset) {
      if (stands_at(index - offset, wanted)) {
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
    Arguments in_order;
    for (auto first = arguments.begin(); first != arguments.end();) {
      auto end = first + 1;
      if (is_positional(*first)) {
        in_order.push_back(*first);
      } else if (is_carried(*first)) {
        end = std::find_if(first, arguments.end(), [&](const Argument& next) {
          return next.option != first->option || !is_carried(next);
        });
        add_carried(action, {first, end});
      } else {
        add_option(action, *first);
      }
      first = end;
    }
    const bool has_library = std::ranges::any_of(in_order, is_library);
    std::erase_if(in_order, [&](const Argument& argument) {
      const bool is_for_all = !has_library && is_linker_word(argument, k_as_needed);
      if (is_for_all) {
        add_before_inputs(argument);
      }
      return is_for_all;
    });
    add_after_inputs(in_order);
  }

  // --as-needed and its negation hold for the libraries after them. One that --push-state confines
  // to a few is left alone.
  void add_before_inputs(const Argument& argument) {
    Edit edit = {.action = Action::add};
    for (size_t i = m_list.size(); i-- > 0;) {
      if (is_linker_word(m_list[i], k_as_needed) && !same_meaning(m_list[i], argument) &&
          (i == 0 || !is_linker_word(m_list[i - 1], "-push-state"))) {
        append(edit.removed, words_of({at(i), 1}));
        m_list.erase(at(i));
      }
    }
    const auto first = std::ranges::find_if(m_list, [&](const Argument& other) {
      return other.meaning() == Meaning::input || other.meaning() == Meaning::library ||
             same_meaning(other, argument) || is_linker_word(other, "-push-state");
    });
    if (first == m_list.end() || !same_meaning(*first, argument)) {
      m_list.insert(first, argument);
      edit.added = words_of({&argument, 1});
    }
    note(std::move(edit));
  }

  bool is_overridden_from(size_t index, const Argument& argument) {
    return std::any_of(at(index), m_list.end(), [&](const Argument& later) {
      return overrides(later, argument, m_command.dialect);
    });
  }

  // An option that also does other things, as Intel's -fast does, is not for flagman to take out.
  bool gives_way(const Argument& other, const Argument& argument) const {
    const Dialect dialect = m_command.dialect;
    return (are_rivals(other, argument) && !other.is_guess()) ||
           are_linkers_rivals(other, argument) ||
           (outranks(other, argument, dialect) && !implies_others(other, dialect));
  }

  void add_option(Action action, const Argument& argument) {
    Edit edit = {.action = action};
    bool in_effect = false;
    std::optional<size_t> place; // of the last option that is taken out
    for (size_t i = m_list.size(); i-- > 0;) {
      const bool is_same = same_meaning(m_list[i], argument);
      if (is_same && (in_effect || !is_overridden_from(i + 1, argument))) {
        in_effect = true;
      } else if (is_same || gives_way(m_list[i], argument)) {
        append(edit.removed, words_of({at(i), 1}));
        m_list.erase(at(i));
        place = place ? *place - 1 : i;
      }
    }
    if (!in_effect) {
      // A switch goes last, where nothing else can override it.
      const bool has_value = argument.option->repeat != Repeat::adds || argument.is_macro();
      const bool in_place = place && has_value && !is_overridden_from(*place, argument);
      m_list.insert(in_place ? at(*place) : end_of_options(), argument);
      edit.added = words_of({&argument, 1});
    }
    note(std::move(edit));
  }

  // Words for another tool, as in "-Xclang -include -Xclang FILE", mean something only together.
  void add_carried(Action action, std::span<const Argument> sequence) {
    Edit edit = {.action = action, .added = words_of(sequence)};
    for (size_t i = m_list.size(); i-- > 0;) {
      if (stands_at(i, sequence)) {
        const size_t end = i + sequence.size();
        if (std::ranges::none_of(sequence, [&](const Argument& argument) {
              return is_overridden_from(end, argument);
            })) {
          return;
        }
        m_list.erase(at(i), at(end));
        edit.removed = edit.added;
        break;
      }
    }
    m_list.insert(end_of_options(), sequence.begin(), sequence.end());
    note(std::move(edit));
  }

  // The sequence stays together, so that a bracket such as --whole-archive holds what it was given.
  void add_after_inputs(const Arguments& sequence) {
    if (sequence.empty()) {
      return;
    }
    // A library serves only what stands before it.
    const bool has_library = std::ranges::any_of(sequence, is_library);
    for (size_t i = m_list.size(); i-- > 0;) {
      if (stands_at(i, sequence)) {
        return;
      }
      const Argument& argument = m_list[i];
      const auto is_its_rival = [&](const Argument& added) {
        return are_linkers_rivals(added, argument);
      };
      const bool may_need_it =
          argument.meaning() == Meaning::input || (has_library && is_library(argument));
      const auto is_this = [&](const Argument& added) { return same_meaning(added, argument); };
      if ((may_need_it || std::ranges::any_of(sequence, is_its_rival)) &&
          std::ranges::none_of(m_to_come, is_this)) {
        break;
      }
    }
    const std::string_view language = m_command.value_of(Meaning::language);
    const bool has_file = std::ranges::count(sequence, Meaning::input, &Argument::meaning) > 0;
    if (has_file && !language.empty() && language != "none" && !drives_nvcc(m_dialect)) {
      append(m_list, m_command.read(Words{"-x", "none"}, m_dialect));
    }
    append(m_list, sequence);
    note({Action::add, {}, words_of(sequence)});
  }

  void note(Edit edit) {
    if (!edit.removed.empty() || !edit.added.empty()) {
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
  for (const OptionActions& rule : actions) {
    Result<std::vector<Edit>> made = editor.apply(rule, hidden);
    if (!made) {
      return blame(rule, made.takeError());
    }
    edits.by_rule.push_back(std::move(*made));
  }
  edits.cancel_out = same_effect(before, command.arguments, command.dialect);
  if (edits.cancel_out) {
    command.arguments = std::move(before);
  }
  return edits;
}

} // namespace flagman
