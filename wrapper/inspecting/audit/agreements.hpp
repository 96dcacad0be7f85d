// What a compile has of the things that a hazard's `agree` asks all files of a program to share.
#pragma once

#include "planning/policy/hazard.hpp"

namespace flagman {

// The options that it looks at, as patterns. The tables know all that set a size.
Words patterns_read_by(const Agreement& agreement);

class AgreementReader {
public:
  explicit AgreementReader(const Agreement& agreement);

  // Each thing's name, such as a macro's, with the value that this file gives it. A thing without a
  // value, and without a default, is left out.
  Variables values_in(const MatchContext& context) const;

private:
  std::string value_of_option(const Command& command) const;
  Variables stated_values(const MatchContext& context) const;

  const Agreement& m_agreement;
  std::string m_default;
  // For an option, one of these serves: the size that it sets, or else the option itself.
  std::string m_size;
  Pattern m_option;
  // The forms of it that no table knows, such as -fpack-struct=4.
  std::vector<Pattern> m_unknown_forms;
};

} // namespace flagman
