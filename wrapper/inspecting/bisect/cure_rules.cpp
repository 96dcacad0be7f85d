#include "inspecting/bisect/cure_rules.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <chrono>

namespace flagman {
namespace {

constexpr std::chrono::days k_rule_lifetime(180);

// TOML holds only UTF-8, so in a name that is not, a wildcard stands for each byte beyond ASCII.
std::string glob_for(std::string_view path) {
  std::string glob = backslash_before(k_glob_characters, path);
  if (!llvm::json::isUTF8(path)) {
    std::ranges::replace_if(glob, [](char byte) { return !llvm::isASCII(byte); }, '?');
  }
  return glob;
}

std::string reason_for(size_t file_count, const Cure& cure) {
  Words forgone;
  for (const Remedy& remedy : cure) {
    if (!remedy.without.empty()) {
      forgone.push_back(remedy.without);
    }
  }
  const std::string how =
      forgone.empty() ? "with these options" : "without " + join(forgone, " and ");
  return formatted("flagman bisect found that a test fails unless {} compiled {}.",
                   file_count == 1 ? "this file is" : "these files are", how);
}

} // namespace

// A relative glob serves every copy of the project, but matches any path that ends the same way.
std::string glob_apart(const std::string& path, std::string_view project, const Words& namesakes) {
  for (std::string_view base = project; base.size() > 1; base = parent_path(base)) {
    if (!path.starts_with(join_path(base, ""))) {
      continue;
    }
    std::string glob = glob_for(path.substr(base.size() + 1));
    const auto matches = [&](const std::string& other) { return path_glob_matches(glob, other); };
    if (std::ranges::count_if(namesakes, matches) == 1) {
      return glob;
    }
  }
  return glob_for(path);
}

// Intel's compilers share their version numbers but not their optimisers.
std::string rule_name_of(const Compiler& compiler) {
  if (compiler.family == Family::intel && !compiler.name.empty()) {
    return compiler.name;
  }
  return std::string(name_of(compiler.family));
}

std::string new_id(std::string_view words, Words& taken) {
  const std::string plain = slug(words);
  std::string id = plain;
  for (int number = 2; has(taken, id); ++number) {
    id = formatted("{}-{}", plain, number);
  }
  taken.push_back(id);
  return id;
}

Words ids_taken_in(const Policy& policy) {
  Words ids;
  std::ranges::transform(policy.rules, std::back_inserter(ids), &Rule::id);
  std::ranges::transform(policy.disabled, std::back_inserter(ids), &Reference::name);
  return ids;
}

CureRules::CureRules(std::span<const Suspect> suspects, std::string_view project,
                     const Policy& policy, std::string expires, const Words& other_sources)
    : m_suspects(suspects), m_taken_ids(ids_taken_in(policy)), m_expires(std::move(expires)) {
  std::map<std::string_view, Words> namesakes;
  for (const std::string& source : other_sources) {
    namesakes[file_name(source)].push_back(source);
  }
  for (const Suspect& suspect : suspects) {
    namesakes[file_name(suspect.path)].push_back(suspect.path);
  }
  for (const Suspect& suspect : suspects) {
    m_globs.push_back(glob_apart(suspect.path, project, namesakes[file_name(suspect.path)]));
  }
}

Rule CureRules::rule_for(std::span<const size_t> files, const Cure& cure, Words& taken_ids) const {
  const Suspect& first = m_suspects[files.front()];
  Clause clause = {{.key = find_condition_key("source")}};
  for (const size_t file : files) {
    clause.front().values.push_back(m_globs[file]);
  }
  if (first.compiler.family != Family::unknown) {
    clause.push_back({find_condition_key("compiler"), {rule_name_of(first.compiler)}});
  }
  if (!first.compiler.version.empty()) {
    clause.push_back({find_condition_key("version"), {first.compiler.version}});
  }
  Rule rule = {.id = new_id(with_extension(file_name(first.path), "") + " workaround", taken_ids),
               .why = reason_for(files.size(), cure),
               .expires = m_expires,
               .guard = {.when = {clause}}};
  for (const Remedy& remedy : cure) {
    append(rule.options.add, remedy.add);
    append(rule.options.remove, remedy.remove);
  }
  return rule;
}

std::string CureRules::text_for(const Treatment& treatment) const {
  std::map<std::tuple<std::string, std::string, Cure>, std::vector<size_t>> groups;
  for (const auto& [file, cure] : treatment) {
    const Compiler& compiler = m_suspects[file].compiler;
    groups[{rule_name_of(compiler), compiler.version, cure}].push_back(file);
  }
  Words taken_ids = m_taken_ids;
  Words texts;
  for (const auto& [key, files] : groups) {
    texts.push_back(rule_text(rule_for(files, std::get<Cure>(key), taken_ids)));
  }
  return join(texts, "\n");
}

std::string expiry_date(double seconds) {
  using namespace std::chrono;
  const sys_seconds written{std::chrono::seconds(static_cast<int64_t>(seconds))};
  const year_month_day date(floor<days>(written) + k_rule_lifetime);
  return formatted("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                   static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

Result<std::string> with_rules(const std::string& old, std::string_view rules,
                               const std::string& path) {
  std::string addition = formatted("\n{}", rules);
  if (old.empty()) {
    addition.insert(0, formatted("format = {}\n", k_rule_format));
  } else if (!old.ends_with('\n')) {
    addition.insert(0, "\n");
  }
  if (contains(old, "\r\n")) {
    addition = replace_all(addition, "\n", "\r\n");
  }
  if (Result<RuleFile> whole = parse_rule_file(old + addition, path); !whole) {
    return fail("the rule cannot be added to the end of {}: {}", path,
                take_failure(whole.takeError()).message);
  }
  return old + addition;
}

Status append_rules(const std::string& path, std::string_view rules) {
  const File file = TRY(File::open_if_present(path));
  const std::string old = file ? TRY(file.read()) : std::string();
  const std::string whole = TRY(with_rules(old, rules, path));
  return TRY(File::open(path, File::Mode::append))
      .write(std::string_view(whole).substr(old.size()));
}

} // namespace flagman
