#include "catch.hpp"
#include "state/small_cache.hpp"
#include "support/json_writer.hpp"
#include "support/secrets.hpp"

namespace flagman {
namespace {

struct Case {
  std::string_view given;
  std::string_view masked;
};

std::string freshly_masked(std::string_view text, Masking masking) {
  forget_secrets();
  std::string result = masked(text, masking);
  forget_secrets();
  return result;
}

} // namespace

TEST_CASE("what surely is a secret is masked everywhere") {
  for (const auto& [given, expected] : std::initializer_list<Case>{
           {"redis://ci:hunter2@cache:6379/0", "redis://ci:***@cache:6379/0"},
           {"redis://:hunter2@cache", "redis://:***@cache"},
           {"https://u:p@ss:w@host/a@b", "https://u:***@host/a@b"},
           {"https://u:ab/cd+e@host/a", "https://u:***@host/a"},
           {"a=http://u:1@h b=ftp://v:2@i", "a=http://u:***@h b=ftp://v:***@i"},
           {"Authorization: Bearer abc\nok", "Authorization: Bearer ***\nok"},
           {R"(-DH="authorization: Basic YTpi" -O2)", R"(-DH="authorization: Basic ***" -O2)"},
       }) {
    CHECK(freshly_masked(given, Masking::certain) == expected);
    CHECK(freshly_masked(given, Masking::possible) == expected);
    CHECK(freshly_masked(given, Masking::none) == given);
    CHECK(holds_mask(expected));
  }
  for (const char* harmless :
       {"https://host:8080/a@b", "ssh://git@host/repo", "file:///a:b@c", "http://[::a]/b@c",
        "redis://ci:${PASSWORD}@cache", "-DAPI_KEY=abc", "://", ""}) {
    CHECK(freshly_masked(harmless, Masking::certain) == harmless);
  }
}

TEST_CASE("a secret is known by its name") {
  for (const char* name : {"API_KEY", "-DAPI_KEY", "apiKey", "APIKEY", "PGPASSWORD", "DB_PASS",
                           "--auth-token", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN_2", "password"}) {
    CAPTURE(name);
    CHECK(names_a_secret(name, Masking::certain));
  }
  for (const char* name :
       {"KEY", "-DDB_PWD", "API_KEY_PROD", "DBPASS", "SECRETVALUE", "LICENCE", "Cookie"}) {
    CAPTURE(name);
    CHECK(names_a_secret(name, Masking::possible));
    CHECK_FALSE(names_a_secret(name, Masking::certain));
  }
  for (const char* name : {"KEY_SIZE", "TOKEN_FILE", "MAX_TOKENS", "-Rpass", "-fdump-pass", "PWD",
                           "HAVE_PASSWD_H", "TOKENIZER", "-ltoken", "-D", ""}) {
    CAPTURE(name);
    CHECK_FALSE(names_a_secret(name, Masking::possible));
  }
}

TEST_CASE("what may be a secret is masked in a line of text") {
  for (const auto& [given, expected] : std::initializer_list<Case>{
           {"g++ -DAPI_KEY=abc -c a.cpp", "g++ -DAPI_KEY=*** -c a.cpp"},
           {"g++ -D API_KEY=abc\r\n-O2", "g++ -D API_KEY=***\r\n-O2"},
           {R"(-DAPI_KEY=\"abc\" -O2)", R"(-DAPI_KEY=\"***\" -O2)"},
           {R"(-DAPI_KEY="\"a b\"" -O2)", R"(-DAPI_KEY="\"***\"" -O2)"},
           {R"('-DAPI_KEY="a b"' -O2)", R"('-DAPI_KEY="***"' -O2)"},
           {R"(-D"API_KEY"=abc -O2)", R"(-D"API_KEY"=*** -O2)"},
           {R"('-DAPI_KEY(x)=a b' -O2)", R"('-DAPI_KEY(x)=***' -O2)"},
           {"'-Wp,-DA,-DAPI_KEY=a b' -O2", "'-Wp,-DA,-DAPI_KEY=***' -O2"},
           {"-Xcompiler=-DDB_PWD=abc -O2", "-Xcompiler=-DDB_PWD=*** -O2"},
           {R"(["-DAPI_KEY=a b", "-O2"])", R"(["-DAPI_KEY=***", "-O2"])"},
           {"cmake -DDB_PASSWORD:STRING=abc ..", "cmake -DDB_PASSWORD:STRING=*** .."},
           {"tool --password abc --token -v", "tool --password *** --token -v"},
           {"curl -u me:abc host", "curl -u *** host"},
           {R"(env = { CI_TOKEN = "a b" })", R"(env = { CI_TOKEN = "***" })"},
           {"\"CI_TOKEN\"\t=   'a b'", "\"CI_TOKEN\"\t=   '***'"},
           {"API_KEY := abc", "API_KEY := ***"},
           {R"({"token": "a b", "x": 1})", R"({"token": "***", "x": 1})"},
           {"password: abc", "password: ***"},
           {"#  define\tAPI_KEY   \"abc\"", "#  define\tAPI_KEY   \"***\""},
           {"curl -H 'X-Api-Key: a b' host", "curl -H 'X-Api-Key: ***' host"},
           {"PRIVATE-TOKEN:abc", "PRIVATE-TOKEN:***"},
           {"Cookie: a=b; c=d", "Cookie: ***"},
           {"git clone https://abc@host/repo", "git clone https://***@host/repo"},
           {"http://cache|bearer-token=abc", "http://cache|bearer-token=***"},
           {"-DDB=me:abc@host", "-DDB=me:***@host"},
           {"using ghp_madeupmadeupmadeup.", "using ***"},
           {"-DSITE=q7Xk2mPz9RtB4vLw8NcY -O2", "-DSITE=*** -O2"},
           {"-----BEGIN PRIVATE KEY-----\nabc\n-----END", "-----BEGIN PRIVATE KEY-----***-----END"},
       }) {
    CHECK(freshly_masked(given, Masking::possible) == expected);
    CHECK(freshly_masked(expected, Masking::possible) == expected);
  }
  for (const char* harmless :
       {"-DUSE_TOKEN=ON -DHAVE_API_KEY=1 -DAPI_KEY= -O2", "-Rpass=inline", "CI_TOKEN=${CI_TOKEN}",
        "error: expected ';' before '}' token", "if (token==end) key = next();",
        "API_KEY=", "Token::next() in /opt/secret:/usr", "cannot find -ltoken: No such file",
        "-u main", "std::cout@GLIBCXX_3.4", "-DLAYOUT=MyKokkosView3DLayoutRight",
        "-DGIT_SHA=0f3a9c51d27be8046a1c93f5", "-I/opt/hdf5-q7xk2mpz9rtb4vlw8ncyq7xk2mpz/include"}) {
    CHECK(freshly_masked(harmless, Masking::possible) == harmless);
  }
}

TEST_CASE("a secret in a command is masked to the end of its word") {
  CHECK(masked(Words{"cc", "-DAPI_KEY=a b", "--password", "x", "a.c"}, Masking::possible) ==
        Words{"cc", "-DAPI_KEY=***", "--password", "***", "a.c"});
}

TEST_CASE("a value that was met once is masked without its name") {
  learn_secrets(Words{"-DAPI_KEY=\"hunter2\"", "-DSORT_KEY=double"});
  remember_secret("swordfish", Masking::certain);
  const std::string_view text = "'hunter2' is no double, nor 'swordfish' in swordfish.c";
  CHECK(masked(text, Masking::possible) == "'***' is no double, nor '***' in swordfish.c");
  CHECK(masked(text, Masking::certain) == "'hunter2' is no double, nor '***' in swordfish.c");
  forget_secrets();
}

TEST_CASE("JSON is masked before it is escaped") {
  remember_secret("made\\up\t1", Masking::certain);
  JsonWriter json;
  json.object([&] {
    json.field("note", "made\\up\t1");
    json.field("API_TOKEN", "ab");
  });
  CHECK(json.take() == "{\"note\":\"***\",\"API_TOKEN\":\"***\"}\n");
  forget_secrets();
}

TEST_CASE("a small cache keeps no secret") {
  const std::string directory = new_scratch_path("/");
  SmallCache cache(directory + "/answers", 1000);
  cache.store("plain", "https://host");
  cache.store("secret", "https://me:abc@host");
  CHECK(cache.find("plain") == "https://host");
  CHECK_FALSE(cache.find("secret"));
  CHECK_FALSE(contains(llvm::cantFail(read_file(directory + "/answers")), "me:"));
  remove_tree(directory);
}

} // namespace flagman
