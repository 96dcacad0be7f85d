#include "planning/config/rule_file.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>

namespace flagman {
namespace {

// What reads the tables of [[KEY]], no two of which may share their `name`.
template <typename Item>
Field::Take tables_into(std::vector<Item>& items, TableReader& reader,
                        Item (*read)(TableReader&, const Node&), std::string Item::* name) {
  return [&items, &reader, read, name](const Node& list) {
    llvm::SmallDenseSet<llvm::StringRef, 64> names;
    items.reserve(list.count); // so that the names stay in place
    TableReader::each(list, [&](const Node& node) {
      const Item& item = items.emplace_back(read(reader, node));
      if (!names.insert(item.*name).second) {
        reader.complain(node, formatted(R"(a second {} is named "{}")", list.key, item.*name));
      }
    });
  };
}

bool is_owned_by(const FileStatus& status, const std::string& user, Facts& facts) {
  const bool is_number = user.find_first_not_of("0123456789") == std::string::npos;
  return (is_number ? user : facts.user_id_of(user)) == std::to_string(status.owner);
}

bool is_vouched_for(const std::string& path, const FileStatus& status, Facts& facts) {
  for (const std::string& entry : split(variable("FLAGMAN_TRUST"), ":,")) {
    // Anyone could have written a world-writable file, so its owner says nothing.
    if (contains(entry, "/")
            ? lies_in(real_path(entry), real_path(path))
            : !status.world_writable && is_owned_by(status, std::string(trim(entry)), facts)) {
      return true;
    }
  }
  return false;
}

// The file must not be world-writable, and must belong to the user, root or the owner of flagman,
// unless FLAGMAN_TRUST lists its path, a directory above it, or its owner.
Status check_trust(const std::string& path, const FileStatus& status, Facts& facts) {
  const bool good_owner =
      status.owner == 0 || status.owner == user_id() ||
      status.owner == file_status(own_executable()).value_or(FileStatus{}).owner;
  if ((good_owner && !status.world_writable) || is_vouched_for(path, status, facts)) {
    return success();
  }
  if (status.world_writable) {
    return fail(
        "{} is world-writable, and a rule file can run code; run chmod o-w on it, or list its "
        "path in FLAGMAN_TRUST",
        path);
  }
  return fail(
      "{} belongs to user {}, and a rule file can run code; if you trust it, list its path or "
      "its owner in FLAGMAN_TRUST",
      path, status.owner);
}

// A bare version is the oldest that will do, as in CMake.
void check_release(TableReader& reader, const Node& node) {
  const std::string text = reader.string(node);
  const std::string wanted = is_version(text) ? ">=" + text : text;
  if (!reader.checked(node, VersionRange::parse(wanted)).includes(FLAGMAN_VERSION)) {
    reader.complain(node, formatted("this file requires flagman {}, and this is flagman {}", wanted,
                                    FLAGMAN_VERSION));
  }
}

} // namespace

Result<RuleFile> read_rule_file(const Node& root, std::string_view path, std::string_view keys) {
  TableReader reader(path);
  // These two are checked first, since they explain any key that is unknown here.
  if (const Node* release = std::ranges::find(root, "requires", &Node::key);
      release != root.end()) {
    check_release(reader, *release);
  }
  const Node* format = std::ranges::find(root, "format", &Node::key);
  if (format != root.end() && format->kind != Node::Kind::integer) {
    reader.complain(*format, "format takes a whole number, without quotes");
  } else if (format != root.end() && format->text != std::to_string(k_rule_format)) {
    reader.complain(
        *format, formatted("this flagman reads format = {}; a later format needs a later flagman",
                           k_rule_format));
  }
  RuleFile file = {.path = std::string(path)};
  const auto reference = [&](const Node& node) {
    return Reference{reader.string(node),
                     formatted("{}:{}:{}", path, node.line, node.value_column)};
  };
  const auto add_use = [&](const Node& name) { file.use.push_back(reference(name)); };
  const auto add_disable = [&](const Node& name) { file.disable.push_back(reference(name)); };
  const auto read_speed = [&](const Node& list) {
    file.speed = reader.checked(list, parse_speedups(join(reader.strings(list), ",")));
  };
  const auto read_memory = [&](const Node& size) {
    file.memory = reader.checked(size, parse_memory_budget(reader.string(size)));
  };
  const auto skip = [](const Node&) {};
  Fields fields = {{"format", skip},
                   {"requires", skip},
                   {"machine", [&](const Node& name) { file.machine = reference(name); }},
                   {"use", [&](const Node& list) { TableReader::each(list, add_use); }},
                   {"disable", [&](const Node& list) { TableReader::each(list, add_disable); }},
                   {"chain", [&](const Node& list) { file.chain = reader.strings(list); }},
                   {"speed", read_speed},
                   {"memory", read_memory},
                   {"stamp", [&](const Node& truth) { file.stamp = reader.boolean(truth); }},
                   {"rule", tables_into(file.rules, reader, read_rule, &Rule::id)},
                   {"profile", tables_into(file.profiles, reader, read_profile, &Profile::name)},
                   {"hazard", tables_into(file.hazards, reader, read_hazard, &Hazard::id)},
                   {"failure", tables_into(file.failures, reader, read_failure, &FailureKind::id)},
                   {"test", tables_into(file.tests, reader, read_rule_test, &RuleTest::name)}};
  for (Field& field : fields) {
    if (!keys.empty() && !listed(keys, field.name)) {
      field.target = skip;
    }
  }
  reader.table(root, fields);
  TRY_STATUS(reader.finish());
  return file;
}

Result<RuleFile> parse_rule_file(std::string_view text, std::string_view path) {
  const Document document = TRY(Document::parse(text, path));
  RuleFile file = TRY(read_rule_file(document.root, path));
  file.digest = digest(text);
  return file;
}

Result<std::optional<RuleFile>> load_rule_file(const std::string& path, Provenance provenance,
                                               Facts& facts) {
  const bool discovered = provenance == Provenance::discovered;
  const File file =
      TRY(discovered ? File::open_if_present(path) : File::open(path, File::Mode::read));
  if (!file) {
    return std::nullopt;
  }
  const FileStatus status = TRY(file.status());
  if (discovered) {
    TRY_STATUS(check_trust(path, status, facts));
  }
  return TRY(parse_rule_file(TRY(file.read(k_max_rule_file_bytes)), path));
}

} // namespace flagman
