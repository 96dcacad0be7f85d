// Which GPUs a program and its libraries hold code for.
#include "inspecting/diagnose/search.hpp"
#include "planning/toolchain/device_code.hpp"
#include "planning/toolchain/loader.hpp"

#include <algorithm>

namespace flagman {
namespace {

struct FileTargets {
  std::string file;
  Words targets;

  // A file with code for another vendor only may well be meant to stay idle.
  bool lacks_code_for(std::string_view gpu) const {
    const auto is_same_vendor = [&](const auto& target) { return is_for_vendor_of(target, gpu); };
    const auto runs = [&](const auto& target) { return runs_on(target, gpu); };
    return std::ranges::any_of(targets, is_same_vendor) && std::ranges::none_of(targets, runs) &&
           !driver_can_relink(file, gpu);
  }

  bool suits_none_of(const Words& gpus) const {
    return !gpus.empty() &&
           std::ranges::all_of(gpus, [&](const std::string& gpu) { return lacks_code_for(gpu); });
  }

  std::string sentence() const {
    return formatted("{} holds code for {}.", file, join(targets, ", "));
  }
};

// Of the programs and the libraries that they load, each file once.
std::vector<FileTargets> device_code_of(const Words& programs) {
  Words files;
  for (const std::string& program : programs) {
    files.push_back(program);
    for (const LoadedLibrary& library :
         optional_of(libraries_loaded_by(program)).value_or(std::vector<LoadedLibrary>())) {
      files.push_back(library.path);
    }
  }
  std::vector<FileTargets> found;
  for (const std::string& file : files) {
    Words targets = device_targets_in(file);
    if (!targets.empty() && std::ranges::count(found, file, &FileTargets::file) == 0) {
      found.push_back({file, std::move(targets)});
    }
  }
  return found;
}

std::string fix_for(const Words& files, const std::string& gpu) {
  if (gpu.starts_with("gfx")) {
    return formatted("Rebuild {0} with --offload-arch={1}, in CMake with "
                     "-DCMAKE_HIP_ARCHITECTURES={1}, or with that GPU's Kokkos_ARCH option.",
                     join(files, " and "), gpu);
  }
  return formatted("Rebuild {} with -arch={}, in CMake with -DCMAKE_CUDA_ARCHITECTURES={}, or with "
                   "that GPU's Kokkos_ARCH option.",
                   join(files, " and "), gpu, llvm::StringRef(gpu).split('_').second.str());
}

} // namespace

std::vector<ErrorLine> search_for_device_code(Diagnosis& diagnosis, const Words& programs,
                                              std::string_view gpu) {
  const std::vector<FileTargets> all = device_code_of(programs);
  if (all.empty()) {
    return {};
  }
  // A login node's own GPU, if it has one, need not be that of the compute nodes.
  const Words gpus = gpu.empty() ? local_gpus() : Words{std::string(gpu)};
  Words unfit;
  std::vector<ErrorLine> errors;
  for (const FileTargets& code : all) {
    if (code.suits_none_of(gpus)) {
      unfit.push_back(code.file);
      errors.push_back({.text = code.sentence(), .file = code.file});
    }
  }
  for (const FileTargets& code : all) {
    if (unfit.empty() || has(unfit, code.file)) {
      diagnosis.checked.push_back(code.sentence());
    }
  }
  for (const FileTargets& code : all) {
    if (unfit.empty() && !gpus.empty() && driver_can_relink(code.file, gpus.front())) {
      diagnosis.checked.push_back(formatted(
          "The driver can also link the relocatable code of {} for {}.", code.file, gpus.front()));
    }
  }
  if (gpus.empty()) {
    diagnosis.checked.emplace_back("There is no GPU here to compare with; --machine names one.");
    return {};
  }
  diagnosis.checked.push_back(formatted("The machine's GPU is {}{}.", join(gpus, " or "),
                                        unfit.empty() ? "" : ", which cannot run that"));
  if (!unfit.empty()) {
    diagnosis.advice.fix = fix_for(unfit, gpus.front());
  }
  return errors;
}

std::optional<Diagnosis> check_device_code(const std::string& program, std::string_view gpu,
                                           const FailureKind& kind) {
  Diagnosis diagnosis = {.advice = {kind.id, kind.own().why, "", kind.link},
                         .role = LineRole::cause};
  diagnosis.errors = search_for_device_code(diagnosis, {program}, gpu);
  return diagnosis.errors.empty() ? std::nullopt : std::optional(diagnosis);
}

} // namespace flagman
