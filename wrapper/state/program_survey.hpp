// What one program on the way to a compiler starts and reads.
//
// A survey reads the file and may ask the program, so LiveFacts keeps it for as long as the program
// and its `watched` files stay as they are. Names and variables are looked up anew at each launch.
#pragma once

#include "planning/toolchain/compiler.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace flagman {

struct ProgramSurvey {
  std::string path;          // with links resolved
  std::string script;        // its digest; empty for any other file
  std::string configuration; // as in CompilerIdentity
  bool may_ask = false;      // it is known to do no harm when it is asked for its version
  Words behind;              // the programs that it starts: as a shell would be given them
  Words variables;           // that it reads, beyond those of compile_variables()
  Words options;             // that it adds to every command
  Words watched;             // files and directories, which need not exist

  std::string stored() const;
  static std::optional<ProgramSurvey> from_stored(std::string_view text);
};

// What the program prints when it is given one option. Nothing if it fails.
using AskProgram = llvm::function_ref<std::optional<std::string>(const std::string& option)>;

// `path` is as it will be started, since its name tells many a program what to be.
ProgramSurvey survey_program(const std::string& path, AskProgram ask);

// The same for a script that flagman knows nothing of: the compilers that it names, and the program
// and the variables in front of its "$@". `directory` holds the script.
void survey_script(std::string_view text, std::string_view directory, ProgramSurvey& survey);

// What a word of `behind` stands for now. May be empty.
std::string program_named_by(const std::string& word);

// Of a file of options, and of those that it takes in with @FILE. Adds them all to `files`.
std::string digest_of_options(const std::string& path, Words& files);

} // namespace flagman
