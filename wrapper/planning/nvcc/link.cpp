#include "planning/command/quoting.hpp"
#include "planning/command/response_files.hpp"
#include "planning/nvcc/rewrite.hpp"
#include "planning/toolchain/link_inputs.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <unordered_set>

namespace flagman {
namespace {

// With one of these, the link is not an ordinary one, and only nvcc can do it.
constexpr std::string_view k_links_by_nvcc =
    "-dlink --lib --run --dryrun --clean-targets --relocatable-link --host-linker-script";

// The objects and static libraries that a link reads. nvlink passes over shared libraries, and
// takes the archive beside one.
Words static_inputs(const Command& command, std::string_view directory, Facts& facts) {
  LinkLine line = read_link_line(command, directory, facts);
  for (LinkLine::Input& input : line.inputs) {
    std::erase_if(input.names, [](const std::string& path) {
      return path.ends_with(".so") || contains(file_name(path), ".so.");
    });
  }
  std::erase_if(line.inputs, [](const LinkLine::Input& input) { return input.names.empty(); });
  Words paths = find_inputs(line, directory, facts);
  // The toolkit's own libraries hold CUDA's symbols without being the program's device code.
  std::erase_if(paths, [](const std::string& path) {
    return listed("libcudart_static.a libcudadevrt.a", file_name(path));
  });
  return paths;
}

// Keeps the last mention of each file, which is the one that resolves the most.
void remove_duplicate_files(Command& command) {
  std::unordered_set<std::string_view> seen;
  std::ranges::reverse(command.arguments);
  std::erase_if(command.arguments, [&](const Argument& argument) {
    return argument.meaning() == Meaning::input && !seen.insert(argument.value).second;
  });
  std::ranges::reverse(command.arguments);
}

Result<Job> nvcc_link_job(const Command& command, const Rewrite& rewrite, const Words& inputs,
                          Words host_options) {
  Job job = {.words = TRY(nvcc_words(command, rewrite)), .dialect = Dialect::nvcc};
  append(host_options, std::span(rewrite.host).subspan(1));
  for (const Argument& argument : command.arguments) {
    if (argument.option->route == Route::host &&
        (argument.meaning() == Meaning::other || argument.meaning() == Meaning::unknown)) {
      append(host_options, spell(argument, Dialect::gcc));
    }
  }
  if (!host_options.empty()) {
    append(job.words, through_xcompiler(host_options));
  }
  Words paths = inputs;
  for (std::string& path : paths) {
    if (!nvcc_can_take_file(path) || !listed(".o .a .so .cubin .fatbin .ptx", extension(path))) {
      const std::string link = formatted("{}input_{}{}", rewrite.scratch, job.stand_ins.size(),
                                         path.ends_with(".a") ? ".a" : ".o");
      job.stand_ins.push_back({StandIn::Kind::link, join_path(rewrite.directory, path), link});
      path = link;
    }
  }
  // nvcc needs one input of its own. nvlink can read the others from a file.
  if (command_length(paths) > k_long_command) {
    job.files.push_back(
        {rewrite.scratch + "nvlink.rsp", response_file_text(std::span(paths).subspan(1))});
    paths = {paths.front(), "-Xnvlink", "--options-file=" + job.files.back().path};
  }
  append(job.words, paths);
  return job;
}

Result<Job> link_by_nvcc(const Command& command, const CommandSummary& summary,
                         const Rewrite& rewrite) {
  Words inputs;
  Words options;
  for (const Argument& argument : command.arguments) {
    if (argument.meaning() == Meaning::input) {
      inputs.emplace_back(argument.value);
    } else if (argument.option->route == Route::link) {
      if (argument.meaning() == Meaning::library && !nvcc_can_take_file(argument.value)) {
        return fail("nvcc cannot be given the library {}", shell_quote(argument.value));
      }
      const bool is_literal = !argument.goes_to_linker() || is_inert_in_quotes(argument.value);
      append(options, is_literal ? spell(argument, Dialect::nvcc)
                                 : through_xcompiler(spell(argument, Dialect::gcc)));
    }
  }
  Job job = TRY(nvcc_link_job(command, rewrite, inputs, {}));
  append(job.words, options);
  if (command.find_last(Meaning::output) != nullptr) {
    append(job.words, Words{"-o", output_for_nvcc(job, summary.output, rewrite)});
  }
  return job;
}

// nvcc links everything as one group, and builds have come to rely on that. A group changes
// nothing for a link that works without one, but gold and lld refuse to nest them.
bool wants_group(const Command& command) {
  return std::ranges::none_of(command.arguments, [](const Argument& argument) {
    return argument.meaning() == Meaning::linker_option &&
           listed("--start-group -start-group -(", argument.value);
  });
}

Job host_link_job(Command command, const CommandSummary& summary, const Rewrite& rewrite,
                  const std::string& device_object) {
  // nvcc would have read these itself.
  add_options_from_variables(command, rewrite.facts);
  std::erase_if(command.arguments,
                [](const Argument& argument) { return argument.meaning() == Meaning::language; });

  const bool partial = command.find_last("-r") != nullptr;
  const bool grouped = !partial && wants_group(command);
  Words start = rewrite.host;
  append(start, grouped ? Words{"-Wl,--start-group"} : Words{});
  append(start, device_object.empty() ? Words{} : Words{device_object});
  Job job = {.words = host_words(command, start),
             .output = summary.output,
             .dependency_file = dependency_file(command, summary)};
  append(job.words, partial ? Words{} : runtime_libraries(command, rewrite));
  append(job.words, grouped ? Words{"-Wl,--end-group"} : Words{});
  shorten(job, rewrite.scratch + "link.rsp");
  return job;
}

} // namespace

Words runtime_libraries(const Command& command, const Rewrite& rewrite) {
  const auto choice = [&](std::string_view name) {
    const Argument* argument = command.find_last(name);
    return argument != nullptr ? argument->value : "static";
  };
  Words words;
  for (const std::string& directory : rewrite.facts.cuda_library_directories(rewrite.nvcc)) {
    words.push_back("-L" + directory);
  }
  if (choice("-cudadevrt") != "none") {
    words.emplace_back("-lcudadevrt");
  }
  if (choice("-cudart") == "static") {
    append(words, Words{"-lcudart_static", "-lrt", "-lpthread", "-ldl"});
  } else if (choice("-cudart") != "none") {
    words.emplace_back("-lcudart");
  }
  const Driver* host = find_driver(rewrite.host.front());
  if (host != nullptr && (host->language == Language::c || host->language == Language::fortran)) {
    append(words, Words{"-lstdc++", "-lm"});
  }
  return words;
}

DeviceCode device_code_of_inputs(const Command& command, std::string_view directory, Facts& facts) {
  DeviceCode all;
  for (const std::string& path : static_inputs(command, directory, facts)) {
    const DeviceCode one = facts.device_code(join_path(directory, path));
    all = {all.cuda || one.cuda, all.relocatable_cuda || one.relocatable_cuda, all.hip || one.hip};
  }
  return all;
}

Result<std::vector<Job>> rewrite_link(const Command& asked, const CommandSummary& summary,
                                      const Rewrite& rewrite, const Words& relocatable_objects) {
  Command command = asked;
  if (command.find_last("--remove-duplicate-link-files") != nullptr) {
    remove_duplicate_files(command);
  }
  const Words special = split(k_links_by_nvcc, " ");
  if (std::ranges::any_of(
          special, [&](const std::string& name) { return command.find_last(name) != nullptr; })) {
    return std::vector<Job>{TRY(link_by_nvcc(command, summary, rewrite))};
  }
  // nvlink gets all that nvcc would give it. In CUDA 12.6 even an archive that it takes nothing
  // from changes its layout of constant memory, and Kokkos 4.0.01 crashes in the other layout.
  Words inputs;
  if (command.find_last("-nodlink") == nullptr) {
    Command whole = command;
    add_options_from_variables(whole, rewrite.facts);
    inputs = static_inputs(whole, rewrite.directory, rewrite.facts);
  }
  bool is_relocatable = false;
  std::erase_if(inputs, [&](const std::string& path) {
    const DeviceCode code = rewrite.facts.device_code(join_path(rewrite.directory, path));
    is_relocatable = is_relocatable || code.relocatable_cuda || has(relocatable_objects, path);
    return !code.is_binary && !has(relocatable_objects, path);
  });

  std::vector<Job> jobs;
  std::string device_object;
  if (is_relocatable) {
    device_object = rewrite.scratch + "device_link.o";
    Command device_link = command;
    std::erase_if(device_link.arguments,
                  [](const Argument& argument) { return argument.is("-link"); });
    Job& job = jobs.emplace_back(TRY(nvcc_link_job(device_link, rewrite, inputs, {"-fPIC"})));
    append(job.words, Words{"-dlink", "-o", device_object});
  }
  jobs.push_back(host_link_job(std::move(command), summary, rewrite, device_object));
  return jobs;
}

} // namespace flagman
