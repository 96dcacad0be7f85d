// What a program or a shared library carries of how it was built, where the rules say `stamp`.
//
// It is an ELF note of the owner "flagman", whose content is a Zstandard frame of JSON Lines:
//
//   {"stamp":1,"id":...,"libraries":{...},"archives":{...},"unrecorded":[...]}
//   a record for each compile and link that went into the file
#pragma once

#include "support/system.hpp"

namespace flagman {

struct ProgramStamp {
  std::string id;      // a digest of the commands, by which a program names a library's stamp
  Variables libraries; // the ids of the stamped shared libraries that it loads, by their names
  std::map<std::string, Words> archives; // the objects that came through each
  Words unrecorded;                      // the objects and archives that flagman did not see made
  std::string records;

  // The note's content, and back.
  std::string pack() const;
  static Result<ProgramStamp> unpack(std::string_view content);
};

Status write_stamp(const std::string& path, const ProgramStamp& stamp);
// Nothing for a file without one. Fails for one that is damaged.
Result<std::optional<ProgramStamp>> read_stamp(const std::string& path);

} // namespace flagman
