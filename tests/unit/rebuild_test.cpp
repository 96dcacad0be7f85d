// What flagman goes by when it looks for stale objects: dependency files and paths.
#include "helpers.hpp"
#include "running/supervisor/dependency_file.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

TEST_CASE("a dependency file gives its prerequisites") {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, Words>>{
           {"a.o: a.c \\\n a.h b.h\n", {"a.c", "a.h", "b.h"}},
           {"a.o : a.cu \\\n    a.h\n\na.h:\n", {"a.cu", "a.h"}},
           {"a\\ b.o: my\\ a.c c\\#.h $$.h x:y.h", {"my a.c", "c#.h", "$.h", "x:y.h"}},
           {"m.mod : \\\n  m.F90\n\nm.o : \\\n  m.F90 k.mod\n", {"m.F90", "k.mod"}},
           {"a.o:\n", {}},
           {"", {}},
       }) {
    CAPTURE(text);
    DependencyFile file;
    file.read(text);
    CHECK(file.paths() == expected);
  }
}

TEST_CASE("rule files join the object's rule, once") {
  const Words files = {"/r", "/r 2"};
  const std::string names = " \\\n /r \\\n /r\\ 2";
  const std::string empty_rules = "/r:\n/r\\ 2:\n\n";
  for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
           {"a.o: a.c \\\n /rest.h", "\n"},
           {"a.o: a.c a.h", "\na.h:\n"},
           {"m.mod m.o: m.F90", "\n"},
           {"n.mod  m.mod : \\\n  m.F90\n\nm.o : \\\n  m.F90", "\n\n"},
       }) {
    CAPTURE(before);
    const std::string amended = with_dependencies(before + after, files);
    CHECK(amended == formatted("{}{}{}{}", before, names, after, empty_rules));
    CHECK(with_dependencies(amended, files) == amended);
  }
}

TEST_CASE("a relative path leads from the directory to the file") {
  CHECK(relative_path("/w/label=gpu", "/w/label=gpu/f.toml") == "f.toml");
  CHECK(relative_path("/w/label=gpu/b/sub", "/w/label=gpu/f.toml") == "../../f.toml");
  CHECK(relative_path("/w/a", "/w/ab/f.toml") == "../ab/f.toml");
  CHECK(relative_path("/w", "/f.toml") == "../f.toml");
}

TEST_CASE("a path lies in a directory by whole names") {
  CHECK(lies_in("/w", "/w"));
  CHECK(lies_in("/w", "/w/a/b.o"));
  CHECK(lies_in("/", "/w"));
  CHECK_FALSE(lies_in("/w", "/ws/a.o"));
  CHECK_FALSE(lies_in("", "/w"));
}

} // namespace
} // namespace flagman
