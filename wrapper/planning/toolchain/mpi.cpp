#include "planning/toolchain/mpi.hpp"

#include "support/paths.hpp"

#include <array>

namespace flagman {
namespace {

struct Mark {
  std::string_view text;
  std::string_view mpi;
};

// In both tables the first that fits wins, since most MPIs derive from MPICH or from Open MPI.
constexpr auto k_path_marks = std::to_array<Mark>({
    {"/cray/pe/mpich/", "cray-mpich"},
    {"/cray-mpich", "cray-mpich"},
    {"/spectrum-mpi", "spectrum"},
    {"/spectrum_mpi", "spectrum"},
    {"/intel-oneapi-mpi", "intel-mpi"},
    {"/intel-mpi", "intel-mpi"},
    {"/oneapi/mpi/", "intel-mpi"},
    {"/impi/", "intel-mpi"},
    {"/mvapich", "mvapich"},
    {"/openmpi", "openmpi"},
    {"/OpenMPI/", "openmpi"},
    {"/ompi/", "openmpi"},
    {"/mpich", "mpich"},
    {"/MPICH/", "mpich"},
    {"/libmpich", "mpich"},
});

// Open MPI's wrapper is a small program, and the others' are shell scripts.
constexpr auto k_content_marks = std::to_array<Mark>({
    {"I_MPI_ROOT", "intel-mpi"},
    {"MVAPICH", "mvapich"},
    {"MPICH_", "mpich"},
    {"opal_", "openmpi"},
});

constexpr size_t k_wrapper_bytes = size_t{64} << 10;

std::string_view first_mark_in(std::string_view text, std::span<const Mark> marks) {
  for (const Mark& mark : marks) {
    if (contains(text, mark.text)) {
      return mark.mpi;
    }
  }
  return "";
}

} // namespace

std::string_view mpi_in_path(std::string_view path) {
  // Every launch asks about every include directory, and nearly all end here.
  if (!contains(path, "pi") && !contains(path, "MPI")) {
    return "";
  }
  return first_mark_in(path, k_path_marks);
}

std::string_view mpi_of_wrapper(std::string_view program, Facts& facts) {
  const Driver* driver = find_driver(program);
  if (driver == nullptr || !driver->is_mpi_wrapper()) {
    return "";
  }
  if (program.ends_with(".openmpi")) {
    return "openmpi";
  }
  if (program.ends_with(".mpich")) {
    return "mpich";
  }
  const std::string path = facts.executable(program);
  if (!path.starts_with('/')) {
    return "";
  }
  const std::string_view by_content =
      first_mark_in(facts.read_text(path, k_wrapper_bytes).value_or(""), k_content_marks);
  const std::string_view by_path = mpi_in_path(path);
  // Only its place tells a vendor's build from the MPI that it is made of.
  const bool is_vendors = !by_path.empty() && !listed("openmpi mpich", by_path);
  return is_vendors || by_content.empty() ? by_path : by_content;
}

std::string_view mpi_in_options(const Command& command) {
  for (const Argument& argument : command.arguments) {
    const Meaning meaning = argument.meaning();
    if (meaning == Meaning::library && argument.value.starts_with("mpich")) {
      return "mpich";
    }
    const bool is_directory =
        meaning == Meaning::include_directory || meaning == Meaning::library_directory;
    const bool is_library =
        meaning == Meaning::input && file_name(argument.value).starts_with("libmpi");
    if (!is_directory && !is_library) {
      continue;
    }
    if (const std::string_view mpi = mpi_in_path(argument.value); !mpi.empty()) {
      return mpi;
    }
  }
  return "";
}

} // namespace flagman
