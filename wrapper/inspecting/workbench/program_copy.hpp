// Copies of a program with the build's libraries that it loads, so that trials can run side by
// side.
//
// A copy lies in a mirror of the build: a directory with the same layout, in which all else is a
// symbolic link. So the program still finds the files beside it. Each copied file names the other
// copies by their full paths, which no run path and no LD_LIBRARY_PATH can override.
#pragma once

#include "support/files.hpp"
#include "support/system.hpp"

#include <set>

namespace flagman {

class ProgramCopier {
public:
  // `program` is as the user named it. `products` are the files that the build in `root` links.
  static Result<ProgramCopier> find(const std::string& program, const std::string& root,
                                    const Words& products);

  // Fills `mirror` from the build as it now is, and checks that the copy loads its own libraries.
  Status copy_to(const std::string& mirror) const;
  std::string program_in(const std::string& mirror) const { return mirrored(m_program, mirror); }
  // Whether the build links nothing else that a test could run.
  bool is_whole_build() const { return m_is_whole_build; }
  bool copies(const std::string& path) const { return m_files.contains(real_path(path)); }

private:
  Status add_with_libraries(const std::string& path, const Variables& loaded);
  Result<std::string> library_for(const std::string& name, const Variables& loaded) const;
  std::string mirrored(std::string_view path, const std::string& mirror) const;
  std::string run_path_for(const std::string& file, std::string_view run_path,
                           const std::string& mirror) const;
  Status link_the_rest(const std::string& directory, const std::string& mirror) const;

  std::string m_program;
  bool m_is_whole_build = false;
  std::string m_top;                                   // the directory that a mirror stands for
  std::multimap<std::string, std::string> m_libraries; // the build's, by soname or file name
  // The files to copy. Each has the build's libraries that it asks for, by those names.
  std::map<std::string, Variables> m_files;
  std::set<std::string> m_directories; // those that are real in a mirror
};

} // namespace flagman
