#include "running/nodes/node_view.hpp"

#include "planning/command/includes.hpp"
#include "planning/command/summary.hpp"
#include "running/supervisor/dependency_file.hpp"
#include "state/fortran_modules.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

using Kind = Landmark::Kind;

constexpr std::string_view k_words_for_this_processor =
    "*native* *[xQ][Hh][Oo][Ss][Tt]* *=host -fast";
// The others tune for the processor that they run on, unless they are told otherwise.
constexpr std::array k_families_for_any_processor = {Family::gcc,   Family::clang, Family::nvcc,
                                                     Family::hipcc, Family::intel, Family::flang};

// With those that wrappers and variables add.
Words all_options(const Job& job, LiveFacts& facts) {
  Words words = job.words;
  append(words, facts.configured_options(job.words.front()));
  for (const auto& [name, value] : facts.identity(job).variables) {
    append(words, split(value, " "));
  }
  return words;
}

bool goes_by_processor(const Job& job, LiveFacts& facts) {
  const CompilerIdentity identity = facts.identity(job);
  return has_match(all_options(job, facts), k_words_for_this_processor) ||
         identity.programs.empty() ||
         !has(k_families_for_any_processor, identity.programs.back().compiler.family);
}

// The lines of the first core that a compiler tunes by.
std::string kind_of_processor() {
  const std::string all = read_file_or_empty("/proc/cpuinfo", size_t{16} * 1024);
  std::string kind;
  for (const std::string& line : split(all.substr(0, all.find("\n\n")), "\n")) {
    if (any_glob_matches("vendor_id* cpu?family* model\t* cache?size* flags* Features* CPU* cpu\t*",
                         line)) {
      kind += line;
    }
  }
  return digest(kind);
}

} // namespace

Status check_any_node_will_do(const Job& job, LiveFacts& facts) {
  const Words options = all_options(job, facts);
  const Words targets = gpu_targets(Command::parse(options, job.dialect));
  const bool finds_its_gpu =
      job.language == Language::hip ||
      (job.dialect == Dialect::nvhpc && !has_match(options, "-gpu=*cc[0-9]* -gpu=*sm_*") &&
       (job.language == Language::cuda || has_match(options, "-acc* -cuda -stdpar* -mp=*gpu*")));
  if (has(targets, "native") || (targets.empty() && finds_its_gpu)) {
    return fail("it compiles for the GPU that the compiler finds");
  }
  return success();
}

std::vector<Landmark> landmarks_of(const Job& job, const Words& started,
                                   const std::string& directory, LiveFacts& facts) {
  std::vector<Landmark> landmarks;
  const Job as_started = {.words = started, .dialect = job.dialect};
  const auto add = [&](Kind kind, std::string_view path) {
    Landmark landmark = {kind, path.empty() ? "" : absolute_path(directory, path)};
    const auto is_it = [&](const Landmark& other) {
      return other.kind == kind && other.path == landmark.path;
    };
    if (std::ranges::none_of(landmarks, is_it)) {
      landmark.look = look_at(landmark, as_started, facts);
      landmarks.push_back(std::move(landmark));
    }
  };
  add(Kind::compiler, "");
  if (goes_by_processor(job, facts)) {
    add(Kind::processor, "");
  }
  // Side files, such as those of --coverage, go beside the object or into the working directory.
  add(Kind::shared_directory, directory);
  const Command command = Command::parse(job.words, job.dialect);
  add(Kind::shared_directory, module_directory(command, directory));
  for (const std::string& result : results_of(job, directory)) {
    add(Kind::shared_directory, parent_path(result));
  }
  add(Kind::file, job.source);
  for (const std::string& word : started) {
    if (word.starts_with('@')) {
      add(Kind::file, word.substr(1));
    }
  }
  Words places = include_directories(command, directory);
  places.emplace_back(parent_path(absolute_path(directory, job.source)));
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
    append(places, split(variable(name), ":"));
  }
  if (job.language != Language::fortran) {
    places.emplace_back("/usr/include");
  }
  const bool lists_all = !job.dependency_file.empty() && !has_match(job.words, "*-MMD*");
  for (const std::string& place : places) {
    add(lists_all ? Kind::directory : Kind::equal_directory, place);
  }
  return landmarks;
}

Words look_at(const Landmark& landmark, const Job& job, LiveFacts& facts) {
  if (landmark.kind == Kind::compiler) {
    return {facts.identity(job).digest()};
  }
  if (landmark.kind == Kind::processor) {
    return {kind_of_processor()};
  }
  if (landmark.kind == Kind::file) {
    return {digest_of_file(landmark.path)};
  }
  const std::optional<File> opened = optional_of(File::open(landmark.path, File::Mode::read));
  const std::optional<FileStatus> status = opened ? optional_of(opened->status()) : std::nullopt;
  if (!status || landmark.kind == Kind::directory) {
    return {status ? "there" : "missing"};
  }
  // A shared file system gives each node the same inode. The copies of one image keep their times.
  Words look = {std::to_string(status->inode)};
  if (landmark.kind == Kind::equal_directory) {
    look.push_back(formatted("at {}", status->modified));
  }
  return look;
}

bool looks_the_same(const Landmark& landmark, const Words& look) {
  return std::ranges::any_of(look,
                             [&](const std::string& part) { return has(landmark.look, part); });
}

std::string difference_in(const Landmark& landmark) {
  switch (landmark.kind) {
  case Kind::compiler:
    return "has another compiler";
  case Kind::processor:
    return "has another kind of processor, which the compiler would tune for";
  case Kind::equal_directory:
    return formatted("has its own {}, and without -MD its headers cannot be compared",
                     landmark.path);
  default:
    return "does not see the same " + landmark.path;
  }
}

Words results_of(const Job& job, const std::string& directory) {
  Words results = {absolute_path(directory, job.output)};
  if (!job.dependency_file.empty()) {
    results.push_back(absolute_path(directory, job.dependency_file));
  }
  if (job.language == Language::fortran) {
    const Command command = Command::parse(job.words, job.dialect);
    const std::string source = absolute_path(directory, job.source);
    for (const auto& [name, is_conditional] :
         module_statements_in(source, command, directory).defined) {
      results.push_back(join_path(module_directory(command, directory), name + ".mod"));
    }
  }
  return results;
}

Variables digests_after(const Job& job, const Words& results) {
  DependencyFile dependencies;
  dependencies.read(read_file_or_empty(job.dependency_file));
  Words paths = dependencies.paths();
  append(paths, results);
  Variables digests;
  for (const std::string& path : paths) {
    digests.emplace(path, digest_of_file(path));
  }
  return digests;
}

} // namespace flagman
