#include "policy/condition_keys.hpp"

#include "command/pattern.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "toolchain/elf.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

using Kind = ConditionKey::Kind;

void steps(const Subject& subject, Words& found) {
  for (const char* step : {"compile", "link", "device-link"}) {
    if (subject.has_step(step)) {
      found.emplace_back(step);
    }
  }
}

void architectures(const Subject& subject, Words& found) {
  found = gpu_targets(subject.command);
  if (found.size() != 1) {
    found.emplace_back(found.empty() ? "none" : "several");
  }
}

// The standard that the driver itself is given, as opposed to the host compiler behind nvcc.
void standard(const Subject& subject, Words& found) {
  for (const Argument& argument : subject.command.arguments) {
    if (argument.meaning() == Meaning::standard && !argument.for_host) {
      found = {std::string(argument.value)};
    }
  }
}

// Libraries that no --no-as-needed covers, and which the linker may therefore leave out.
void droppable_libraries(const Subject& subject, Words& found) {
  llvm::SmallVector<bool, 4> kept = {false};
  for (const Argument& argument : subject.command.arguments) {
    if (argument.meaning() == Meaning::linker_option) {
      const llvm::StringRef option = llvm::StringRef(argument.value).ltrim('-');
      if (option == "push-state") {
        kept.push_back(kept.back());
      } else if (option == "pop-state" && kept.size() > 1) {
        kept.pop_back();
      } else if (option == "as-needed" || option == "no-as-needed") {
        kept.back() = option == "no-as-needed";
      }
    } else if (kept.back()) {
      continue;
    } else if (argument.meaning() == Meaning::library) {
      found.emplace_back(argument.value);
    } else if (argument.meaning() == Meaning::input && !argument.value.ends_with(".o")) {
      llvm::StringRef name = file_name(argument.value);
      if (name.consume_front("lib") && name.contains(".so")) {
        found.emplace_back(name.rsplit(".so").first);
      }
    }
  }
}

void cray_mpich_version(const Subject& subject, Words& found) {
  std::string version = version_in_path(subject.command.program, "cray/pe/mpich");
  for (const Argument& argument : subject.command.arguments) {
    version = version.empty() ? version_in_path(argument.value, "cray/pe/mpich") : version;
  }
  found = {version.empty() ? subject.facts.variable("CRAY_MPICH_VERSION") : version};
}

// Options that only the other compiler knows, and that nothing would pass on to it.
void stray_options(const Subject& subject, Words& found) {
  const Command& command = subject.command;
  if (command.dialect == Dialect::wrapper || subject.toolchain.rewrite) {
    return;
  }
  const bool is_nvcc = command.dialect == Dialect::nvcc;
  const auto is_stray = [&](const Argument& argument) {
    if (!is_nvcc) {
      return argument.option->route == Route::nvcc;
    }
    const std::string_view word = argument.word;
    const bool looks_like_gccs = word.starts_with("-f") || word.starts_with("-W") ||
                                 word.starts_with("-m") || word == "-pthread";
    return !argument.for_host && argument.meaning() != Meaning::input &&
           (argument.meaning() == Meaning::linker_option
                ? argument.through_wl
                : argument.option->nvcc.empty() && looks_like_gccs);
  };
  if (std::ranges::any_of(command.arguments, is_stray)) {
    found = {is_nvcc ? "host" : "nvcc"};
  }
}

// Options that are given twice with different values, although the last one cancels the others.
void conflicting_options(const Subject& subject, Words& found) {
  if (subject.toolchain.rewrite) {
    return; // the rewrite gives nvcc only the last
  }
  llvm::SmallVector<const Argument*, 8> seen;
  for (const Argument& argument : subject.command.arguments) {
    if (argument.option->repeat != Repeat::replaces || argument.for_host) {
      continue;
    }
    if (std::ranges::any_of(seen, [&](const Argument* earlier) {
          return earlier->option == argument.option && !same_meaning(*earlier, argument);
        })) {
      found.emplace_back(llvm::StringRef(argument.option->name()).rtrim('='));
    }
    seen.push_back(&argument);
  }
}

void kokkos_macros(const Subject& subject, Words& found) {
  if (subject.kokkos() != nullptr) {
    found = subject.kokkos()->macros;
  }
}

void add_truth(Words& found, std::optional<bool> truth) {
  if (truth) {
    found.emplace_back(*truth ? "true" : "false");
  }
}

void kokkos_shared(const Subject& subject, Words& found) {
  add_truth(found, subject.kokkos() != nullptr ? subject.kokkos()->is_shared() : std::nullopt);
}

// Unknown unless both sides name GPUs of one vendor. sm_90a is an sm_90, and gfx90a:xnack+ a
// gfx90a.
std::optional<bool> names_gpu(const Words& targets, const std::string& wanted) {
  const auto is_comparable = [&](const std::string& target) {
    return target.starts_with(wanted.substr(0, 3));
  };
  if (wanted.empty() || targets.empty() || !std::ranges::all_of(targets, is_comparable)) {
    return std::nullopt;
  }
  return std::ranges::any_of(targets,
                             [&](const std::string& target) { return target.starts_with(wanted); });
}

void kokkos_fits_command(const Subject& subject, Words& found) {
  const Words targets = gpu_targets(subject.command);
  if (!targets.empty() && subject.kokkos() != nullptr) {
    add_truth(found, names_gpu(targets, subject.kokkos()->architecture()));
  }
}

void kokkos_fits_machine(const Subject& subject, Words& found) {
  if (subject.kokkos() != nullptr) {
    add_truth(found, names_gpu({subject.kokkos()->architecture()}, subject.machine.profile.arch));
  }
}

void includes_kokkos(const Subject& subject, Words& found) {
  subject.read_source = true;
  if (const std::optional<MappedFile> file = optional_of(MappedFile::open(subject.source))) {
    add_truth(found, contains(file->bytes(), "include <Kokkos") ||
                         contains(file->bytes(), "include \"Kokkos"));
  }
}

// For a log from another machine, these are all that shows which libraries a source uses.
void directories_and_macros(const Subject& subject, Words& found) {
  for (const Argument& argument : subject.command.arguments) {
    if (argument.meaning() == Meaning::include_directory || argument.meaning() == Meaning::define) {
      found.emplace_back(argument.value);
    }
  }
}

void loaded_libraries(const Subject& subject, Words& found) {
  for (const LoadedLibrary& library : subject.evidence.libraries) {
    append(found, Words{library.name, library.path});
  }
}

// The libraries of the system are left out, since no build of the user's made them.
void local_symbols(const Subject& subject, Words& found) {
  found = local_variables_of(subject.evidence.program);
  for (const LoadedLibrary& library : subject.evidence.libraries) {
    if (!library.path.starts_with("/lib") && !library.path.starts_with("/usr/lib")) {
      append(found, local_variables_of(library.path));
    }
  }
}

void kokkos_architecture(const Subject& subject, Words& found) {
  if (subject.kokkos() != nullptr) {
    found = {subject.kokkos()->architecture()};
  }
}

// In the order of their cost.
// clang-format off
constexpr auto k_keys = std::to_array<ConditionKey>({
    {"machine", Kind::name, [](auto& s, auto& found) { found = s.machine.lineage; }},
    {"mpi", Kind::name, [](auto& s, auto& found) { found.push_back(s.machine.profile.mpi); }},
    {"machine_arch", Kind::glob, [](auto& s, auto& found) { found.push_back(s.machine.profile.arch); }},
    {"step", Kind::name, steps, "compile link device-link"},
    {"language", Kind::name, [](auto& s, auto& found) { found.emplace_back(name_of(s.language)); }, "c c++ cuda hip fortran"},
    {"driver", Kind::glob, [](auto& s, auto& found) { found.emplace_back(file_name(s.toolchain.compiler)); }},
    {"env", Kind::variable, nullptr},
    {"source", Kind::path, [](auto& s, auto& found) { found.push_back(s.source); }},
    {"output", Kind::path, [](auto& s, auto& found) { found.push_back(s.output); }},
    {"target", Kind::glob, [](auto& s, auto& found) { found.push_back(s.target()); }},
    {"flag", Kind::flag, nullptr},
    {"stray_flag", Kind::name, stray_options, "host nvcc"},
    {"conflicting_flag", Kind::glob, conflicting_options},
    {"arch", Kind::glob, architectures},
    {"standard", Kind::glob, standard},
    {"as_needed", Kind::glob, droppable_libraries},
    {"cray_mpich", Kind::version, cray_mpich_version},
    {"gpu", Kind::name, [](auto& s, auto& found) { found.push_back(s.gpu()); }, "cuda hip sycl none"},
    {"compiler", Kind::name, [](auto& s, auto& found) { found.push_back(s.compiler().family); }, k_families},
    {"version", Kind::version, [](auto& s, auto& found) { found.push_back(s.compiler().version); }},
    {"host_compiler", Kind::name, [](auto& s, auto& found) { found.push_back(s.host_compiler().family); }, k_families},
    {"host_version", Kind::version, [](auto& s, auto& found) { found.push_back(s.host_compiler().version); }},
    {"kokkos", Kind::version, [](auto& s, auto& found) { found.push_back(s.kokkos_version()); }},
    {"kokkos_has", Kind::glob, kokkos_macros},
    {"kokkos_arch", Kind::glob, kokkos_architecture},
    {"kokkos_shared", Kind::truth, kokkos_shared},
    {"kokkos_fits_command", Kind::truth, kokkos_fits_command},
    {"kokkos_fits_machine", Kind::truth, kokkos_fits_machine},
    {"cuda", Kind::version, [](auto& s, auto& found) { found.push_back(s.cuda()); }},
    {"rocm", Kind::version, [](auto& s, auto& found) { found.push_back(s.rocm()); }},
    // From here on, for hazards alone.
    {"cache", Kind::cache, nullptr},
    {"behind_kokkos_launcher", Kind::glob, [](auto& s, auto& found) { found = s.evidence.behind_kokkos_launcher; }},
    {"mentions", Kind::glob, directories_and_macros},
    {"loads", Kind::glob, loaded_libraries},
    {"local_symbol", Kind::glob, local_symbols},
    {"includes_kokkos", Kind::truth, includes_kokkos},
});
// clang-format on

constexpr const ConditionKey* key_named(std::string_view name) {
  return std::ranges::find(k_keys, name, &ConditionKey::name);
}

std::string all_names() {
  std::string names;
  for (const ConditionKey& key : k_keys) {
    names.append(key.name).append(" ");
  }
  return names;
}

} // namespace

bool ConditionKey::is_costly() const {
  constexpr const ConditionKey* first_costly = key_named("gpu");
  return this >= first_costly;
}

const ConditionKey* find_condition_key(std::string_view name) {
  return key_named(name);
}

std::string_view condition_keys(KeysOf owner) {
  static const std::string names = all_names();
  static const size_t end_for_rules = names.find(" cache ");
  return std::string_view(names).substr(0,
                                        owner == KeysOf::rule ? end_for_rules : names.size() - 1);
}

} // namespace flagman
