#include "inspecting/ingest/input.hpp"

#include "inspecting/ingest/database_reader.hpp"
#include "inspecting/ingest/known_compilers.hpp"
#include "inspecting/ingest/log_reader.hpp"
#include "planning/cmake/cmake.hpp"
#include "planning/toolchain/elf.hpp"
#include "state/spack_stage.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

constexpr std::string_view k_cache = "CMakeCache.txt";

std::string cmake_root_if(std::string_view directory) {
  return is_regular_file(join_path(directory, k_cache)) ? std::string(directory) : "";
}

Status check_is_text(const TextStream& stream) {
  const std::string_view head = stream.head();
  if (trim(without_bom(head)).empty() && head.size() < 4096) {
    return fail("{} is empty", stream.name());
  }
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    return fail("{} is saved as UTF-16; convert it with iconv -f UTF-16 -t UTF-8", stream.name());
  }
  if (has(head.substr(0, 4096), '\0')) {
    return fail("{} is binary, but neither a packed log, a bundle nor a program", stream.name());
  }
  return success();
}

} // namespace

const std::string_view k_verbose_advice =
    "get a verbose log with make VERBOSE=1 V=1, ninja -v or cmake --build DIR --verbose";

Result<Input> Input::open(const std::string& name) {
  Input input;
  input.name = name == "-" ? "standard input" : name;
  input.path = absolute_path(TRY(working_directory()), name);
  if (const std::optional<NamedMoment> named = NamedMoment::in(name)) {
    RecordedBuild then = TRY(RecordedBuild::find(name));
    input = TRY(open(named->directory));
    input.name = name;
    if (!then.is_present()) {
      input.cmake_root.clear();
      input.spack_log.clear();
      input.records = std::move(then);
    }
    return input;
  }
  if (name != "-" && is_directory(input.path)) {
    TRY_STATUS(input.classify_directory());
  } else {
    TRY_STATUS(input.classify_file(name));
  }
  if (input.kind == Kind::recorded_build) {
    input.records = TRY(RecordedBuild::find(input.path));
  } else if (input.kind == Kind::program) {
    input.records = TRY(RecordedBuild::of_program(input.path));
  }
  return input;
}

Status Input::classify_directory() {
  if (const std::optional<SpackStage> stage = SpackStage::around(path)) {
    name = spack_log = stage->log;
    directory = stage->root;
    if (stage->journal.empty()) {
      path = spack_log;
      return success();
    }
    kind = Kind::recorded_build;
    path = stage->journal;
    cmake_root = stage->cmake_root;
    return success();
  }
  directory = file_name(path) == k_journal_name ? parent_path(path) : path;
  cmake_root = cmake_root_if(directory);
  const bool has_journal = holds_records(path) || holds_records(join_path(path, k_journal_name));
  if (!has_journal && (!cmake_root.empty() || is_regular_file(join_path(path, k_database_name)))) {
    kind = Kind::unrecorded_build;
  } else if (!has_journal && Kokkos::under(path)) {
    kind = Kind::kokkos_install;
  } else {
    kind = Kind::recorded_build;
    path = TRY(find_journal(path));
  }
  return success();
}

Status Input::classify_file(const std::string& given) {
  directory = parent_path(path);
  if (file_name(path) == k_spack_log && is_regular_file(path)) {
    spack_log = path;
  }
  if (given != "-" && is_elf(path)) {
    kind = Kind::program;
    return success();
  }
  const TextStream& stream = m_stream.emplace(TRY(TextStream::open(given)));
  if (starts_as_bundle(stream.head())) {
    kind = Kind::recorded_build;
    return is_regular_file(path) ? success() : fail("{} is a bundle; give its file's name", name);
  }
  TRY_STATUS(check_is_text(stream));
  if (file_name(path) == k_kokkos_header) {
    kind = Kind::kokkos_install;
  } else if (file_name(path) == k_cache ||
             contains(first_line(stream.head()), "# This is the CMakeCache file")) {
    kind = Kind::unrecorded_build;
    cmake_root = cmake_root_if(directory);
  } else if (contains(stream.head(), k_record_start) && contains(stream.head(), R"("asked":)")) {
    kind = Kind::recorded_build;
    if (!is_regular_file(path) || listed(".gz .xz .zst .bz2", extension(path))) {
      return fail("{} holds records, which are read only from a plain file", name);
    }
  } else if (looks_like_database(stream.head())) {
    kind = Kind::database;
    cmake_root = given == "-" ? "" : cmake_root_if(directory);
  }
  return success();
}

Status Input::read(const InputSink& sink) {
  Progress progress(formatted("{} read from {}", kind == Kind::log ? "lines" : "commands", name));
  KnownCompilers compilers(cmake_root);
  InputSink counting = sink;
  counting.command = [&](const FoundCommand& found) {
    progress.step();
    learn_secrets(found.record);
    return sink.command(found);
  };
  counting.other_line = [&](std::string_view text, size_t line) {
    progress.step();
    compilers.take_line(text);
    return sink.other_line(text, line);
  };
  counting.compiler_behind = [&](std::string_view program) { return compilers.behind(program); };

  if (records) {
    return read_records(*records, counting);
  }
  if (kind == Kind::unrecorded_build) {
    return read_build_database(counting);
  }
  if (kind == Kind::database && m_stream) {
    return read_database(TRY(m_stream->whole()), name, directory, counting);
  }
  if (kind == Kind::log && !spack_log.empty()) {
    return read_stage_log(counting);
  }
  if (kind == Kind::log && m_stream) {
    const auto each_line = [&](LineSink take) { return m_stream->each_line(take); };
    return read_log(each_line, name, {TRY(working_directory()), directory}, counting);
  }
  return success();
}

Status Input::read_records(const RecordedBuild& build, const InputSink& sink) const {
  const LauncherPrefix none;
  bool has_failure = false;
  const RecordedBuild::Reading reading = TRY(build.read([&](const Record& record) -> Status {
    if (record.step == Step::preprocess && !record.failed()) {
      return sink.preprocessing({record, none});
    }
    has_failure = has_failure || record.failed();
    return sink.command({record, none});
  }));
  if (reading.damaged > 0) {
    sink.unchecked(
        formatted("{} has {}", path, counted(reading.damaged, "truncated or damaged record")));
  }
  std::ranges::for_each(reading.gaps, sink.unchecked);
  if (build.stamp) {
    for (const auto& [archive, members] : build.stamp->archives) {
      sink.archive(archive, members);
    }
  }
  if (has_failure || spack_log.empty()) {
    return success();
  }
  // A configure step, a recipe or an install fails without a record.
  return read_stage_log(
      {.command = [](auto&) { return success(); }, .other_line = sink.other_line});
}

Status Input::read_stage_log(const InputSink& sink) const {
  // Not every release of Spack names the package in its log.
  const std::string package = spack_package_in(spack_log);
  TRY_STATUS(sink.other_line(
      formatted("==> {}: Executing phase:", package.empty() ? "PACKAGE" : package), 0));
  TextStream stream = TRY(TextStream::open(spack_log));
  const auto each_line = [&](LineSink take) { return stream.each_line(take); };
  return read_log(each_line, name, {join_path(directory, "spack-src"), directory}, sink);
}

Status Input::read_build_database(const InputSink& sink) const {
  const std::string database = join_path(directory, k_database_name);
  if (!is_regular_file(database)) {
    sink.unchecked(formatted("{} has neither records nor a {}, so no command was read; configure "
                             "with flagman.cmake or -DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                             name, k_database_name));
    return success();
  }
  // CMake leaves launchers out of its database, so only the cache shows that flagman will run.
  InputSink routed = sink;
  if (!cmake_cache_value(cmake_cache(), "FLAGMAN_EXECUTABLE").empty()) {
    routed.command = [&](const FoundCommand& found) {
      LauncherPrefix prefix = found.prefix;
      prefix.has_flagman = true;
      return sink.command({found.record, prefix});
    };
  }
  TextStream stream = TRY(TextStream::open(database));
  return read_database(TRY(stream.whole()), database, directory, routed);
}

std::string Input::cmake_cache() const {
  if (kind == Kind::unrecorded_build && m_stream) {
    return read_file_or_empty(path); // the cache itself was named
  }
  if (cmake_root.empty()) {
    return "";
  }
  return read_file_or_empty(join_path(cmake_root, k_cache));
}

std::optional<Kokkos> Input::kokkos() const {
  if (kind == Kind::kokkos_install) {
    return Kokkos::under(directory);
  }
  const std::string cache = cmake_cache();
  Words places = {cmake_root, cmake_cache_value(cache, "Kokkos_BINARY_DIR")};
  if (const std::string package = cmake_cache_value(cache, "Kokkos_DIR"); !package.empty()) {
    places.push_back(package + "/../../.."); // from PREFIX/lib/cmake/Kokkos
  }
  std::erase(places, "");
  for (const std::string& place : places) {
    if (std::optional<Kokkos> found = Kokkos::under(place)) {
      return found;
    }
  }
  return std::nullopt;
}

} // namespace flagman
