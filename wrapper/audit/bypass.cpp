#include "audit/bypass.hpp"

#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// A file server's clock and a login node's differ a little.
constexpr double k_clock_slack_seconds = 2;

void add_objects_under(const std::string& directory, Words& paths) {
  for (const std::string& name : list_directory(directory)) {
    const std::string path = join_path(directory, name);
    if (name.ends_with(".o")) {
      paths.push_back(path);
    } else if (!listed(".d .cmake .make .txt .ddi", extension(name)) && !link_target(path)) {
      add_objects_under(path, paths);
    }
  }
}

} // namespace

std::string BypassCheck::take(const Record& record, const std::string& output) {
  m_outputs.insert(hash_of(output));
  for (const Run& run : record.runs) {
    m_outputs.insert(hash_of(absolute_path(record.directory, run.output)));
  }
  for (const std::string& source :
       record.output.empty() ? std::span(record.sources) : std::span<const std::string>()) {
    m_outputs.insert(
        hash_of(absolute_path(record.directory, with_extension(file_name(source), ".o"))));
  }
  // Programs are left out, since strip and patchelf change them after their link.
  const double late = output.ends_with(".o") ? file_status(output).value_or(FileStatus{}).modified -
                                                   record.start - record.wall_seconds
                                             : 0;
  return late > k_clock_slack_seconds
             ? formatted("it was written {:.0f} s after its recorded compile", late)
             : "";
}

std::vector<Location> BypassCheck::unrecorded(const Input& input, Words linked) const {
  const std::string targets =
      input.cmake_root.empty()
          ? ""
          : optional_of(read_file(input.cmake_root + "/CMakeFiles/TargetDirectories.txt"))
                .value_or("");
  for (const std::string& directory : split(targets, "\r\n")) {
    add_objects_under(real_path(directory), linked);
  }
  std::ranges::sort(linked);
  linked.erase(std::unique(linked.begin(), linked.end()), linked.end());

  const std::string root = join_path(real_path(input.directory), "");
  std::vector<Location> locations;
  for (const std::string& path : linked) {
    // A launcher that CMake puts in front of compiles never sees the device link.
    if (path.starts_with(root) && !m_outputs.contains(hash_of(path)) &&
        !path.ends_with("/cmake_device_link.o") && is_regular_file(path)) {
      locations.push_back({path, 0, "it has no record"});
    }
  }
  return locations;
}

} // namespace flagman
