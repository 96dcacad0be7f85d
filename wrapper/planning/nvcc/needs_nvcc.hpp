// What in a source or a header keeps it with nvcc.
//
// The text is read as it stands, so what a guard hides counts too. Comments and literals do not.
#pragma once

#include "planning/command/command.hpp"
#include "planning/nvcc/implied_headers.hpp"

#include <unordered_map>

namespace flagman {

// Such as "has __global__"; empty when nothing in the text needs nvcc or asks whether it is there.
// Without `implied`, the names from nvcc's implied headers go unnoticed.
std::string need_in_text(std::string_view text, const ImpliedHeaders* implied);

// The first need in a source, given the host compiler's preprocessed text for it. It covers every
// file that was included, and what macros expanded to. The answer starts with the file's name.
std::string need_in_translation_unit(const std::string& source, std::string_view preprocessed,
                                     const ImpliedHeaders& implied);

// A search that needs no compiler. It follows #include lines, whatever conditions stand around
// them, into the directories that the command names. Most files that need nvcc show it here.
class QuickSearch {
public:
  // `implied` is as for need_in_text.
  explicit QuickSearch(const ImpliedHeaders* implied = nullptr) : m_implied(implied) {}

  // The first need, with its file's name; empty when only the preprocessor could tell.
  std::string need_of(const std::string& source, const Command& command,
                      std::string_view directory);

private:
  std::string need_in_file(const std::string& path, const Words& directories);

  const ImpliedHeaders* m_implied;
  std::unordered_map<std::string, std::string> m_needs; // by path
};

} // namespace flagman
