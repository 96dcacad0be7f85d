// What flagman remembers of the compile that made an output, so as not to repeat it.
//
// Each output has one file in receipts/, named by a digest of its path. The first line is JSON, and
// the text of the dependency file follows, since Ninja deletes the original. A receipt is written
// over the last one in place, so bytes may follow it. One that is torn, or whose output has been
// written since, counts as none. That costs one compile.
#pragma once

#include "support/files.hpp"

namespace flagman {

struct Receipt {
  std::string command_digest;
  std::string output_stamp; // FileStatus::stamp() of the output, as flagman last left it
  Words rule_files;         // that the output depends on
  // In seconds since the epoch. Touching the output moves only the last.
  double started = 0;
  double finished = 0;
  double touched = 0;

  std::string diagnostics;  // what the compiler printed
  std::string record;       // of the compile, as a journal holds it; empty if it had none
  std::string dependencies; // as the compiler wrote them

  bool operator==(const Receipt&) const = default;
};

std::string receipt_text(const Receipt& receipt);
std::optional<Receipt> parse_receipt(std::string_view text);

// Where flagman keeps what it needs for the next build.
struct ReceiptStore {
  std::string home;                // empty when nothing is to be stored
  bool serves_many_builds = false; // so that old receipts have to be dropped
};

// The receipt of one output. It stays open between reading and writing, which saves a round trip to
// a file server.
class ReceiptFile {
public:
  // `output` is absolute.
  ReceiptFile(const ReceiptStore& store, const std::string& output);

  std::optional<Receipt> read() const;
  // A store that cannot be written costs time and nothing else, so failures pass in silence.
  void write(const Receipt& receipt) const;

private:
  bool m_drops_old_receipts;
  std::string m_path;
  File m_file; // closed if there is no receipt yet
};

} // namespace flagman
