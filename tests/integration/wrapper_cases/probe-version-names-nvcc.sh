# shellcheck shell=bash
# A bare --version succeeds and shows nvcc's banner, which Kokkos's CMake looks for.

"$NVCC_WRAPPER" --version > out.txt
grep -q nvcc out.txt; grep -Eq 'V[0-9]+\.[0-9]+' out.txt
