#include "running/isolation/isolate.hpp"

#include "planning/command/response_files.hpp"
#include "running/chain/hidden_inputs.hpp"
#include "running/isolation/device_copies.hpp"
#include "running/isolation/private_copies.hpp"
#include "running/supervisor/job_files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

bool writes_a_file(const Argument& argument) {
  return argument.meaning() == Meaning::output || argument.meaning() == Meaning::compile ||
         argument.concerns_dependencies() || argument.is("-MJ") ||
         any_glob_matches("-*save-temps* -*serialize-diagnostics -ftime-trace* -fdeps-* -P",
                          argument.word);
}

// The paths of the source's text, as each pass of the compiler saw it.
Result<Words> preprocess(const Job& job, Workspace& workspace) {
  if (job.source == "-" || job.source.starts_with("/dev/")) {
    return fail("it cannot be read twice");
  }
  if (extension(job.source) == ".ii") {
    return Words{job.source};
  }
  if (has_hidden_passes(job)) {
    const std::string directory = TRY(preprocess_passes(job, workspace));
    Words paths = list_directory(directory);
    for (std::string& path : paths) {
      path = join_path(directory, path);
    }
    return paths;
  }
  const std::string path = join_path(TRY(workspace.new_directory()), "declarations.ii");
  Command command = Command::parse(job.words, job.dialect);
  std::erase_if(command.arguments, writes_a_file);
  Job again = {.words = command.words(), .dialect = job.dialect, .environment = job.environment};
  append(again.words, Words{"-w", "-E", "-o", path});
  shorten(again, path + ".rsp");
  TRY_STATUS(prepare_files(again));
  TRY(workspace.query(TRY(workspace.process_for(again))));
  return Words{path};
}

Result<Declarations> declarations_of(const Job& job, Workspace& workspace) {
  Declarations declarations;
  for (const std::string& path : TRY(preprocess(job, workspace))) {
    const MappedFile file = TRY(MappedFile::open(path));
    declarations.read(file.bytes());
  }
  return declarations;
}

Result<std::string> isolated(const std::string& bytes, const Job& job, Workspace& workspace,
                             Words& notes) {
  if (!bytes.starts_with("\177ELF")) {
    return fail("it is bitcode for link-time optimisation");
  }
  ObjectFile object = TRY(ObjectFile::read(bytes));
  if (std::ranges::any_of(object.sections(), [](const ObjectFile::Section& section) {
        return section.name.starts_with(".gnu.lto_") || section.name == ".llvm.lto";
      })) {
    return fail("it is made for link-time optimisation");
  }
  const bool is_cxx = job.language != Language::c && job.language != Language::fortran;
  if (!is_cxx || (object.groups().empty() && !has_relocatable_device_code(object))) {
    return std::move(object).bytes();
  }
  Declarations declarations = {.offers_all = true};
  if (Result<Declarations> found = declarations_of(job, workspace)) {
    declarations = std::move(*found);
  } else if (workspace.stopped_by != 0) {
    return found.takeError();
  } else {
    notes.push_back(formatted("the inline functions of {} also keep their names, since it could "
                              "not be preprocessed: {}",
                              job.source, take_failure(found.takeError()).message));
  }
  TRY_STATUS(make_device_copies(object, job.isolation, declarations));
  TRY_STATUS(make_private_copies(object, job.isolation, declarations));
  return std::move(object).bytes();
}

} // namespace

Status isolate_object(const Job& job, Workspace& workspace, Words& notes) {
  if (job.isolation.id.empty() || !is_regular_file(job.output) || has(job.words, "-emit-llvm")) {
    return success();
  }
  const std::string path = real_path(job.output);
  const std::string bytes = TRY(read_file(path));
  if (!bytes.starts_with("\177ELF") && !bytes.starts_with("BC\xc0\xde")) {
    return success(); // PTX, or a precompiled header
  }
  // A build that is killed from here on must not find the object finished. A cache may also have
  // made it a hard link to its own file.
  remove_file(path);
  Result<std::string> result = isolated(bytes, job, workspace, notes);
  if (!result) {
    return fail("rule {} cannot be kept to {}, because {}; set isolate = false to let it mix with "
                "the other files",
                job.isolation.rule, job.source, take_failure(result.takeError()).message);
  }
  return replace_file(path, *result);
}

} // namespace flagman
