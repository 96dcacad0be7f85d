#include "running/nodes/node_view.hpp"

#include "planning/command/summary.hpp"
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

// A directory's inode, and its disk unless other nodes may share that.
Words place_of(const File& directory, const FileStatus& status) {
  // Nodes that boot one image give their own files the same inodes.
  static const std::string k_boot = read_file_or_empty("/proc/sys/kernel/random/boot_id");
  return {std::to_string(status.inode),
          directory.is_on_local_disk() ? formatted("{} {}", status.device, k_boot) : ""};
}

// Clang keeps them in a precompiled header, and __TIMESTAMP__ in an object. Each node may have
// written the system's settings by itself.
std::string size_and_date(const std::string& path, const FileStatus& status) {
  const bool is_setting = any_glob_matches("/etc/* */gconv/*", path);
  return formatted("{} {} ", status.size, is_setting ? 0 : static_cast<int64_t>(status.modified));
}

Words look_at(const Landmark& landmark, const Job& job, LiveFacts& facts) {
  if (landmark.kind == Kind::compiler) {
    return {facts.identity(job).digest()};
  }
  if (landmark.kind == Kind::processor) {
    return {kind_of_processor()};
  }
  return look_at_path(landmark.kind, landmark.path);
}

std::string difference_in(const Landmark& landmark) {
  switch (landmark.kind) {
  case Kind::compiler:
    return std::string(k_another_compiler);
  case Kind::processor:
    return "has another kind of processor, which the compiler would tune for";
  default:
    return "does not see the same " + landmark.path;
  }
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
  std::vector<Landmark> landmarks = {
      {Kind::compiler},
      {Kind::shared_directory, directory},
      {Kind::shared_directory, std::string(parent_path(join_path(directory, job.output)))}};
  if (goes_by_processor(job, facts)) {
    landmarks.push_back({Kind::processor});
  }
  for (Landmark& landmark : landmarks) {
    landmark.look = look_at(landmark, {.words = started, .dialect = job.dialect}, facts);
  }
  return landmarks;
}

Words look_at_path(Kind kind, const std::string& path) {
  std::optional<FileStatus> status = file_status(path);
  if (kind == Kind::writable) {
    return {is_writable(status ? path : std::string(parent_path(path))) ? "open" : "closed"};
  }
  if (!status || status->type == FileStatus::Type::other) {
    return {status ? "special" : "missing"}; // to open a pipe would disturb it
  }
  const bool is_file = status->type == FileStatus::Type::regular;
  if (kind == Kind::entry) {
    // A program may follow a link by itself, and then opens only the target.
    return {formatted("{} {} {}", is_file ? size_and_date(path, *status) : "", status->executable,
                      link_target(path).value_or(""))};
  }
  const std::optional<File> opened = optional_of(File::open(path, File::Mode::read));
  status = opened ? optional_of(opened->status()) : std::nullopt;
  if (!opened || !status) {
    return {"closed"};
  }
  if (is_file) {
    return {kind == Kind::program ? formatted("{} {}", status->size, status->modified)
                                  : size_and_date(path, *status) + digest_of_file(path)};
  }
  Words look = place_of(*opened, *status);
  look.push_back(kind == Kind::content ? digest(join(list_directory(path), "/")) : "");
  return look;
}

bool looks_the_same(const Landmark& landmark, const Words& look) {
  const Words& own = landmark.look;
  if (own.size() != 3 || look.size() != 3) {
    return own == look;
  }
  // A file server sees its own disk where its clients see NFS. Other compiles may be adding names
  // to a directory that both share.
  const bool is_shared =
      own[0] == look[0] && (own[1] == look[1] || own[1].empty() || look[1].empty());
  return is_shared || (landmark.kind != Kind::shared_directory && own[2] == look[2]);
}

Status compare_landmarks(std::span<const Landmark> landmarks, const Job& job, LiveFacts& facts) {
  for (const Landmark& landmark : landmarks) {
    if (looks_the_same(landmark, look_at(landmark, job, facts))) {
      continue;
    }
    // NFS keeps "no such file" until the directory is opened again.
    list_directory(std::string(parent_path(landmark.path)));
    if (!looks_the_same(landmark, look_at(landmark, job, facts))) {
      return fail("{}", difference_in(landmark));
    }
  }
  return success();
}

} // namespace flagman
