#include "launch/receipt.hpp"

#include "support/files.hpp"
#include "support/json_reader.hpp"
#include "support/json_writer.hpp"
#include "support/paths.hpp"
#include "support/system.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

constexpr double k_lifetime_seconds = 30 * 24 * 60 * 60;

template <typename Value>
struct Field {
  std::string_view key;
  Value Receipt::* member;
};

constexpr auto k_texts = std::to_array<Field<std::string>>({
    {"command", &Receipt::command_digest},
    {"output", &Receipt::output_stamp},
    {"diagnostics", &Receipt::diagnostics},
    {"record", &Receipt::record},
});

constexpr auto k_numbers = std::to_array<Field<double>>({
    {"started", &Receipt::started},
    {"finished", &Receipt::finished},
    {"touched", &Receipt::touched},
});

void read_field(JsonReader& json, std::string_view key, Receipt& receipt) {
  for (const auto& text : k_texts) {
    if (key == text.key) {
      return json.read(receipt.*text.member);
    }
  }
  for (const auto& number : k_numbers) {
    if (key == number.key) {
      receipt.*number.member = json.number();
      return;
    }
  }
  if (key == "rule_files") {
    json.read(receipt.rule_files);
  } else {
    json.skip();
  }
}

void drop_old_receipts(const std::string& directory) {
  for (const std::string& name : list_directory(directory)) {
    const std::string path = join_path(directory, name);
    if (now() - file_status(path).value_or(FileStatus{}).modified > k_lifetime_seconds) {
      remove_file(path);
    }
  }
}

} // namespace

std::string receipt_text(const Receipt& receipt) {
  JsonWriter json;
  json.object([&] {
    for (const auto& text : k_texts) {
      json.field_unless_empty(text.key, receipt.*text.member);
    }
    for (const auto& number : k_numbers) {
      json.field(number.key, receipt.*number.member);
    }
    json.field("rule_files", receipt.rule_files);
    json.field("length", receipt.dependencies.size());
    json.field("digest", digest(receipt.dependencies));
  });
  return json.take() + receipt.dependencies;
}

std::optional<Receipt> parse_receipt(std::string_view text) {
  JsonReader json(take_line(text));
  Receipt receipt;
  bool is_whole = false;
  json.object([&](std::string_view key) {
    if (key == "length") {
      const double length = std::clamp(json.number(), 0.0, static_cast<double>(text.size()));
      receipt.dependencies = text.substr(0, static_cast<size_t>(length));
    } else if (key == "digest") {
      is_whole = json.string() == digest(receipt.dependencies);
    } else {
      read_field(json, key, receipt);
    }
  });
  if (!json.ok() || !is_whole) {
    return std::nullopt;
  }
  return receipt;
}

ReceiptFile::ReceiptFile(const ReceiptStore& store, const std::string& output)
    : m_drops_old_receipts(store.serves_many_builds),
      m_path(formatted("{}/receipts/{}", store.home, digest(output))),
      m_file(optional_of(File::open(m_path, File::Mode::update)).value_or(File())) {}

std::optional<Receipt> ReceiptFile::read() const {
  if (!m_file) {
    return std::nullopt;
  }
  return parse_receipt(optional_of(m_file.read()).value_or(""));
}

void ReceiptFile::write(const Receipt& receipt) const {
  const std::string text = receipt_text(receipt);
  if (m_file) {
    llvm::consumeError(m_file.write_at(0, text));
    return;
  }
  const std::string directory(parent_path(m_path));
  if (llvm::errorToBool(write_file(m_path, text)) &&
      !llvm::errorToBool(create_directories(directory))) {
    llvm::consumeError(write_file(m_path, text));
  }
  // Listing the store is worth it for one new receipt in 256.
  if (m_drops_old_receipts && unique_name().ends_with("00")) {
    drop_old_receipts(directory);
  }
}

} // namespace flagman
