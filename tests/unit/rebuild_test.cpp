// What flagman goes by when it keeps an object: dependency files, receipts and Fortran's text.
#include "helpers.hpp"
#include "launch/fortran_inputs.hpp"
#include "launch/receipt.hpp"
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

TEST_CASE("a receipt is read back whole or not at all") {
  const Receipt receipt = {.command_digest = "0123",
                           .output_stamp = "12:34",
                           .rule_files = {"/a \"b\"", "\xff"},
                           .started = 1.5,
                           .finished = 2.25,
                           .touched = 3,
                           .diagnostics = "a.c:1: warning\n",
                           .record = "{}\n",
                           .dependencies = "a.o: a.c \\\n a.h\n"};
  const std::string text = receipt_text(receipt);
  CHECK((parse_receipt(text) == receipt));
  CHECK((parse_receipt(text + " what is left of a longer one") == receipt));
  CHECK(!parse_receipt(replace_all(text, "a.h", "b.h")).has_value());
  for (size_t length = 0; length < text.size(); ++length) {
    CHECK(!parse_receipt(text.substr(0, length)).has_value());
  }
}

// As "includes | used modules | defined modules", or "unsure".
std::string references_in(const std::string& text) {
  FortranReferences found;
  found.scan(text);
  if (!found.is_certain) {
    return "unsure";
  }
  return formatted("{}|{}|{}", join(found.includes, " "), join(found.used_modules, " "),
                   join(found.defined_modules, " "));
}

TEST_CASE("a Fortran source names its includes and modules") {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"module M\n  use Kinds, only: dp\nend module m\n", "|kinds|m"},
           {"\xef\xbb\xbfuse a\r\nUSE::B; use , non_intrinsic :: c ! use d\r\n", "|a b c|"},
           {"use, intrinsic :: iso_c_binding\n! use a\nC     USE B\n", "||"},
           {"!$ use omp_lib\n", "|omp_lib|"},
           {"use a, only: &\n x\nuse b,&\n only: y\n", "|a b|"},
           {"submodule (a:b) c\nmodule procedure f\nmodule function g()\n", "|a a@b|"},
           {"      INCLUDE 'Sizes.inc'\n# include <c.h>\n#include \"d.h\"\n",
            "Sizes.inc c.h d.h||"},
           {"use = 1\nuse(2) = 1\nmodule%x = 1\nuseful = 1\ninclude_all = 1\n", "||"},
           {"use &\n a\n", "unsure"},
           {"use lo&\n&ng\n", "unsure"},
           {"#include HEADER\n", "unsure"},
           {"#define NEED(m) use m\n", "unsure"},
       }) {
    CAPTURE(text);
    CHECK(references_in(text) == expected);
  }
}

} // namespace
} // namespace flagman
