#include "planning/toolchain/archive.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {

// Each member has a header of 60 bytes. A name that does not fit there is "/OFFSET", and stands in
// a member called "//".
std::vector<ArchiveMember> archive_members(std::string_view archive) {
  constexpr size_t header_size = 60;
  llvm::StringRef rest = archive;
  const bool is_thin = rest.consume_front("!<thin>\n");
  if (!is_thin && !rest.consume_front("!<arch>\n")) {
    return {};
  }
  std::vector<ArchiveMember> members;
  llvm::StringRef long_names;
  size_t size = 0;
  while (llvm::to_integer(rest.substr(48, 10).trim(), size, 10)) {
    llvm::StringRef name = rest.take_front(16).trim();
    const bool is_index = name == "/" || name == "/SYM64/";
    const bool has_content = !is_thin || is_index || name == "//";
    const llvm::StringRef content = rest.substr(header_size, has_content ? size : 0);
    rest = rest.substr(header_size + content.size() + (content.size() % 2));
    if (name == "//") {
      long_names = content;
    } else if (!is_index) {
      size_t offset = 0;
      if (name.consume_front("/") && !name.consumeInteger(10, offset)) {
        name = long_names.substr(offset).split('\n').first;
      }
      members.push_back({name.rtrim('/'), size, content});
    }
  }
  return members;
}

} // namespace flagman
