#include "planning/nvcc/passes.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {

Words all_passes_words(const Words& nvcc_words, const std::string& directory) {
  constexpr std::array outputs = {Meaning::preprocess,      Meaning::compile,
                                  Meaning::output,          Meaning::write_dependencies,
                                  Meaning::dependency_file, Meaning::dependency_target};
  Command command = Command::parse(nvcc_words, Dialect::nvcc);
  const bool relocatable = command.find_last("-dc") != nullptr;
  std::erase_if(command.arguments, [&](const Argument& argument) {
    // sccache asks for -P, and nvcc finds the dependencies in the line markers that -P removes.
    return has(outputs, argument.meaning()) || argument.is("-keep-dir") || argument.word == "-P";
  });
  Words words = command.words();
  append(words, Words{"-M", "-MF", "/dev/null", "--keep", "--keep-dir", directory});
  append(words, relocatable ? Words{"-rdc=true"} : Words{});
  return words;
}

Result<std::string> digest_of_passes(const std::string& directory) {
  std::string digests;
  for (const std::string& name : list_directory(directory)) {
    const MappedFile file = TRY(MappedFile::open(join_path(directory, name)));
    std::string text;
    for (std::string_view rest = file.bytes(); !rest.empty();) {
      const std::string_view line = take_line(rest);
      text.append(line.starts_with("# ") ? line.substr(0, line.find('"')) : line).push_back('\n');
    }
    digests += digest(text);
  }
  if (digests.empty()) {
    return fail("nvcc kept no preprocessed text");
  }
  return digests;
}

} // namespace flagman
