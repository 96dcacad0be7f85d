#include "catch.hpp"
#include "planning/command/includes.hpp"

namespace flagman {

TEST_CASE("an #include is known however it is spaced") {
  for (const char* line : {"#include <a/b.h>", "#include<a/b.h> // \"c\"", " # include \"a/b.h\"\r",
                           "#\tinclude_next <a/b.h>", "\xef\xbb\xbf#include \"a/b.h\" /* > */"}) {
    CHECK(read_include(line).name == "a/b.h");
  }
  for (const char* line : {"// #include <a.h>", "#include NAME", "#define A \"a.h\"", "#", ""}) {
    CHECK(read_include(line).name.empty());
  }
}

TEST_CASE("only a quoted name is looked for beside the file that includes it") {
  const auto found = [](std::string_view line) {
    return find_included(read_include(line), "/src/a.c", {"/none", "/inc"},
                         [](const std::string& path) { return !path.starts_with("/none"); });
  };
  CHECK(found("#include \"a.h\"") == "/src/a.h");
  CHECK(found("#include <a.h>") == "/inc/a.h");
}

} // namespace flagman
