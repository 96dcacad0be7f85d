#include "support/json_reader.hpp"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <array>
#include <charconv>
#include <cmath>

namespace flagman {
namespace {

constexpr int k_max_depth = 64;
constexpr std::string_view k_cut_short = "it ends in the middle of a value";

} // namespace

void JsonReader::object(llvm::function_ref<void(std::string_view key)> member) {
  std::string buffer;
  container('{', '}', [&] {
    const std::string_view key = string_in(buffer);
    if (take(':')) {
      member(key);
    } else {
      stop("expected ':'");
    }
  });
}

void JsonReader::array(llvm::function_ref<void()> element) {
  container('[', ']', element);
}

void JsonReader::read(std::string& text) {
  if (const std::string_view found = string_in(text); found.data() != text.data()) {
    text = found;
  }
}

void JsonReader::read(Words& words) {
  size_t count = 0;
  array([&] { read(count++ < words.size() ? words[count - 1] : words.emplace_back()); });
  words.resize(count);
}

std::string JsonReader::string() {
  std::string text;
  read(text);
  return text;
}

double JsonReader::number() {
  double value = 0;
  peek();
  const auto [end, fault] = std::from_chars(m_text.begin() + m_offset, m_text.end(), value);
  if (fault != std::errc() || std::isnan(value) || std::abs(value) >= 1e18) {
    stop("expected a value");
    return 0;
  }
  m_offset = static_cast<size_t>(end - m_text.begin());
  return value;
}

bool JsonReader::boolean() {
  peek();
  for (const std::string_view word : {"true", "false", "null"}) {
    if (m_text.substr(m_offset).starts_with(word)) {
      m_offset += word.size();
      return word == "true";
    }
  }
  stop("expected a value");
  return false;
}

void JsonReader::skip() {
  std::string buffer;
  switch (peek()) {
  case '{':
    object([&](std::string_view) { skip(); });
    break;
  case '[':
    array([&] { skip(); });
    break;
  case '"':
    string_in(buffer);
    break;
  case 't':
  case 'f':
  case 'n':
    boolean();
    break;
  default:
    number();
  }
}

char JsonReader::peek() {
  for (; ok() && m_offset < m_text.size(); ++m_offset) {
    const char c = m_text[m_offset];
    if (c != ' ' && c != '\n' && c != '\r' && c != '\t') {
      return c;
    }
  }
  return 0;
}

void JsonReader::stop(std::string_view problem) {
  if (ok()) {
    m_problem = m_offset < m_text.size() ? problem : k_cut_short;
  }
}

bool JsonReader::take(char wanted) {
  const bool present = peek() == wanted;
  m_offset += present ? 1 : 0;
  return present;
}

void JsonReader::container(char opening, char closing, llvm::function_ref<void()> item) {
  if (!take(opening)) {
    stop(opening == '{' ? "expected an object" : "expected an array");
  } else if (m_depth == k_max_depth) {
    stop("values nest deeper than the limit of 64");
  } else if (!take(closing)) {
    ++m_depth;
    do {
      item();
    } while (take(','));
    --m_depth;
    if (!take(closing)) {
      stop("expected ',' or a closing bracket");
    }
  }
}

std::string_view JsonReader::string_in(std::string& buffer) {
  if (!take('"')) {
    stop("expected a string");
    return "";
  }
  size_t quote = 0;
  for (bool escaped = false; ok(); escaped = true) {
    if (quote < m_offset) {
      quote = m_text.find('"', m_offset);
    }
    if (quote == std::string_view::npos) {
      m_offset = m_text.size();
      stop(k_cut_short);
      break;
    }
    std::string_view piece = m_text.substr(m_offset, quote - m_offset);
    piece = piece.substr(0, piece.find('\\'));
    m_offset += piece.size() + 1;
    const bool closed = m_offset > quote;
    if (!escaped && closed) {
      return piece;
    }
    buffer.resize(escaped ? buffer.size() : 0);
    buffer += piece;
    if (closed) {
      return buffer;
    }
    unescape(buffer);
  }
  return "";
}

// The backslash has been read, and at least a quote follows it somewhere.
void JsonReader::unescape(std::string& text) {
  const char kind = m_text[m_offset++];
  if (const size_t named = std::string_view("\"\\/bfnrt").find(kind); named != std::string::npos) {
    text += "\"\\/\b\f\n\r\t"[named];
    return;
  }
  if (kind != 'u') {
    stop("unknown escape in a string");
    return;
  }
  unsigned code = hex_digits();
  if (code >= 0xd800 && code < 0xdc00 && m_text.substr(m_offset).starts_with("\\u")) {
    m_offset += 2;
    code = 0x10000 + ((code & 0x3ff) << 10) + (hex_digits() & 0x3ff);
  }
  std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes{};
  char* end = bytes.data();
  if (code >= 0xdc80 && code <= 0xdcff) {
    text += static_cast<char>(code & 0xff);
  } else if (llvm::ConvertCodePointToUTF8(code, end)) {
    text.append(bytes.data(), end);
  } else {
    stop("half a surrogate pair in a string");
  }
}

unsigned JsonReader::hex_digits() {
  const llvm::StringRef digits = m_text.substr(m_offset, 4);
  unsigned code = 0;
  if (digits.size() < 4 || digits.getAsInteger(16, code)) {
    stop("expected four hex digits");
  }
  m_offset += digits.size();
  return code;
}

} // namespace flagman
