#include "inspecting/report/database.hpp"

#include "support/paths.hpp"

namespace flagman {

void write_entry(JsonWriter& json, const Record& record, std::string_view source,
                 const Words& arguments) {
  json.object([&] {
    json.field("directory", record.directory);
    json.field("file", absolute_path(record.directory, source));
    if (!record.output.empty()) {
      json.field("output", absolute_path(record.directory, record.output));
    }
    json.field("arguments", arguments);
  });
}

} // namespace flagman
