#include "policy/editor.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace flagman {
namespace {

using Arguments = std::vector<Argument>;

// Where these stand among the inputs decides what they do.
bool is_positional(const Argument& argument) {
  return argument.meaning() == Meaning::input || argument.meaning() == Meaning::library ||
         argument.meaning() == Meaning::linker_option;
}

bool is_macro(const Argument& argument) {
  return argument.meaning() == Meaning::define || argument.meaning() == Meaning::undefine;
}

// -fno-x against -fx, and the same for -W and -m.
bool negates(const Argument& negative, const Argument& positive) {
  const std::string_view word = negative.word;
  return word.size() > 5 && contains("fWm", word.substr(1, 1)) && word.substr(2, 3) == "no-" &&
         positive.word.starts_with(word.substr(0, 2)) && positive.word.substr(2) == word.substr(5);
}

// Whether only one of the two can be in effect.
bool rivals(const Argument& a, const Argument& b) {
  if (is_macro(a) && is_macro(b)) {
    return macro_name(a.value) == macro_name(b.value);
  }
  return (a.option == b.option && a.option->repeat == Repeat::replaces) || negates(a, b) ||
         negates(b, a);
}

// Whether the two differ at most in an order that has no effect.
bool is_reshuffle(const Arguments& a, const Arguments& b) {
  if (a.size() != b.size()) {
    return false;
  }
  const auto [rest_a, rest_b] = std::ranges::mismatch(a, b, same_meaning);
  std::map<std::string_view, std::pair<Arguments, Arguments>> by_kind;
  std::for_each(rest_a, a.end(), [&](const Argument& argument) {
    by_kind[order_of(argument)].first.push_back(argument);
  });
  std::for_each(rest_b, b.end(), [&](const Argument& argument) {
    by_kind[order_of(argument)].second.push_back(argument);
  });
  return std::ranges::all_of(by_kind, [](const auto& entry) {
    const auto& [first, second] = entry.second;
    return entry.first.empty() ? std::ranges::is_permutation(first, second, same_meaning)
                               : std::ranges::equal(first, second, same_meaning);
  });
}

// A separate value after a bare option belongs to it: remove = ["-isystem", "/opt/include"].
std::vector<Pattern> patterns_of(const Words& texts) {
  std::vector<Pattern> patterns;
  for (size_t i = 0; i < texts.size(); ++i) {
    const bool has_value = i + 1 < texts.size() && !texts[i + 1].starts_with('-') &&
                           rule_words(Words{texts[i] + " " + texts[i + 1]}).size() == 2;
    patterns.emplace_back(has_value ? texts[i] + " " + texts[i + 1] : texts[i]);
    i += has_value ? 1 : 0;
  }
  return patterns;
}

class Editor {
public:
  explicit Editor(Command& command)
      : m_command(command), m_list(command.arguments), m_shape(shape_of(command)) {}

  // Everything that `actions` adds, in order and as far as it applies to this command.
  Arguments additions(std::string_view prefix, const Words& texts) {
    Words words = prefix.empty() ? rule_words(texts) : texts;
    for (std::string& word : words) {
      word.insert(0, prefix);
    }
    Arguments arguments =
        m_command.read(words, m_command.dialect == Dialect::gcc ? Dialect::gcc : Dialect::wrapper);
    std::erase_if(arguments, [&](const Argument& argument) {
      // Clang warns about an option that has no use, which -Werror makes fatal.
      const bool for_links = argument.option->route == Route::link || is_library_file(argument);
      return (for_links && !m_shape.links()) || (!prefix.empty() && m_shape.sources.empty());
    });
    return arguments;
  }

  void expect(const OptionActions& actions) {
    append(m_to_come, additions("-U", actions.undefine));
    append(m_to_come, additions("-D", actions.define));
    Arguments added = additions("", actions.add);
    append(m_to_come, added);
    std::erase_if(added, std::not_fn(is_positional));
    m_sequences.push_back(std::move(added));
  }

  std::vector<Edit> apply(const OptionActions& actions) {
    for (const Pattern& pattern : patterns_of(actions.remove)) {
      replace("remove", pattern, {});
    }
    for (const auto& [text, words] : actions.replace) {
      replace("replace", Pattern(text), words);
    }
    for (const std::string& text : actions.keep_last) {
      keep_last(Pattern(text));
    }
    add("undefine", additions("-U", actions.undefine));
    add("define", additions("-D", actions.define));
    add("add", additions("", actions.add));
    m_sequences.erase(m_sequences.begin());
    return std::exchange(m_edits, {});
  }

private:
  static bool is_library_file(const Argument& argument) {
    return argument.meaning() == Meaning::input &&
           (argument.value.ends_with(".a") || argument.value.ends_with(".o") ||
            contains(argument.value, ".so"));
  }

  Words words_of(std::span<const Argument> arguments) const {
    Words words;
    for (const Argument& argument : arguments) {
      append(words, spell(argument, Dialect::gcc));
    }
    return words;
  }

  Arguments::iterator at(size_t index) { return m_list.begin() + static_cast<ptrdiff_t>(index); }

  bool stands_at(size_t index, const Arguments& wanted) {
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

  // Builds a new list, since a link can have thousands of matches.
  void replace(std::string_view action, const Pattern& pattern, const Words& texts) {
    Arguments result;
    Edit edit = {.action = std::string(action)};
    for (size_t i = 0; i < m_list.size();) {
      if (!pattern.matches_at(m_command, i)) {
        result.push_back(m_list[i++]);
        continue;
      }
      const std::span<const Argument> matched(at(i), pattern.length());
      Words words;
      for (const std::string& text : texts) {
        append(words, text == k_matched_option ? words_of(matched) : Words{text});
      }
      Arguments fresh = additions("", words);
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
  }

  void keep_last(const Pattern& pattern) {
    Edit edit = {.action = "keep_last"};
    bool kept = false;
    for (size_t i = m_list.size(); i-- > 0;) {
      if (!m_list[i].for_host && pattern.matches_at(m_command, i) && std::exchange(kept, true)) {
        append(edit.removed, words_of({at(i), 1}));
        m_list.erase(at(i));
      }
    }
    note(std::move(edit));
  }

  void add(std::string_view action, const Arguments& arguments) {
    Arguments in_order;
    for (const Argument& argument : arguments) {
      if (is_positional(argument)) {
        in_order.push_back(argument);
      } else {
        add_option(action, argument);
      }
    }
    add_after_inputs(in_order);
  }

  void add_option(std::string_view action, const Argument& argument) {
    Edit edit = {.action = std::string(action)};
    bool present = false;
    std::optional<size_t> place;
    for (size_t i = m_list.size(); i-- > 0;) {
      if (same_meaning(m_list[i], argument)) {
        present = true;
      } else if (rivals(m_list[i], argument)) {
        append(edit.removed, words_of({at(i), 1}));
        m_list.erase(at(i));
        place = place ? *place - 1 : i;
      }
    }
    if (!present) {
      // A switch goes last, where nothing else can override it.
      const bool in_place =
          place && (argument.option->repeat == Repeat::replaces || is_macro(argument));
      m_list.insert(in_place ? at(*place) : m_list.end(), argument);
      edit.added = words_of({&argument, 1});
    }
    note(std::move(edit));
  }

  // The sequence stays together, so that a bracket such as --whole-archive holds what it was given.
  void add_after_inputs(const Arguments& sequence) {
    if (sequence.empty()) {
      return;
    }
    for (size_t i = m_list.size(); i-- > 0;) {
      if (stands_at(i, sequence)) {
        return;
      }
      const auto is_this = [&](const Argument& added) { return same_meaning(added, m_list[i]); };
      if (m_list[i].meaning() == Meaning::input && std::ranges::none_of(m_to_come, is_this)) {
        break;
      }
    }
    const std::string_view language = m_command.value_of(Meaning::language);
    if (!language.empty() && language != "none" && m_command.dialect == Dialect::gcc &&
        std::ranges::any_of(sequence, is_library_file)) {
      append(m_list, m_command.read(Words{"-x", "none"}, Dialect::gcc));
    }
    append(m_list, sequence);
    note({"add", {}, words_of(sequence)});
  }

  void note(Edit edit) {
    if (!edit.removed.empty() || !edit.added.empty()) {
      m_edits.push_back(std::move(edit));
    }
  }

  Command& m_command;
  Arguments& m_list;
  Shape m_shape;
  Arguments m_to_come;                // what all the rules add
  std::vector<Arguments> m_sequences; // what each rule from this one on adds after the inputs
  std::vector<Edit> m_edits;
};

} // namespace

std::vector<std::vector<Edit>> edit_command(Command& command,
                                            std::span<const OptionActions> actions) {
  std::vector<std::vector<Edit>> edits;
  if (!actions.empty()) {
    Arguments before = command.arguments;
    Editor editor(command);
    std::ranges::for_each(actions, [&](const OptionActions& rule) { editor.expect(rule); });
    std::ranges::for_each(actions,
                          [&](const OptionActions& rule) { edits.push_back(editor.apply(rule)); });
    // One rule may take out what a later one puts back.
    if (is_reshuffle(before, command.arguments)) {
      command.arguments = std::move(before);
      edits.assign(actions.size(), {});
    }
  }
  return edits;
}

void force_language(Command& command, std::string_view name) {
  const auto x_option = [&](std::string_view value) {
    return command.read(Words{"-x", std::string(value)}, Dialect::gcc);
  };
  const Shape shape = shape_of(command);
  Arguments result;
  bool in_force = false;
  for (size_t i = 0; i < command.arguments.size(); ++i) {
    const Argument& argument = command.arguments[i];
    const bool is_source =
        std::ranges::find(shape.sources, i, &Source::index) != shape.sources.end();
    if (argument.meaning() == Meaning::input && is_source != in_force &&
        (is_source || command.dialect != Dialect::nvcc)) {
      append(result, x_option(is_source ? name : "none"));
      in_force = is_source;
    }
    if (argument.meaning() != Meaning::language) {
      result.push_back(argument);
    }
  }
  command.arguments = std::move(result);
}

} // namespace flagman
