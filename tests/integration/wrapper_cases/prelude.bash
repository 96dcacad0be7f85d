# shellcheck shell=bash
# What every case can use. NVCC_WRAPPER and KOKKOS_LAUNCH name the two programs under test.
set -eu

# Prints a program that only nvcc accepts, with declarations $1 and with $2 as the body of main.
cuda_program() {
  printf '#include <cstdio>\n%s\n__global__ void only_nvcc_accepts_this() {}\nint main() {\n%s\n}\n' "$1" "$2"
}

# Makes main.o with g++ alone, for cases that are about the link.
host_main_object() {
  printf '#include <cstdio>\n%s\nint main() { %s }\n' "$1" "$2" | g++ -x c++ -c - -o main.o
}

same() {
  [ "$1" = "$2" ] || { echo "got <$1>, wanted <$2>" >&2; exit 1; }
}

refuse() {
  if "$@"; then echo "should have failed: $*" >&2; exit 1; fi
}
