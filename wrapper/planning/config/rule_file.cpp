#include "planning/config/rule_file.hpp"

#include "planning/config/trust.hpp"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr std::string_view k_keys =
    "format machine use disable chain speed memory rule profile hazard failure";

// Reads the tables of [[KEY]], no two of which may share their `name`.
template <typename Item>
void read_tables(TableReader& reader, const Node& list, std::vector<Item>& items,
                 Item (*read)(TableReader&, const Node&), std::string Item::* name) {
  llvm::SmallDenseSet<llvm::StringRef, 64> names;
  items.reserve(list.count); // so that the names stay in place
  TableReader::each(list, [&](const Node& node) {
    const Item& item = items.emplace_back(read(reader, node));
    if (!names.insert(item.*name).second) {
      reader.complain(node, formatted(R"(a second {} is named "{}")", list.key, item.*name));
    }
  });
}

void read_entry(TableReader& reader, const Node& entry, RuleFile& file) {
  const auto reference = [&](const Node& node) {
    return Reference{reader.string(node),
                     formatted("{}:{}:{}", file.path, node.line, node.value_column)};
  };
  if (entry.key == "machine") {
    file.machine = reference(entry);
  } else if (entry.key == "use" || entry.key == "disable") {
    TableReader::each(entry, [&](const Node& name) {
      (entry.key == "use" ? file.use : file.disable).push_back(reference(name));
    });
  } else if (entry.key == "chain") {
    file.chain = reader.strings(entry);
  } else if (entry.key == "speed") {
    file.speed = read_speedups(reader, entry);
  } else if (entry.key == "memory") {
    file.memory = read_memory_budget(reader, entry);
  } else if (entry.key == "rule") {
    read_tables(reader, entry, file.rules, read_rule, &Rule::id);
  } else if (entry.key == "profile") {
    read_tables(reader, entry, file.profiles, read_profile, &Profile::name);
  } else if (entry.key == "hazard") {
    read_tables(reader, entry, file.hazards, read_hazard, &Hazard::id);
  } else if (entry.key == "failure") {
    read_tables(reader, entry, file.failures, read_failure, &FailureKind::id);
  }
}

} // namespace

Result<RuleFile> read_rule_file(const Node& root, std::string_view path, std::string_view keys) {
  TableReader reader(path);
  // Checked first, since a newer format explains any key that is unknown here. Its absence means 1.
  const Node* format = std::ranges::find(root, "format", &Node::key);
  if (format != root.end() && format->kind != Node::Kind::integer) {
    reader.complain(*format, "format takes a whole number, without quotes");
  } else if (format != root.end() && format->text != std::to_string(k_rule_format)) {
    reader.complain(
        *format, formatted("this flagman reads format = {}; a later format needs a later flagman",
                           k_rule_format));
  }
  RuleFile file = {.path = std::string(path)};
  reader.table(root, k_keys, "", [&](const Node& entry) {
    if (keys.empty() || listed(keys, entry.key)) {
      read_entry(reader, entry, file);
    }
  });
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
  RuleFile content = TRY(parse_rule_file(TRY(file.read(k_max_rule_file_bytes)), path));
  return content;
}

} // namespace flagman
