#include "planning/toolchain/device_code.hpp"

#include "planning/toolchain/elf.hpp"
#include "support/paths.hpp"
#include "support/process/process.hpp"

#include <llvm/ADT/StringExtras.h>

#include <cstring>
#include <set>

namespace flagman {
namespace {

using Targets = std::set<std::string>;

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
void add_cuda_targets(std::string_view section, Targets& targets) {
  constexpr std::string_view magic = "\x50\xED\x55\xBA";
  for (size_t start = section.find(magic); start != std::string_view::npos;
       start = section.find(magic)) {
    section.remove_prefix(start);
    const auto size = number_at<uint64_t>(section, 8);
    const llvm::StringRef entries =
        llvm::StringRef(section).substr(std::max<size_t>(number_at<uint16_t>(section, 6), 16));
    add_fat_binary(entries.take_front(size), targets);
    section = entries.substr(size);
  }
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
    add_cuda_targets(section_named(*file, ".nv_fatbin"), targets);
    add_hip_targets(section_named(*file, ".hip_fatbin"), targets);
  }
  return {targets.begin(), targets.end()};
}

bool is_for_vendor_of(std::string_view target, std::string_view gpu) {
  return target.starts_with("gfx") == gpu.starts_with("gfx");
}

bool runs_on(std::string_view target, std::string_view gpu) {
  if (!is_for_vendor_of(target, gpu)) {
    return false;
  }
  if (gpu.starts_with("gfx")) {
    // A generic target, such as gfx9-4-generic, covers a family whose members are not listed here.
    const llvm::StringRef processor = llvm::StringRef(target).split(':').first;
    return processor == llvm::StringRef(gpu).split(':').first ||
           (processor.contains("generic") && gpu.starts_with(processor.split('-').first));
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
