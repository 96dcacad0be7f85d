#include "inspecting/ingest/bundle.hpp"

#include "support/tar.hpp"
#include "support/text_stream.hpp"

namespace flagman {

// A tar file starts with the name of its first member, padded with null bytes.
bool starts_as_bundle(std::string_view unpacked) {
  return unpacked.starts_with(k_bundle_folder) && has(unpacked.substr(0, 100), '\0');
}

bool is_bundle(const std::string& path) {
  if (!is_regular_file(path)) {
    return false;
  }
  const std::optional<TextStream> stream = optional_of(TextStream::open(path));
  return stream && starts_as_bundle(stream->head());
}

Result<std::string> read_from_bundle(const std::string& path, std::string_view name) {
  return read_tar_member(path, formatted("{}{}", k_bundle_folder, name));
}

Result<JournalSummary> read_bundled_records(const std::string& path, const RecordSink& sink) {
  const std::string lines = TRY(read_from_bundle(path, k_bundled_records));
  JournalSummary summary;
  Record record;
  for (std::string_view rest = lines; !rest.empty();) {
    TRY_STATUS(summary.pass_on(take_line(rest), record, sink));
  }
  return summary;
}

} // namespace flagman
