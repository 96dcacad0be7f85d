// How GCC and nvcc take text apart, and how to get a word through them unchanged.
#pragma once

#include "support/text.hpp"

namespace flagman {

// How a text, such as a response file, is made of words. White space outside quotes divides them.
enum class WordSyntax : uint8_t {
  gnu,   // both kinds of quotes, and a backslash protects anything
  nvcc,  // the same with only double quotes
  intel, // double quotes, a backslash only before one, and # starts a comment
  shell, // both kinds of quotes, within which a backslash protects little or nothing
};

// Removes the first word from `text` and returns it; nothing at the end. LLVM's tokeniser would
// drop the empty word "", which GCC keeps.
std::optional<std::string> take_word(std::string_view& text, WordSyntax syntax);
Words split_words(std::string_view text, WordSyntax syntax);
// The text of a response file that is read as `words`.
std::string response_file_text(std::span<const std::string> words,
                               WordSyntax syntax = WordSyntax::gnu);

// The words of a line of shell that holds no expansions, such as a compiler and its options.
Words split_shell_words(std::string_view line);

// The same into `words`, whose memory is reused.
void split_shell_words(std::string_view line, Words& words);

// nvcc reads most values as lists, divided at commas outside double quotes.
Words split_nvcc_list(std::string_view value);
std::string quote_nvcc_list_item(std::string_view item);

// nvcc pastes each item of a list into a line for sh. These undo both of its steps in advance.
std::string quote_for_xcompiler(std::string_view word);
std::string quote_nvcc_macro(std::string_view definition);
// What an item of the list after -D means, once the shell has read it.
std::string unquote_nvcc_macro(std::string_view item);

// Whether nvcc passes on unchanged the name of an include directory, or of a file that it reads
// or writes. No quoting protects the others.
bool nvcc_can_take_directory(std::string_view path);
bool nvcc_can_take_file(std::string_view path);
// Whether sh leaves the text as it is between double quotes.
bool is_inert_in_quotes(std::string_view text);

// A file name as make reads it in a rule.
std::string quote_for_make(std::string_view path);

} // namespace flagman
