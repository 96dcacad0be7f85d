#include "support/json_writer.hpp"

#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <array>

namespace flagman {
namespace {

constexpr std::array<bool, 256> k_plain = [] {
  std::array<bool, 256> plain{};
  for (size_t byte = ' '; byte < 0x7f; ++byte) {
    plain.at(byte) = byte != '"' && byte != '\\';
  }
  return plain;
}();

// Writes the character at the start of `text`, which is not plain, and returns its length.
size_t write_special(std::string& out, std::string_view text) {
  const auto* start = reinterpret_cast<const llvm::UTF8*>(text.data());
  if (const size_t named = std::string_view("\"\\\n\t").find(text[0]); named != std::string::npos) {
    out += {'\\', "\"\\nt"[named]};
    return 1;
  }
  if (*start >= 0x80 && llvm::isLegalUTF8Sequence(start, start + text.size()) != 0) {
    const size_t length = llvm::getNumBytesForUTF8(*start);
    const bool is_c1_control = start[0] == 0xc2 && start[1] < 0xa0; // which a terminal would obey
    if (is_c1_control) {
      out += formatted("\\u{:04x}", start[1]);
    } else {
      out += text.substr(0, length);
    }
    return length;
  }
  out += formatted("\\u{:04x}", *start < 0x80 ? *start : 0xdc00 + *start);
  return 1;
}

} // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  // Such a key is the name of a variable. Those of flagman's formats are in lower case.
  m_key_names_secret = !name.empty() && name.front() < 'a' && names_a_secret(name, m_masking);
  m_text += m_spread_depth > 0 ? ": " : ":";
  m_after_key = true;
  return *this;
}

void JsonWriter::value(std::string_view text) {
  if (m_after_key && m_key_names_secret && !is_harmless_value(text)) {
    string(k_mask);
  } else {
    string(masked(text, m_masking));
  }
}

void JsonWriter::string(std::string_view text) {
  separate();
  m_text += '"';
  while (!text.empty()) {
    const auto* special = std::ranges::find_if(text, [](unsigned char c) { return !k_plain[c]; });
    const auto plain = static_cast<size_t>(special - text.begin());
    m_text += text.substr(0, plain);
    text.remove_prefix(plain);
    if (!text.empty()) {
      text.remove_prefix(write_special(m_text, text));
    }
  }
  m_text += '"';
}

void JsonWriter::value(std::span<const std::string> words) {
  array([&] {
    for (const std::string& word : masked(words, m_masking)) {
      string(word);
    }
  });
}

void JsonWriter::value(double number) {
  literal(formatted("{:.6f}", number));
}

std::string JsonWriter::take() {
  return std::exchange(m_text, {});
}

void JsonWriter::open(char bracket) {
  literal({&bracket, 1});
  ++m_depth;
  m_first = true;
}

void JsonWriter::close(char bracket) {
  const bool spread = m_depth-- <= m_spread_depth;
  if (spread && !m_first) {
    break_line();
  }
  m_text += bracket;
  m_first = false;
  if (m_depth == 0) {
    m_text += '\n';
  }
}

void JsonWriter::literal(std::string_view text) {
  separate();
  m_text += text;
}

void JsonWriter::separate() {
  if (std::exchange(m_after_key, false) || m_depth == 0) {
    return;
  }
  const bool first = std::exchange(m_first, false);
  if (!first) {
    m_text += ',';
  }
  if (m_depth <= m_spread_depth) {
    break_line();
  } else if (!first && m_spread_depth > 0) {
    m_text += ' ';
  }
}

void JsonWriter::break_line() {
  m_text += '\n';
  m_text.append(2 * static_cast<size_t>(m_depth), ' ');
}

} // namespace flagman
