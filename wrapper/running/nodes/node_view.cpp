#include "running/nodes/node_view.hpp"

#include "planning/command/includes.hpp"
#include "planning/command/summary.hpp"
#include "running/chain/preprocessed.hpp"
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

constexpr std::string_view k_words_without_files = "-D* -L* -Wl,* -MT* -MQ* *-prefix-map=*";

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

// The paths that options and variables may name, whether the compiler reads them or writes them.
Words named_paths(const Job& job, const Words& started, LiveFacts& facts) {
  Words words = all_options(job, facts);
  append(words, started);
  for (const char* name : {"DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"}) {
    append(words, split(variable(name), " "));
  }
  Words paths;
  for (size_t i = 1; i < words.size(); ++i) {
    if (any_glob_matches(k_words_without_files, words[i]) ||
        listed("-D -L -MT -MQ", words[i - 1])) {
      continue;
    }
    for (const std::string& part : split(words[i], "=,:@")) {
      const size_t start = part.starts_with('-') ? part.find('/') : 0; // as in -B/opt/tools
      if (start == 0 || start == 2) {
        paths.push_back(part.substr(start));
      }
    }
  }
  return paths;
}

// A directory's inode, its disk unless other nodes may share that, and its date.
Words look_at_directory(const std::string& path) {
  const std::optional<File> opened = optional_of(File::open(path, File::Mode::read));
  const std::optional<FileStatus> status = opened ? optional_of(opened->status()) : std::nullopt;
  if (!opened || !status) {
    return {"missing", "", "missing"};
  }
  // Nodes that boot one image give their own files the same inodes.
  const std::string disk = opened->is_on_local_disk()
                               ? formatted("{} {}", status->device,
                                           read_file_or_empty("/proc/sys/kernel/random/boot_id"))
                               : "";
  return {std::to_string(status->inode), disk, formatted("{}", status->modified)};
}

ModuleStatements statements_of(const Job& job, const std::string& directory) {
  return module_statements_in(absolute_path(directory, job.source),
                              Command::parse(job.words, job.dialect), directory);
}

// No preprocessor sees Fortran's own `include`, so its text is searched.
Result<Words> files_read_by(const Job& job, const std::string& directory, Workspace& workspace) {
  if (job.language != Language::fortran) {
    return source_and_headers(job, workspace);
  }
  DependencyFile dependencies;
  dependencies.read(read_file_or_empty(job.dependency_file));
  Words files = dependencies.paths();
  append(files, statements_of(job, directory).files);
  return files;
}

} // namespace

Status check_any_node_will_do(const Job& job, const std::string& directory, LiveFacts& facts) {
  if (job.language == Language::assembler) {
    return fail("nothing lists the files that an assembler reads");
  }
  if (job.language == Language::fortran && statements_of(job, directory).includes_by_macro) {
    return fail("a macro names a file that it includes");
  }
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
  const Words results = results_of(job, directory);
  for (const std::string& result : results) {
    add(Kind::shared_directory, parent_path(result));
  }
  // A header that only one side has shows in no list of the other's, so whole directories count.
  const Words places = include_directories(command, directory);
  for (const std::string& place : places) {
    add(Kind::equal_directory, place);
  }
  add(Kind::equal_directory, parent_path(absolute_path(directory, job.source)));
  if (job.language != Language::fortran) {
    add(Kind::equal_directory, "/usr/include");
    add(Kind::equal_directory, "/usr/local/include");
  }
  for (const std::string& named : named_paths(job, started, facts)) {
    const std::string path = absolute_path(directory, named);
    if (is_directory(path)) {
      add(Kind::equal_directory, path);
    } else if (is_regular_file(path) && !has(results, path)) {
      add(Kind::file, path);
    } else if (contains(named, "/") && !has(places, path) &&
               is_directory(std::string(parent_path(path)))) {
      add(Kind::shared_directory, parent_path(path)); // the compiler may write it
    }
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
  return look_at_directory(landmark.path);
}

bool looks_the_same(const Landmark& landmark, const Words& look) {
  const Words& own = landmark.look;
  if (own.size() != 3 || look.size() != 3) {
    return own == look;
  }
  // A file server sees its own disk where its clients see NFS. The copies of an image keep its
  // dates.
  const bool is_shared =
      own[0] == look[0] && (own[1] == look[1] || own[1].empty() || look[1].empty());
  return is_shared || (landmark.kind == Kind::equal_directory && own[2] == look[2]);
}

std::string difference_in(const Landmark& landmark) {
  switch (landmark.kind) {
  case Kind::compiler:
    return "has another compiler";
  case Kind::processor:
    return "has another kind of processor, which the compiler would tune for";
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
    for (const auto& [name, is_conditional] : statements_of(job, directory).defined) {
      results.push_back(join_path(module_directory(command, directory), name + ".mod"));
    }
  }
  return results;
}

Result<Variables> digests_after(const Job& job, const Words& results, const std::string& directory,
                                Workspace& workspace) {
  Variables digests;
  for (const std::string& path : TRY(files_read_by(job, directory, workspace))) {
    if (contains(read_file_or_empty(path), ".incbin")) {
      return fail("cannot tell which file the .incbin in {} reads", path);
    }
    digests.emplace(path, digest_of_file(path));
  }
  for (const std::string& path : results) {
    digests.emplace(path, digest_of_file(path));
  }
  return digests;
}

} // namespace flagman
