#include "inspecting/ingest/redactor.hpp"

#include "planning/policy/document.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/secrets.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view k_user = "user";
constexpr std::string_view k_home = "/home/user";
// A shorter name is part of many an ordinary word, as "ann" is of "cannot".
constexpr size_t k_shortest_name_anywhere = 5;
constexpr size_t k_shortest_name_in_paths = 3;
// The values of these keys are flagman's own words, which a reader of the bundle has to recognise.
constexpr std::string_view k_own_values = R"("step" "action" "severity" "language" "dialect")";

// Whether what stands at `at` is the home directory or the name, and not just the same letters.
bool means_the_user(llvm::StringRef text, size_t at, std::string_view name) {
  const llvm::StringRef before = text.take_front(at);
  const llvm::StringRef after = text.drop_front(at + name.size());
  if (name.starts_with('/')) {
    return after.empty() || !llvm::isAlnum(after.front());
  }
  const bool stands_alone = (before.empty() || !llvm::isAlpha(before.back())) &&
                            (after.empty() || !llvm::isAlpha(after.front()));
  const size_t word_start = before.find_last_of(" \t\n") + 1; // 0 if there is no blank
  const std::string_view word = text.slice(word_start, text.find_first_of(" \t\n", at));
  const bool is_in_path = contains_any(llvm::StringRef(word).rtrim('.'), "/-_=.@0123456789");
  // As "ian" is in -fconvert=big-endian and hamiltonian.f90.
  const llvm::StringRef rest = after.take_until(llvm::isSpace);
  const bool is_within_a_term =
      !before.empty() && llvm::isAlpha(before.back()) && !contains_any(rest, "/@") &&
      (rest.contains('.') ||
       (word.starts_with("-") && !contains(word, "/") &&
        !(word.starts_with("-d") && before.substr(word_start).contains('='))));
  return name.size() >= k_shortest_name_anywhere || stands_alone ||
         (name.size() >= k_shortest_name_in_paths && is_in_path && !is_within_a_term);
}

// In any letter case.
std::string with_name_replaced(std::string_view text, std::string_view name,
                               std::string_view replacement) {
  const std::string lowered = lower(text);
  std::string result;
  size_t copied = 0;
  for (size_t at = lowered.find(name); at != npos; at = lowered.find(name, at + 1)) {
    if (at >= copied && means_the_user(lowered, at, name)) {
      result.append(text.substr(copied, at - copied)).append(replacement);
      copied = at + name.size();
    }
  }
  return result.append(text.substr(copied));
}

bool is_table(const Node& node) {
  return node.kind == Node::Kind::table;
}

} // namespace

Redactor::Redactor() {
  add_home(variable("HOME"));
  add_home(real_path(variable("HOME")));
  add_name(variable("USER"));
  add_name(variable("LOGNAME"));
  add_name(variable("SUDO_USER"));
  // A static program cannot ask the name service.
  for (const std::string& line : split(read_file_or_empty("/etc/passwd"), "\n")) {
    const Words fields = split(line, ":");
    if (fields.size() > 2 && fields[2] == std::to_string(user_id())) {
      add_name(fields[0]);
    }
  }
}

void Redactor::add_home(std::string_view directory) {
  const std::string home = llvm::StringRef(directory).rtrim('/').lower();
  if (home.starts_with('/')) {
    m_homes.insert(home);
    add_name(file_name(home));
  }
}

// The others name nobody, and are ordinary words of a build.
void Redactor::add_name(std::string_view name) {
  if (!name.empty() && !listed("user root home tmp", lower(name))) {
    m_names.insert(lower(name));
  }
}

void Redactor::learn_from(const Record& record) {
  add_owner_of(record.directory);
  learn_secrets(record);
  record_line(record, Masking::possible); // which remembers its secrets
  m_redacted.clear();
}

void Redactor::name_root(const std::string& directory, std::string_view name) {
  if (directory.size() > 1) {
    m_roots.emplace(directory, name);
  }
}

std::string Redactor::line_of(Record record) {
  record.freshness = {}; // a digest lets a guess at a secret be checked
  return json(record_line(record, Masking::possible));
}

// Someone else may have built it, in a directory such as /home/NAME.
void Redactor::add_owner_of(std::string_view directory) {
  const Words steps = split(lower(directory), "/");
  for (size_t i = 0; i + 1 < steps.size(); ++i) {
    // NERSC files its users under their first letters.
    const size_t name = steps[i + 1].size() == 1 ? i + 2 : i + 1;
    if (listed("home homes users", steps[i]) && name < steps.size() &&
        !m_homes.contains("/" + join(std::span(steps).first(i + 1), "/"))) {
      add_name(steps[name]);
    }
  }
}

std::string Redactor::text(std::string_view text) const {
  std::string result = masked(text, Masking::possible);
  for (const auto& [directory, name] : m_roots) {
    result = with_directory_replaced(result, directory, name);
  }
  return without_user(std::move(result));
}

std::string Redactor::without_user(std::string text) const {
  for (const std::string& home : m_homes) {
    text = with_name_replaced(text, home, k_home);
  }
  for (const std::string& name : m_names) {
    text = with_name_replaced(text, name, k_user);
  }
  return text;
}

std::string Redactor::json(std::string_view json) {
  std::string result;
  std::string_view key;
  for (size_t quote = json.find('"'); quote != npos; quote = json.find('"')) {
    result += json.substr(0, quote);
    json.remove_prefix(quote);
    JsonReader reader(json);
    const std::string value = reader.string();
    const std::string_view written = json.substr(0, std::max<size_t>(reader.offset(), 1));
    json.remove_prefix(written.size());
    if (json.starts_with(':')) {
      key = written;
    }
    if (json.starts_with(':') || listed(k_own_values, key)) {
      result += written;
      continue;
    }
    const auto [known, is_new] = m_redacted.try_emplace(written);
    if (is_new) {
      known->second = string_of(value);
    }
    result += known->second;
  }
  return result.append(json);
}

// Redacted, as a string of JSON, which is one of TOML too.
std::string Redactor::string_of(std::string_view text) const {
  JsonWriter writer(0, Masking::none);
  writer.value(this->text(text));
  return writer.take();
}

std::string Redactor::toml_key(const Node& node) const {
  const std::string key = text(masked_word(node.key, "", Masking::possible));
  const auto is_bare = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '-'; };
  return !key.empty() && std::ranges::all_of(key, is_bare) ? key : string_of(key);
}

std::string Redactor::toml_value(const Node& node, bool is_secret) const {
  if (is_table(node)) {
    return formatted("{{ {} }}", join(toml_members(node, is_secret), ", "));
  }
  if (node.kind == Node::Kind::array) {
    Words elements;
    std::string_view previous;
    for (const Node& element : node) {
      elements.push_back(
          toml_value(element, is_secret || introduces_secret(previous, element.text)));
      previous = element.text;
    }
    return formatted("[{}]", join(elements, ", "));
  }
  if (node.kind == Node::Kind::other || (is_secret && !is_harmless_value(node.text))) {
    remember_secret(node.text, Masking::possible);
    return string_of(k_mask);
  }
  if (node.kind != Node::Kind::string) {
    return std::string(node.text);
  }
  // Any other string may be one word of a command, with spaces in its value.
  const bool is_prose = listed("why fix warn deny", node.key);
  return string_of(is_prose ? node.text : masked_word(node.text, "", Masking::possible));
}

// Each as "key = value".
Words Redactor::toml_members(const Node& table, bool is_secret) const {
  const auto is_secret_name = [](std::string_view name) {
    return !contains(name, "=") && names_a_secret(name, Masking::possible);
  };
  // [[profile.run]] has the name of a variable under one key, and its value under another.
  const Node* name = std::ranges::find(table, "name", &Node::key);
  const bool sets_secret = name != table.end() && is_secret_name(name->text);
  Words members;
  for (const Node& member : table) {
    const bool holds_secret =
        is_secret || is_secret_name(member.key) || (sets_secret && member.key == "value");
    members.push_back(formatted("{} = {}", toml_key(member), toml_value(member, holds_secret)));
  }
  return members;
}

std::string Redactor::rule_file(std::string_view toml) const {
  const std::optional<Document> document = optional_of(Document::parse(toml, ""));
  if (!document) {
    return "# This file is no longer valid TOML, so it is left out.\n";
  }
  std::string settings;
  std::string tables;
  for (const Node& node : document->root) {
    const bool is_secret = names_a_secret(node.key, Masking::possible);
    if (node.kind != Node::Kind::array || node.count == 0 || !std::ranges::all_of(node, is_table)) {
      settings += formatted("{} = {}\n", toml_key(node), toml_value(node, is_secret));
      continue;
    }
    // Records know a rule by its line in the original.
    for (const Node& table : node) {
      tables += formatted("\n[[{}]] # line {}\n{}\n", toml_key(node), table.line,
                          join(toml_members(table, is_secret), "\n"));
    }
  }
  return settings + tables;
}

} // namespace flagman
