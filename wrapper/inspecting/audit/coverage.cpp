#include "inspecting/audit/coverage.hpp"

#include "inspecting/ingest/database_reader.hpp"
#include "inspecting/ingest/known_compilers.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// A file server's clock and a login node's differ a little.
constexpr double k_clock_slack_seconds = 2;

// The object, also for the step in which Ninja has a Fortran source preprocessed.
std::string object_for(const std::string& output) {
  return is_ninja_fortran_intermediate(output) ? ninja_fortran_object(output) : output;
}

} // namespace

Coverage::Coverage(const Input& input) : m_input(input) {
  if (!input.cmake_root.empty()) {
    m_outer = m_projects.around(real_path(input.cmake_root));
  }
}

std::string Coverage::sub_build_around(const std::string& directory) {
  if (m_input.cmake_root.empty()) {
    return "";
  }
  const CMakeProject* project = m_projects.around(directory);
  return project == nullptr || project == m_outer ? "" : project->root();
}

// CMake's database keeps the symbolic links in the build's path, and a record does not.
std::string Coverage::real_output_of(const Record& record) {
  const auto [known, is_new] = m_real_directories.try_emplace(record.directory);
  if (is_new) {
    known->second = real_path(record.directory);
  }
  return absolute_path(known->second, record.output);
}

void Coverage::take(const FoundCommand& found, const std::string& output) {
  const Record& record = found.record;
  if (!m_input.records || found.is_unrecorded) {
    if (!m_input.cmake_root.empty()) {
      m_seen.insert(hash_of(real_output_of(record)));
    }
    return;
  }
  m_recorded.insert(hash_of(object_for(output)));
  for (const Run& run : record.runs) {
    m_recorded.insert(hash_of(absolute_path(record.directory, run.output)));
  }
  if (!record.output.empty()) {
    return;
  }
  for (const std::string& source : record.sources) {
    const std::string object = with_extension(file_name(source), ".o");
    m_recorded.insert(hash_of(absolute_path(record.directory, object)));
  }
}

Status Coverage::read_unrecorded(const InputSink& sink) {
  // One file of a journal, or a journal that was moved, does not speak for a whole build.
  if (m_input.cmake_root.empty()) {
    return success();
  }
  InputSink filter = sink;
  filter.unchecked = [](const std::string& /*reason*/) {};
  filter.command = [&](const FoundCommand& found) -> Status {
    const Record& record = found.record;
    const std::string output = real_output_of(record);
    if (m_recorded.contains(hash_of(output))) {
      return success();
    }
    // The database shows no launchers. What is still to be built will go the way of the rest.
    LauncherPrefix prefix = found.prefix;
    prefix.has_flagman = prefix.has_flagman || !is_regular_file(output);
    return sink.command({.record = record, .prefix = prefix, .is_unrecorded = true});
  };
  for (const auto& [root, project] : m_projects.found()) {
    const std::string path = join_path(root, k_database_name);
    const std::optional<MappedFile> database = optional_of(MappedFile::open(path));
    if (!database || project.products().empty()) {
      continue;
    }
    const KnownCompilers compilers(root);
    filter.compiler_behind = [&](std::string_view program) { return compilers.behind(program); };
    if (Status status = read_database(database->bytes(), path, root, filter)) {
      sink.unchecked(take_failure(std::move(status)).message);
    }
  }
  return success();
}

std::vector<CMakeProject::Product> Coverage::unseen() const {
  std::vector<CMakeProject::Product> products;
  for (const auto& [root, project] : m_projects.found()) {
    for (const CMakeProject::Product& product : project.products()) {
      const uint64_t output = hash_of(object_for(product.output));
      if (!m_recorded.contains(output) && !m_seen.contains(output)) {
        products.push_back(product);
      }
    }
  }
  return products;
}

std::vector<Location> Coverage::bypassed_objects(const Words& linked) const {
  std::set<std::string> objects(linked.begin(), linked.end());
  for (const auto& [root, project] : m_projects.found()) {
    for (const CMakeProject::Product& product : project.products()) {
      if (product.output.ends_with(".o")) {
        objects.insert(product.output);
      }
    }
  }
  const std::string root = join_path(real_path(m_input.directory), "");
  std::vector<Location> locations;
  for (const std::string& path : objects) {
    // A launcher that CMake puts in front of compiles never sees the device link.
    if (path.starts_with(root) && !m_recorded.contains(hash_of(path)) &&
        !path.ends_with("/cmake_device_link.o") && is_regular_file(path)) {
      locations.push_back({path, 0, "it has no record"});
    }
  }
  return locations;
}

std::string sign_of_rewriting(const Record& record, const std::string& output) {
  // Programs are left out, since strip and patchelf change them after their link.
  if (!output.ends_with(".o")) {
    return "";
  }
  const double written = file_status(output).value_or(FileStatus{}).modified;
  const double late = written - record.start - record.wall_seconds;
  if (late <= k_clock_slack_seconds) {
    return "";
  }
  return formatted("it was written {:.0f} s after its recorded compile", late);
}

} // namespace flagman
