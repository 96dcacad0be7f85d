#include "catch.hpp"
#include "support/console.hpp"
#include "support/json_writer.hpp"

namespace flagman {

TEST_CASE("control characters are spelled out, and other text stays") {
  CHECK(visible("\033[31mred\a\b\r\177") == R"(\x1b[31mred\x07\x08\x0d\x7f)");
  CHECK(visible(std::string_view("a\0b", 3)) == R"(a\x00b)");
  CHECK(visible("\xc2\x9b[2J \x9b[2J") == R"(\u009b[2J \x9b[2J)");
  for (const char* plain : {"a\tb\n", "‘quoted’ żółć 計算", "Latin-1 \xe9", "cut short \xc2"}) {
    CHECK(visible(plain) == plain);
  }
}

TEST_CASE("a word with a control character is quoted so that a shell gives it back") {
  CHECK(visible_shell_word("-O2") == "-O2");
  CHECK(visible_shell_word("a b") == "'a b'");
  CHECK(visible_shell_word("it's\033\\") == R"($'it\'s\x1b\\')");
}

TEST_CASE("JSON holds no control character") {
  JsonWriter json;
  json.value("\033 \177 \xc2\x9b \x9b é");
  CHECK(json.take() == R"("\u001b \u007f \u009b \udc9b é")");
}

} // namespace flagman
