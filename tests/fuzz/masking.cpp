// Masking any text twice gives what masking it once does, and no text shields a secret beside it.
#include "fuzz.hpp"
#include "inspecting/ingest/redactor.hpp"
#include "support/secrets.hpp"

#include <array>

void flagman::fuzz(std::string_view input) {
  constexpr std::string_view secret = "planted_4711";
  if (contains(input, "planted")) {
    return;
  }
  for (const Masking masking : {Masking::certain, Masking::possible}) {
    forget_secrets();
    const std::string once = masked(input, masking);
    require(masked(once, masking) == once);
  }

  const std::string_view before = input.substr(0, input.size() / 2);
  const std::string_view after = input.substr(before.size());
  const auto is_hidden = [&](std::string_view start, std::string_view end, Masking masking) {
    const std::string text = formatted("{}\n\n{}{}{} {}", before, start, secret, end, after);
    return !contains(masked(text, masking), secret);
  };
  constexpr std::array starts = {"-DAPI_KEY=", "-Wp,-DDB_PWD=", "--password ", "X-Api-Key: "};
  forget_secrets();
  require(is_hidden(starts.at(input.size() % starts.size()), "", Masking::possible));
  forget_secrets();
  require(is_hidden("https://me:", "@host/", Masking::certain));
  remember_secret(secret, Masking::certain);
  require(is_hidden("", "", Masking::certain));

  forget_secrets();
  static const Redactor redactor;
  const std::string rules = formatted("{}\nAPI_TOKEN = '{}'\n", input, secret);
  require(!contains(redactor.rule_file(rules), secret));
}
