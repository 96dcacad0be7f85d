// Which of MPI's binary interfaces a link, a program and its libraries are made for.
#pragma once

#include "inspecting/audit/finding.hpp"
#include "planning/command/command.hpp"
#include "planning/toolchain/loader.hpp"

namespace flagman {

enum class MpiAbi : uint8_t { unknown, open_mpi, mpich };

// What one part of a program was made for.
struct MpiPart {
  MpiAbi abi = MpiAbi::unknown;
  Location where;
};

std::string_view text_of(MpiAbi abi);

// One part for each file that needs an MPI. Nothing if the mix is meant.
std::optional<std::vector<MpiPart>> parts_among(const std::vector<LoadedLibrary>& libraries);

// What a program needs, and what those libraries do. The files that its link named come before
// those that the loader would pick in the shell that audits.
std::vector<LoadedLibrary> libraries_of(const std::string& program, const Words& inputs);

// For a link that left no program to read: the first MPI that it names, or else its wrapper's.
MpiPart part_of_link(const Command& command, const Words& inputs, MpiAbi wrapper, Location where);

} // namespace flagman
