#include "planning/policy/failure.hpp"

#include <algorithm>

namespace flagman {
namespace {

// The name in the first {NAME} of `text`, as a view into it; empty when there is none.
std::string_view first_placeholder(std::string_view text) {
  for (size_t open = text.find('{'); open != std::string_view::npos;
       open = text.find('{', open + 1)) {
    const size_t close = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", open + 1);
    if (close != std::string_view::npos && close > open + 1 && text[close] == '}') {
      return text.substr(open + 1, close - open - 1);
    }
  }
  return {};
}

class FailureReader {
public:
  FailureReader(TableReader& reader, const Node& node)
      : m_reader(reader), m_kind{.origin = reader.origin(node)},
        m_is_builtin(m_kind.origin.file.starts_with("rules/")) {}

  FailureKind read(const Node& node) && {
    FailureCase own;
    const Node* cases = nullptr;
    const auto add_lookup = [&](const Node& table) { read_lookup(table); };
    Fields fields = {{"id", &m_kind.id},
                     {"link", &m_kind.link},
                     {"general", &m_kind.general},
                     {"lookup", [&](const Node& tables) { m_reader.entries(tables, add_lookup); }},
                     {"case", &cases}};
    append(fields, fields_of(own));
    m_reader.table(node, fields, "id why fix");
    if (cases != nullptr) {
      TableReader::each(*cases, [&](const Node& table) { read_case(table, own); });
    } else if (own.signatures.empty()) {
      m_reader.complain(node, "a failure needs signatures");
    }
    m_kind.cases.push_back(std::move(own));
    std::ranges::for_each(m_texts, [&](const Node* text) { check_placeholders(*text); });
    return std::move(m_kind);
  }

private:
  void read_case(const Node& table, const FailureCase& own) {
    FailureCase& added = m_kind.cases.emplace_back(FailureCase{.why = own.why,
                                                               .fix = own.fix,
                                                               .role = own.role,
                                                               .look = own.look,
                                                               .likely = own.likely,
                                                               .external = own.external});
    m_reader.table(table, fields_of(added));
    if (added.spack.empty() && added.fix == own.fix) {
      added.spack = own.spack;
    }
    if (added.signatures.empty() && own.signatures.empty()) {
      m_reader.complain(table, "this case needs signatures, since its failure has none");
    }
  }

  // Those that a failure and its cases share.
  Fields fields_of(FailureCase& target) {
    return {{"signatures", [&](const Node& n) { read_signatures(n, target.signatures); }},
            {"signature", [&](const Node& n) { read_signatures(n, target.signatures); }},
            {"except", [&](const Node& n) { target.except = read_list(n); }},
            {"near", [&](const Node& n) { target.near = read_list(n); }},
            {"unless_near", [&](const Node& n) { target.unless_near = read_list(n); }},
            {"below", [&](const Node& n) { target.below = read_list(n); }},
            {"mentions", [&](const Node& n) { target.mentions = read_list(n); }},
            {"command", [&](const Node& n) { target.command = read_list(n); }},
            {"where", [&](const Node& n) { target.where = read_tests(n); }},
            {"every", [&](const Node& n) { target.every = read_tests(n); }},
            {"same", &target.same},
            {"ascending", &target.ascending},
            {"why", [&](const Node& n) { target.why = read_text(n); }},
            {"fix", [&](const Node& n) { target.fix = read_text(n); }},
            {"rule", [&](const Node& n) { target.rule = read_text(n); }},
            {"spack", [&](const Node& n) { target.spack = read_texts(n); }},
            {"doing", [&](const Node& n) { target.doing = read_text(n); }},
            {"try", [&](const Node& n) { target.tries = read_candidates(n); }},
            {"try_compiling", [&](const Node& n) { target.tries_compiling = read_candidates(n); }},
            {"role", [&](const Node& n) { target.role = read_name<LineRole>(n); }},
            {"look", [&](const Node& n) { target.look = read_name<Look>(n); }},
            {"likely", &target.likely},
            {"external", &target.external},
            {"last", &target.is_last},
            {"heading", &target.is_heading},
            {"final", &target.is_final}};
  }

  // Its placeholders are checked when all captures are known.
  std::string read_text(const Node& node) {
    m_texts.push_back(&node);
    return m_reader.string(node);
  }

  Words read_texts(const Node& node) {
    Words texts;
    TableReader::each(node, [&](const Node& element) { texts.push_back(read_text(element)); });
    return texts;
  }

  template <NamedEnum Enum>
  Enum read_name(const Node& node) {
    const Words choices(k_names_of<Enum>.begin() + 1, k_names_of<Enum>.end());
    return named<Enum>(m_reader.choice(node, join(choices, " ")));
  }

  // A test has compiled the built-in expressions, so a failed compile need not wait for that.
  Regex read_regex(const Node& node, std::string_view source, Regex::LetterCase letter_case) {
    Regex regex(source, letter_case);
    if (const std::string fault = m_is_builtin ? "" : regex.fault(); !fault.empty()) {
      m_reader.complain(node, formatted("this is no regular expression: {}", fault));
    }
    append(m_captures, regex.group_names());
    return regex;
  }

  Regex read_expression(const Node& node, bool is_for_every_line) {
    Regex regex = read_regex(node, m_reader.string(node), Regex::LetterCase::ignored);
    if (is_for_every_line && !m_is_builtin && regex.occurs_in("")) {
      m_reader.complain(node, "this needs no text to match, so it says nothing of a line");
    }
    return regex;
  }

  std::vector<Regex> read_list(const Node& node) {
    std::vector<Regex> list;
    TableReader::each(node, [&](const Node& element) {
      list.push_back(read_expression(element, node.key == "mentions"));
    });
    return list;
  }

  // Each is an expression, or a table that has one under `match`.
  void read_signatures(const Node& node, std::vector<FailureSignature>& signatures) {
    TableReader::each(node, [&](const Node& element) {
      const Node* match = &element;
      std::string example;
      std::string near_miss;
      if (element.kind == Node::Kind::table) {
        m_reader.table(element,
                       {{"match", &match}, {"example", &example}, {"near_miss", &near_miss}},
                       "match");
      }
      signatures.push_back({read_expression(*match, true), m_reader.origin(*match),
                            std::move(example), std::move(near_miss)});
    });
  }

  // Texts, or a table of them by language.
  std::vector<Candidates> read_candidates(const Node& node) {
    if (node.kind != Node::Kind::table) {
      return {{"", read_texts(node)}};
    }
    std::vector<Candidates> all;
    const auto add = [&](const Node& entry) {
      all.push_back({std::string(entry.key), read_texts(entry)});
    };
    m_reader.table(node, {{"c", add}, {"c++", add}, {"cuda", add}, {"hip", add}, {"fortran", add}});
    return all;
  }

  std::vector<NamedRegex> read_tests(const Node& node) {
    std::vector<NamedRegex> tests;
    m_reader.entries(node, [&](const Node& entry) {
      tests.push_back({std::string(entry.key),
                       read_regex(entry, m_reader.string(entry), Regex::LetterCase::matters)});
    });
    return tests;
  }

  void read_lookup(const Node& node) {
    Lookup& lookup = m_kind.lookups.emplace_back(Lookup{.name = std::string(node.key)});
    m_captures.push_back(lookup.name);
    const auto add_row = [&](const Node& row) {
      lookup.rows.push_back(
          {m_reader.string(row), read_regex(row, row.key, Regex::LetterCase::matters)});
    };
    const auto add_rows = [&](const Node& rows) { m_reader.entries(rows, add_row); };
    m_reader.table(node, {{"of", &lookup.of}, {"rows", add_rows}}, "of rows");
  }

  void check_placeholders(const Node& node) {
    std::string_view rest = node.text;
    for (std::string_view name = first_placeholder(rest); !name.empty();
         name = first_placeholder(rest)) {
      if (!has(m_captures, name)) {
        m_reader.complain(node, formatted("no group or lookup of this failure is named {}", name));
      }
      rest.remove_prefix(static_cast<size_t>(name.end() - rest.begin()));
    }
  }

  TableReader& m_reader;
  FailureKind m_kind;
  bool m_is_builtin;
  // Those that flagman adds; docs/diagnosis.md explains them.
  Words m_captures = {"source", "foreign_header", "spack_package", "spack_flags"};
  std::vector<const Node*> m_texts;
};

} // namespace

FailureKind read_failure(TableReader& reader, const Node& node) {
  return FailureReader(reader, node).read(node);
}

std::optional<std::string> filled_in(std::string_view text, const Variables& captures) {
  std::string result;
  for (std::string_view name = first_placeholder(text); !name.empty();
       name = first_placeholder(text)) {
    const auto capture = captures.find(name);
    if (capture == captures.end()) {
      return std::nullopt;
    }
    const size_t brace = static_cast<size_t>(name.begin() - text.begin()) - 1;
    result.append(text.substr(0, brace)).append(capture->second);
    text.remove_prefix(brace + name.size() + 2);
  }
  return result.append(text);
}

} // namespace flagman
