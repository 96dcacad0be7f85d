#include "catch.hpp"
#include "support/secrets.hpp"

namespace flagman {
namespace {

struct Case {
  std::string_view given;
  std::string_view masked;
};

} // namespace

TEST_CASE("a password in a URL is masked") {
  for (const auto& [given, masked] : std::initializer_list<Case>{
           {"redis://ci:hunter2@cache:6379/0", "redis://ci:***@cache:6379/0"},
           {"redis://:hunter2@cache", "redis://:***@cache"},
           {"https://u:p@ss:w@host/a@b", "https://u:***@host/a@b"},
           {"https://u:ab/cd+e@host/a", "https://u:***@host/a"},
           {"a=http://u:1@h b=ftp://v:2@i", "a=http://u:***@h b=ftp://v:***@i"},
       }) {
    CHECK(without_url_passwords(given) == masked);
    CHECK(SecretMasker().text(given) == masked);
  }
  for (const char* harmless :
       {"https://host:8080/a@b", "ssh://git@host/repo", "file:///a:b@c", "http://[::a]/b@c",
        "redis://ci:${PASSWORD}@cache", "-DAPI_KEY=abc", "://", ""}) {
    CHECK(without_url_passwords(harmless) == harmless);
  }
}

TEST_CASE("a secret is known by its name") {
  for (const char* name : {"API_KEY", "-DAPI_KEY", "apiKey", "APIKEY", "PGPASSWORD", "DB_PASS",
                           "--auth-token", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN_2", "password"}) {
    CAPTURE(name);
    CHECK(names_a_secret(name));
  }
  for (const char* name : {"KEY", "KEY_SIZE", "TOKEN_FILE", "MAX_TOKENS", "-Rpass", "-fdump-pass",
                           "MONKEY", "BYPASS", "PWD", "HAVE_PASSWD_H", "TOKENIZER", "-D", ""}) {
    CAPTURE(name);
    CHECK_FALSE(names_a_secret(name));
  }
}

TEST_CASE("a secret's value is masked in a line of text") {
  for (const auto& [given, masked] : std::initializer_list<Case>{
           {"g++ -DAPI_KEY=abc -c a.cpp", "g++ -DAPI_KEY=*** -c a.cpp"},
           {"g++ -D API_KEY=abc\r\n-O2", "g++ -D API_KEY=***\r\n-O2"},
           {R"(-DAPI_KEY=\"abc\" -O2)", R"(-DAPI_KEY=\"***\" -O2)"},
           {R"(-DAPI_KEY="\"a b\"" -O2)", R"(-DAPI_KEY="\"***\"" -O2)"},
           {R"('-DAPI_KEY="a b"' -O2)", R"('-DAPI_KEY="***"' -O2)"},
           {R"(["-DAPI_KEY=a b", "-O2"])", R"(["-DAPI_KEY=***", "-O2"])"},
           {"cmake -DDB_PASSWORD:STRING=abc ..", "cmake -DDB_PASSWORD:STRING=*** .."},
           {"tool --password abc --token -v", "tool --password *** --token -v"},
           {R"(env = { CI_TOKEN = "a b" })", R"(env = { CI_TOKEN = "***" })"},
           {R"(#define API_KEY "abc")", R"(#define API_KEY "***")"},
           {"Authorization: Bearer abc", "Authorization: Bearer ***"},
           {"git clone https://abc@host/repo", "git clone https://***@host/repo"},
           {"http://cache|bearer-token=abc", "http://cache|bearer-token=***"},
       }) {
    CHECK(SecretMasker().text(given) == masked);
    CHECK(SecretMasker().text(masked) == masked);
  }
  for (const char* harmless :
       {"-DUSE_TOKEN=ON -DHAVE_API_KEY=1 -DAPI_KEY= -O2", "-Rpass=inline", "CI_TOKEN=${CI_TOKEN}",
        "error: expected ';' before '}' token", "if (token==end) token = next();", "API_KEY="}) {
    CHECK(SecretMasker().text(harmless) == harmless);
  }
}

TEST_CASE("a secret in a command is masked to the end of its word") {
  CHECK(SecretMasker().words(Words{"cc", "-DAPI_KEY=a b", "--password", "x", "a.c"}) ==
        Words{"cc", "-DAPI_KEY=***", "--password", "***", "a.c"});
}

TEST_CASE("a value that was masked once is masked without its name") {
  SecretMasker masker;
  masker.word("-DAPI_KEY=\"hunter2\"");
  masker.word("-DSORT_KEY=double");
  CHECK(masker.text("error: 'hunter2' is no double") == "error: '***' is no double");
}

} // namespace flagman
