// An audit as a page: the failure, then the findings, then every command.
//
// The page of a large build stays small because commands mostly differ in their own files alone. So
// the stem of a command's source is taken out of its words: for a.cpp, "obj/a.cpp.o" is stored as
// "obj/\1.cpp.o", which b.cpp then shares. Each distinct text is stored once, and so is each
// distinct list of texts.
#pragma once

#include "inspecting/audit/auditor.hpp"
#include "support/json_writer.hpp"

#include <unordered_map>

namespace flagman {

// Gives each distinct JSON value a number, which is its index in an array of them all.
class ValueTable {
public:
  size_t number_of(std::string json);
  std::string as_json() const { return "[" + m_elements + "]"; }

private:
  std::unordered_map<std::string, size_t> m_numbers;
  std::string m_elements;
};

class HtmlReport {
public:
  // `where` is the location that findings give this command.
  void add_command(const Record& record, const Location& where,
                   std::span<const AppliedRule> would_apply);
  std::string page(const Report& report);

private:
  struct List {
    size_t number = 0;
    std::vector<size_t> texts;
  };

  // The number of a text, such as a path or a finding's evidence.
  size_t add_text(std::string_view text, std::string_view stem);
  // The number of a list of words, each as a shell takes it, or else as `spellings` has it.
  size_t add_words(const Words& words, std::string_view stem, const Variables& spellings);
  size_t add_shown(std::string_view text);
  size_t add_word(const std::string& previous, const std::string& word, std::string_view stem);
  size_t add_list(std::vector<size_t> texts);
  size_t add_setting(const Record& record, const Location& where,
                     std::span<const AppliedRule> would_apply);
  void write_finding(JsonWriter& json, const Finding& finding);
  void write_location(JsonWriter& json, const Location& location);
  void write_logged_failure(JsonWriter& json, const LoggedFailure& failure);
  std::span<const size_t> commands_at(const Location& location) const;

  ValueTable m_texts;
  ValueTable m_lists;
  std::unordered_map<std::string, size_t> m_plain_words; // that need no mask and no quotes
  std::unordered_map<size_t, List> m_last_of_length;     // of the lists that are stored whole
  ValueTable m_settings;  // all that a command shares with its neighbours
  std::string m_commands; // JSON arrays, separated by commas
  Words m_stems;          // of each command
  double m_first_start = 0;
  // The numbers of the commands, by the hash of each name that a location may have for them.
  std::unordered_map<uint64_t, std::vector<size_t>> m_by_name;
};

} // namespace flagman
