// Which MPI a command builds with, for machines whose profile does not say.
#pragma once

#include "planning/toolchain/facts.hpp"

namespace flagman {

// The MPI whose install `path` lies in, such as "openmpi" for /opt/openmpi-4.1/include. The names
// are those of the `mpi` condition. Empty when the path shows none.
std::string_view mpi_in_path(std::string_view path);

// The MPI that `program` is a wrapper of. Empty for any other program. The wrapper is not run.
std::string_view mpi_of_wrapper(std::string_view program, Facts& facts);

// The MPI whose headers or libraries the command names. That is all there is to see when the
// wrapper has called flagman, or when CMake's FindMPI has copied the wrapper's options.
std::string_view mpi_in_options(const Command& command);

} // namespace flagman
