// A rule file: loaded, and then applied to a compile and to a link.
#include "fuzz.hpp"
#include "planning/config/rule_file.hpp"
#include "planning/plan/plan.hpp"

void flagman::fuzz(std::string_view input) {
  const std::optional<RuleFile> file = optional_of(parse_rule_file(input, "fuzz.toml"));
  if (!file) {
    return;
  }
  Facts facts;
  Profiles profiles;
  profiles.add(file->profiles);
  optional_of(profiles.detect(facts, "login1"));
  const Policy policy = {.rules = file->rules};
  policy.digest();
  for (const char* line : {"nvcc -O2 -DA=1 -Xcompiler -fPIC -c a.cu", "g++ a.cpp b.c -lm -o app"}) {
    optional_of(make_plan({split(line, " "), "/none"}, policy, facts, "/scratch"));
  }
}
