#include "planning/nvcc/steps.hpp"

#include "planning/command/quoting.hpp"
#include "planning/nvcc/rewrite.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

using Kind = NvccStep::Kind;

// nvcc's own options that only reach the steps. The others make nvcc itself print, write, remove or
// run something, as --verbose, --time and --objdir-as-tempdir do, or were never tried.
constexpr std::string_view k_known_options =
    "-dc -dw -rdc -arch -gencode -code -ccbin -Xcompiler -Xcudafe -Xptxas -Xfatbin -Xnvlink "
    "--extended-lambda -expt-relaxed-constexpr -forward-unknown-to-host-compiler "
    "-forward-unknown-to-host-linker -forward-unknown-opts -allow-unsupported-compiler --machine "
    "-G -lineinfo -dopt -dlto -src-in-ptx -maxrregcount -use_fast_math -ftz -prec-div -prec-sqrt "
    "-fmad -restrict -extra-device-vectorization -default-stream -cudart -cudadevrt -no-compress "
    "-compress-mode -res-usage --frandom-seed -keep -keep-dir --save-temps --threads "
    "-static-global-template-stub -device-entity-has-hidden-visibility --Werror --Wreorder "
    "-Wdefault-stream-launch -Wmissing-launch-bounds -Wext-lambda-captures-this "
    "-Wno-deprecated-gpu-targets -err-no -no-err-no -diag-error -diag-suppress -diag-warn "
    "-brief-diag";

// With these, each pass of the host compiler writes the same file, or none writes line markers.
constexpr std::string_view k_unsafe_for_host = "-M* -Wp,* -P* -d* -save-temps* --write-* -time*";

constexpr auto k_tools = std::to_array<std::pair<std::string_view, Kind>>({
    {"cudafe++", Kind::host_front_end},
    {"cicc", Kind::device_front_end},
    {"ptxas", Kind::assemble},
    {"fatbinary", Kind::pack},
    {"rm", Kind::remove},
});

constexpr std::string_view k_listed = "#$ ";
constexpr std::string_view k_filter = "-- Filter Dependencies -- > ";

bool is_known(const Argument& argument) {
  if (argument.for_host) {
    return !any_glob_matches(k_unsafe_for_host, argument.word) ||
           glob_matches("-Wp,-[DU]*", argument.word);
  }
  return argument.option->route != Route::nvcc || listed(k_known_options, argument.option->name());
}

bool is_setting(std::string_view line) {
  const size_t end = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
  return end > 0 && end != std::string_view::npos && line[end] == '=';
}

Result<NvccStep> read_step(std::string_view line) {
  if (line.starts_with(k_filter)) {
    return NvccStep{.kind = Kind::list_dependencies,
                    .output = std::string(line.substr(k_filter.size()))};
  }
  NvccStep step = {.line = std::string(line), .words = split_shell_words(line)};
  step.output = step.value_of("-o");
  const std::string_view program = step.words.empty() ? "" : file_name(step.words.front());
  const auto* tool = std::ranges::find(k_tools, program, &decltype(k_tools)::value_type::first);
  if (tool != k_tools.end()) {
    step.kind = tool->second;
  } else if (has(step.words, "-E") && step.output.ends_with(".ii")) {
    step.kind = Kind::preprocess;
  } else if (has(step.words, "-c") && !step.output.empty()) {
    step.kind = Kind::host_compile;
  } else {
    return fail("flagman does not know nvcc's step {}", program);
  }
  return step;
}

// A step comes after those whose output it names. The last ones come after all.
void find_order(std::vector<NvccStep>& list) {
  for (size_t later = 0; later < list.size(); ++later) {
    NvccStep& step = list[later];
    for (size_t earlier = 0; earlier < later; ++earlier) {
      const bool reads_it = !list[earlier].output.empty() && has(step.words, list[earlier].output);
      const bool gathers =
          has(std::array{Kind::list_dependencies, Kind::pack, Kind::host_compile}, step.kind);
      if (reads_it || gathers) {
        step.after.push_back(earlier);
      }
    }
  }
}

bool is_as_expected(const NvccSteps& steps) {
  const auto count = [&](Kind kind) {
    return std::ranges::count(steps.list, kind, &NvccStep::kind);
  };
  if (count(Kind::host_front_end) != 1 || count(Kind::device_front_end) == 0 ||
      count(Kind::preprocess) != count(Kind::device_front_end) + 1 || count(Kind::pack) != 1 ||
      count(Kind::host_compile) != 1 || steps.list.back().kind != Kind::host_compile) {
    return false;
  }
  const NvccStep& host = *steps.find(Kind::host_front_end);
  return std::ranges::all_of(steps.list, [&](const NvccStep& step) {
    const auto reads_one = [&](Kind kind) {
      return step.after.size() == 1 && steps.list[step.after.front()].kind == kind;
    };
    const bool writes_id = has(step.words, "--gen_module_id_file");
    switch (step.kind) {
    case Kind::host_front_end:
      return reads_one(Kind::preprocess) && writes_id;
    case Kind::device_front_end:
      return reads_one(Kind::preprocess) && !writes_id && &step > &host &&
             !step.value_of(k_module_id_option).empty() &&
             step.value_of(k_module_id_option) == host.value_of(k_module_id_option);
    case Kind::assemble:
      return reads_one(Kind::device_front_end);
    default:
      return true;
    }
  });
}

} // namespace

std::string_view NvccStep::value_of(std::string_view option) const {
  const auto found = std::find(words.rbegin(), words.rend(), option);
  if (found == words.rend() || found == words.rbegin()) {
    return "";
  }
  return *std::prev(found);
}

const NvccStep* NvccSteps::find(Kind kind) const {
  const auto found = std::ranges::find(list.rbegin(), list.rend(), kind, &NvccStep::kind);
  return found == list.rend() ? nullptr : &*found;
}

const NvccStep& NvccSteps::host_preprocess() const {
  return list[find(Kind::host_front_end)->after.front()];
}

Status check_options_are_known(const Job& job, const Facts& facts) {
  Command command = Command::parse(job.words, Dialect::nvcc);
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    if (job.environment.contains(name)) {
      return fail("a rule sets {}", name);
    }
    append(command.arguments, options_from_variable(command, facts, name));
  }
  for (const Argument& argument : command.arguments) {
    if (!is_known(argument)) {
      return fail("the command has {}",
                  argument.for_host ? argument.word : argument.option->name());
    }
  }
  return success();
}

Words dry_run_words(const Job& job) {
  Words words = job.words_to_start();
  Command command = Command::parse(words, Dialect::nvcc);
  // With --threads, the list is one for nvcc's own workers.
  if (std::erase_if(command.arguments, [](const Argument& a) { return a.is("--threads"); }) > 0) {
    words = command.words();
  }
  words.insert(words.begin() + 1, "-dryrun");
  return words;
}

Result<NvccSteps> read_steps(std::string_view listing) {
  NvccSteps steps;
  while (!listing.empty()) {
    const std::string_view whole = take_line(listing);
    if (whole.starts_with("nvcc warning")) {
      steps.warnings.append(whole).push_back('\n');
      continue;
    }
    if (!whole.starts_with(k_listed)) {
      return fail("nvcc printed more than its list of steps");
    }
    const std::string_view line = whole.substr(k_listed.size());
    if (steps.list.empty() && is_setting(line)) {
      const auto [name, value] = llvm::StringRef(line).split('=');
      steps.environment[name.str()] = value.str();
    } else {
      steps.list.push_back(TRY(read_step(line)));
    }
  }
  find_order(steps.list);
  if (!is_as_expected(steps)) {
    return fail("flagman does not know this list of nvcc's steps");
  }
  return steps;
}

Words all_passes_words(const Words& nvcc_words, const std::string& directory) {
  constexpr std::array outputs = {Meaning::preprocess, Meaning::compile, Meaning::output};
  Command command = Command::parse(nvcc_words, Dialect::nvcc);
  const bool relocatable = command.find_last("-dc") != nullptr;
  std::erase_if(command.arguments, [&](const Argument& argument) {
    // sccache asks for -P, and nvcc finds the dependencies in the line markers that -P removes.
    return has(outputs, argument.meaning()) || argument.concerns_dependencies() ||
           argument.is("-keep-dir") || argument.word == "-P";
  });
  Words words = command.words();
  append(words, Words{"-M", "-MF", "/dev/null", "--keep", "--keep-dir", directory});
  append(words, relocatable ? Words{"-rdc=true"} : Words{});
  return words;
}

Result<std::string> digest_of_passes(const std::string& directory) {
  std::string digests;
  for (const std::string& name : list_directory(directory)) {
    const MappedFile file = TRY(MappedFile::open(join_path(directory, name)));
    std::string text;
    for (std::string_view rest = file.bytes(); !rest.empty();) {
      const std::string_view line = take_line(rest);
      text.append(line.starts_with("# ") ? line.substr(0, line.find('"')) : line).push_back('\n');
    }
    digests += digest(text);
  }
  if (digests.empty()) {
    return fail("nvcc kept no preprocessed text");
  }
  return digests;
}

} // namespace flagman
