// Options that are to cure a failed command, and the rules that give them to it alone.
#pragma once

#include "inspecting/bisect/cure_rules.hpp"

namespace flagman {

struct Prescription {
  Remedy remedy;
  bool is_for_link = false;
  Words files; // absolute: the sources whose compiles get it, or the link's output
  Compiler compiler;
  std::string machine; // set if an option names a path, which other machines lack
  std::string cause;   // the id of the failure

  // "-fcommon for main.c, more.c". It leaves out a source that is the sentence's `subject`.
  std::string text(std::string_view subject) const;
  // What is still wrong with the program, if the options only hide the error; otherwise empty.
  std::string_view hidden_fault() const;
};
using Prescriptions = std::vector<Prescription>;

// With one for all the sources that get the same options from the same compiler.
Prescriptions merged(const Prescriptions& prescriptions);

class PrescriptionRules {
public:
  // `sources` are those that the build is known to have, in or outside of `project`.
  PrescriptionRules(std::string project, const Words& sources, Words taken_ids);

  // One rule for each remedy and compiler, as they would stand in a rule file.
  std::string text_for(const Prescriptions& prescriptions) const;
  // All that are known, of the build and of the project.
  Words sources() const;

private:
  void add_files_in(const std::string& directory, int depth);
  Rule rule_for(const Prescription& prescription, Words& taken_ids) const;

  std::string m_project;
  Words m_taken_ids;
  // By file name. A build that has failed has not yet shown all its sources, so this holds the
  // project's other files too.
  std::map<std::string, std::set<std::string>, std::less<>> m_namesakes;
};

} // namespace flagman
