#include "planning/toolchain/device_code.hpp"

#include "planning/toolchain/elf.hpp"
#include "support/paths.hpp"
#include "support/process/process.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

namespace flagman {
namespace {

using Targets = std::set<std::string>;

struct GenericTarget {
  std::string_view name;
  std::string_view members;
};

// From https://llvm.org/docs/AMDGPUUsage.html#amdgpu-generic-processor-table. The digits do not
// tell: gfx908 and gfx90a belong to none.
constexpr auto k_generic_targets = std::to_array<GenericTarget>({
    {"gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"},
    {"gfx9-4-generic", "gfx940 gfx941 gfx942 gfx950"},
    {"gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013"},
    {"gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"},
    {"gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1154"},
    {"gfx11-7-generic", "gfx1170 gfx1171 gfx1172"},
    {"gfx12-generic", "gfx1200 gfx1201"},
    {"gfx12-5-generic", "gfx1250 gfx1251"},
});

bool generic_target_covers(llvm::StringRef target, llvm::StringRef gpu) {
  const auto* known =
      std::ranges::find(k_generic_targets, std::string_view(target), &GenericTarget::name);
  if (known != k_generic_targets.end()) {
    return listed(known->members, gpu);
  }
  // A newer target than the table has the benefit of the doubt within its generation.
  return target.consume_back("-generic") &&
         std::string_view(gpu).starts_with(replace_all(target, "-", ""));
}

// 0 past the end, so that a damaged file merely ends early.
template <typename Number>
Number number_at(std::string_view bytes, size_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Number)) {
    return 0;
  }
  // The bytes are little-endian, as ELF64LE and every host with a GPU are.
  Number number = 0;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

// NVIDIA publishes only the outer header, in fatbinary.h. The offsets within an entry are those
// that nvcc's own output has.
void add_fat_binary(std::string_view entries, Targets& targets) {
  constexpr uint16_t kind_ptx = 1;
  constexpr uint16_t kind_machine_code = 2;
  constexpr uint64_t flag_one_architecture = 0x100000;
  constexpr uint64_t flag_one_family = 0x200000;
  while (const auto header_size = number_at<uint32_t>(entries, 4)) {
    const auto kind = number_at<uint16_t>(entries, 0);
    const auto flags = number_at<uint64_t>(entries, 40);
    std::string_view suffix;
    if ((flags & flag_one_architecture) != 0) {
      suffix = "a";
    } else if ((flags & flag_one_family) != 0) {
      suffix = "f";
    }
    if (kind == kind_ptx || kind == kind_machine_code) {
      targets.insert(formatted("{}_{}{}", kind == kind_ptx ? "compute" : "sm",
                               number_at<uint32_t>(entries, 28), suffix));
    }
    entries = llvm::StringRef(entries).substr(header_size).substr(number_at<uint64_t>(entries, 8));
  }
}

// The section holds a fat binary for each source file, with padding between them.
std::vector<Words> targets_of_fat_binaries(std::string_view section) {
  std::vector<Words> all;
  constexpr std::string_view magic = "\x50\xED\x55\xBA";
  for (size_t start = section.find(magic); start != std::string_view::npos;
       start = section.find(magic)) {
    section.remove_prefix(start);
    const auto size = number_at<uint64_t>(section, 8);
    const llvm::StringRef entries =
        llvm::StringRef(section).substr(std::max<size_t>(number_at<uint16_t>(section, 6), 16));
    Targets targets;
    add_fat_binary(entries.take_front(size), targets);
    if (!targets.empty()) {
      all.emplace_back(targets.begin(), targets.end());
    }
    section = entries.substr(size);
  }
  return all;
}

// Each of Clang's offload bundles lists its parts: an offset, a size, and a name that ends in the
// target, as "hipv4-amdgcn-amd-amdhsa--gfx90a" does.
void add_hip_targets(std::string_view section, Targets& targets) {
  constexpr std::string_view magic = "__CLANG_OFFLOAD_BUNDLE__";
  for (size_t start = section.find(magic); start != std::string_view::npos;
       start = section.find(magic)) {
    section.remove_prefix(start + magic.size());
    llvm::StringRef parts = llvm::StringRef(section).substr(8);
    for (auto left = number_at<uint64_t>(section, 0); left > 0 && !parts.empty(); --left) {
      const llvm::StringRef name = parts.substr(24, number_at<uint64_t>(parts, 16));
      if (const size_t gfx = name.find("-gfx"); gfx != llvm::StringRef::npos) {
        targets.insert(name.substr(gfx + 1).str());
      }
      parts = parts.substr(24 + name.size());
    }
  }
}

unsigned capability_of(std::string_view target) {
  unsigned number = 0;
  llvm::to_integer(llvm::StringRef(target).split('_').second.rtrim("af"), number, 10);
  return number;
}

void add_nvidia_gpus(Targets& gpus) {
  const std::optional<std::string> tool = find_program("nvidia-smi", variable("PATH"));
  if (!tool) {
    return;
  }
  const std::optional<std::string> answer = ask(
      {.path = *tool, .words = {"nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"}});
  for (const std::string& capability : split(answer.value_or(""), "\r\n")) {
    if (capability.find_first_not_of("0123456789.") == std::string::npos) {
      gpus.insert("sm_" + replace_all(capability, ".", ""));
    }
  }
}

// The driver writes gfx90a as 90010, and a processor as 0.
void add_amd_gpus(Targets& gpus) {
  const std::string nodes = "/sys/class/kfd/kfd/topology/nodes";
  for (const std::string& node : list_directory(nodes)) {
    const std::string properties = read_file_or_empty(join_path(nodes, node + "/properties"));
    const std::string_view value =
        first_line(llvm::StringRef(properties).split("gfx_target_version ").second);
    if (unsigned version = 0; llvm::to_integer(value, version, 10) && version > 0) {
      gpus.insert(formatted("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100));
    }
  }
}

} // namespace

Words device_targets_in(const std::string& path) {
  Targets targets;
  if (const std::optional<MappedFile> file = optional_of(MappedFile::open(path))) {
    for (const Words& some : targets_of_fat_binaries(section_named(*file, ".nv_fatbin"))) {
      targets.insert(some.begin(), some.end());
    }
    add_hip_targets(section_named(*file, ".hip_fatbin"), targets);
  }
  return {targets.begin(), targets.end()};
}

bool driver_can_relink(const std::string& path, std::string_view gpu) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  const std::vector<Words> objects =
      targets_of_fat_binaries(file ? section_named(*file, "__nv_relfatbin") : "");
  return !objects.empty() && std::ranges::all_of(objects, [&](const Words& targets) {
    return std::ranges::any_of(targets, [&](const auto& target) { return runs_on(target, gpu); });
  });
}

bool is_for_vendor_of(std::string_view target, std::string_view gpu) {
  return target.starts_with("gfx") == gpu.starts_with("gfx");
}

bool runs_on(std::string_view target, std::string_view gpu) {
  if (!is_for_vendor_of(target, gpu)) {
    return false;
  }
  if (gpu.starts_with("gfx")) {
    const llvm::StringRef processor = llvm::StringRef(target).split(':').first;
    const llvm::StringRef present = llvm::StringRef(gpu).split(':').first;
    return processor == present || generic_target_covers(processor, present);
  }
  const unsigned built_for = capability_of(target);
  const unsigned present = capability_of(gpu);
  if (target.ends_with('a')) {
    return built_for == present;
  }
  const bool crosses_generations = target.starts_with("compute_") && !target.ends_with('f');
  return built_for <= present && (crosses_generations || built_for / 10 == present / 10);
}

Words local_gpus() {
  Targets gpus;
  add_nvidia_gpus(gpus);
  add_amd_gpus(gpus);
  return {gpus.begin(), gpus.end()};
}

} // namespace flagman
