#include "policy/subject.hpp"

#include "command/quoting.hpp"
#include "support/paths.hpp"
#include "toolchain/cmake.hpp"

#include <array>

namespace flagman {
namespace {

struct GpuMark {
  Meaning meaning;
  std::string_view start; // of the value
  std::string_view gpu;
};

constexpr auto k_gpu_marks = std::to_array<GpuMark>({
    {Meaning::gpu_target, "sm_", "cuda"},
    {Meaning::gpu_target, "compute_", "cuda"},
    {Meaning::gpu_target, "arch=", "cuda"},
    {Meaning::gpu_target, "gfx", "hip"},
    {Meaning::gpu_target, "spir", "sycl"},
    {Meaning::unknown, "-fsycl", "sycl"},
    {Meaning::unknown, "--hip-link", "hip"},
    {Meaning::define, "__HIP_PLATFORM_AMD__", "hip"},
    {Meaning::library, "cudart", "cuda"},
    {Meaning::library, "amdhip64", "hip"},
    {Meaning::input, "libcudart", "cuda"},
    {Meaning::input, "libamdhip64", "hip"},
});

} // namespace

Toolchain toolchain_as_asked(const Command& command, const Facts& facts) {
  Toolchain toolchain = {.compiler = std::string(command.program)};
  if (command.dialect == Dialect::gcc) {
    return toolchain;
  }
  if (const Argument* chosen = command.find_last(Meaning::host_compiler)) {
    toolchain.host = {std::string(chosen->value)};
  } else {
    toolchain.host = split_shell_words(facts.variable(
        command.dialect == Dialect::wrapper ? "NVCC_WRAPPER_DEFAULT_COMPILER" : "NVCC_CCBIN"));
  }
  if (toolchain.host.empty()) {
    toolchain.host = {"g++"};
  }
  return toolchain;
}

Subject::Subject(const Command& command, const Shape& shape, const Source* source,
                 std::string_view directory, const Machine& machine, Facts& facts)
    : command(command), shape(shape), directory(directory), machine(machine), facts(facts),
      toolchain(toolchain_as_asked(command, facts)) {
  std::string written = shape.output;
  if (source == nullptr) {
    // A link has the language of its driver, and nvcc, nvcc_wrapper and hipcc drive C++ links.
    language = command.driver != nullptr ? command.driver->language : Language::none;
    language = language == Language::cuda || language == Language::hip ? Language::cxx : language;
  } else {
    language = source->language;
    this->source = absolute_path(directory, source->path);
    if (is_ninja_fortran_intermediate(this->source) || this->source.ends_with(".cudafe1.cpp")) {
      const std::string original = facts.preprocessed_from(this->source);
      this->source = original.empty() ? this->source : absolute_path(directory, original);
    }
    if (is_ninja_fortran_intermediate(written)) {
      written = written.substr(0, written.rfind("-pp.")) + ".o";
    } else if (written.empty()) {
      written = default_output(shape.stage, *source);
    }
  }
  output = written.empty() ? "" : absolute_path(directory, written);
}

bool Subject::has_step(std::string_view step) const {
  if (step == "compile") {
    return !shape.sources.empty();
  }
  return shape.stage == (step == "link" ? Stage::link : Stage::device_link);
}

std::string Subject::target() const {
  std::string name(cmake_target_in(output));
  for (const Argument& argument : command.arguments) {
    if (name.empty() && shape.links() && argument.meaning() == Meaning::input) {
      name = cmake_target_in(argument.value);
    }
  }
  return name;
}

const Compiler& Subject::compiler() const {
  if (!m_compiler) {
    m_compiler = facts.compiler(toolchain.compiler);
  }
  return *m_compiler;
}

const Compiler& Subject::host_compiler() const {
  if (!m_host) {
    m_host = toolchain.host.empty() ? Compiler{} : facts.compiler(toolchain.host.front());
  }
  return *m_host;
}

std::string Subject::cuda() const {
  const bool is_nvcc = !toolchain.host.empty() && !compiler().version.empty();
  return is_nvcc ? compiler().version : facts.cuda_version(command);
}

std::string Subject::rocm() const {
  return facts.rocm_version(command);
}

const Kokkos* Subject::kokkos() const {
  if (!m_kokkos) {
    m_kokkos = command.program.empty() ? evidence.kokkos : facts.kokkos(command, directory);
  }
  return *m_kokkos;
}

std::string Subject::kokkos_version() const {
  return kokkos() != nullptr ? kokkos()->version : facts.assumed().kokkos;
}

std::string Subject::gpu_of_command() const {
  if (evidence.kokkos != nullptr) {
    return evidence.kokkos->gpu().empty() ? "none" : std::string(evidence.kokkos->gpu());
  }
  if (language == Language::cuda || language == Language::hip) {
    return std::string(name_of(language));
  }
  if (!toolchain.host.empty()) {
    return "cuda";
  }
  for (const Argument& argument : command.arguments) {
    for (const GpuMark& mark : k_gpu_marks) {
      if (mark.meaning == argument.meaning() &&
          (mark.meaning == Meaning::input ? file_name(argument.value) : argument.value)
              .starts_with(mark.start)) {
        return std::string(mark.gpu);
      }
    }
  }
  const bool may_wrap = command.driver != nullptr && !command.driver->variables.empty();
  const Driver* driver = may_wrap ? find_driver(facts.underlying(toolchain.compiler).program)
                                  : find_driver(toolchain.compiler);
  if (driver != nullptr && driver->language == Language::hip) {
    return "hip";
  }
  return std::string(depends_on_kokkos(command) && kokkos() != nullptr ? kokkos()->gpu() : "");
}

std::string Subject::gpu() const {
  std::string kind = gpu_of_command();
  kind = kind.empty() ? lower(trim(facts.variable("FLAGMAN_GPU"))) : kind;
  for (const Sign& sign : machine.profile.gpu_from) {
    kind = kind.empty() && sign.holds(facts, "") ? sign.gpu : kind;
  }
  return kind.empty() ? "none" : kind;
}

bool depends_on_kokkos(const Command& command) {
  const Argument* marker = find_macro(command, k_kokkos_marker);
  return marker != nullptr && marker->meaning() == Meaning::define;
}

bool is_ninja_fortran_intermediate(std::string_view path) {
  return path.substr(0, path.size() - extension(path).size()).ends_with("-pp") &&
         contains(path, "CMakeFiles/");
}

} // namespace flagman
