#include "inspecting/report/redactor.hpp"

#include "inspecting/diagnose/output_lines.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

constexpr std::string_view k_user = "user";
constexpr std::string_view k_home = "/home/user";

// Replaces `word` where no letter or digit touches it, so that "ann" leaves "scanner" alone.
std::string with_word_replaced(std::string_view text, std::string_view word,
                               std::string_view replacement) {
  std::string result;
  size_t copied = 0;
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    // A path may follow an option directly, as in -I/home/me.
    const bool starts = at == 0 || !llvm::isAlnum(text[at - 1]) || word.starts_with('/');
    const bool ends = end == text.size() || !llvm::isAlnum(text[end]);
    if (starts && ends && at >= copied) {
      result.append(text.substr(copied, at - copied)).append(replacement);
      copied = end;
    }
  }
  return result.append(text.substr(copied));
}

} // namespace

Redactor::Redactor() {
  add_home(variable("HOME"));
  add_home(real_path(variable("HOME")));
  add_name(variable("USER"));
  add_name(variable("LOGNAME"));
  // A static program cannot ask the name service.
  for (const std::string& line : split(read_file_or_empty("/etc/passwd"), "\n")) {
    const Words fields = split(line, ":");
    if (fields.size() > 2 && fields[2] == std::to_string(user_id())) {
      add_name(fields[0]);
    }
  }
}

void Redactor::add_home(std::string_view directory) {
  const std::string home = llvm::StringRef(directory).rtrim('/').str();
  if (home.starts_with('/')) {
    m_homes.insert(home);
    add_name(file_name(home));
  }
}

// The last three name nobody, and are ordinary words of a build.
void Redactor::add_name(std::string_view name) {
  if (!name.empty() && name != k_user && !listed("root home tmp", name)) {
    m_names.emplace(name);
  }
}

void Redactor::learn_from(const Record& record) {
  // Someone else may have built it.
  const Words steps = split(record.directory, "/");
  for (size_t i = 0; i + 1 < steps.size(); ++i) {
    // NERSC files its users under their first letters.
    const size_t name = steps[i + 1].size() == 1 ? i + 2 : i + 1;
    if (listed("home homes users Users", steps[i]) && name < steps.size() &&
        !m_homes.contains("/" + join(std::span(steps).first(i + 1), "/"))) {
      add_name(steps[name]);
    }
  }
  Record copy = record;
  mask_secrets(copy);
}

void Redactor::mask_secrets(Record& record) {
  record.asked = m_masker.words(record.asked);
  record.chain = m_masker.words(record.chain);
  for (Run& run : record.runs) {
    run.arguments = m_masker.words(run.arguments);
  }
  for (auto& [name, value] : record.environment) {
    value = m_masker.text(value);
    value = m_masker.word(name + "=" + value).substr(name.size() + 1);
  }
}

std::string Redactor::record_text(Record record) {
  mask_secrets(record);
  record.diagnostics = without_echoed_source(without_colours(record.diagnostics));
  return json(record_line(record));
}

std::string Redactor::text(std::string_view text) {
  std::string result = m_masker.text(text);
  for (const std::string& home : m_homes) {
    result = with_word_replaced(result, home, k_home);
  }
  for (const std::string& name : m_names) {
    result = with_word_replaced(result, name, k_user);
  }
  return result;
}

std::string Redactor::json(std::string_view json) {
  std::string result;
  for (size_t quote = json.find('"'); quote != std::string_view::npos; quote = json.find('"')) {
    result += json.substr(0, quote);
    json.remove_prefix(quote);
    JsonReader reader(json);
    const std::string value = reader.string();
    const std::string_view written = json.substr(0, std::max<size_t>(reader.offset(), 1));
    json.remove_prefix(written.size());
    if (json.starts_with(':')) {
      result += written;
    } else {
      JsonWriter writer;
      writer.value(text(value));
      result += trim(writer.take());
    }
  }
  return result.append(json);
}

} // namespace flagman
