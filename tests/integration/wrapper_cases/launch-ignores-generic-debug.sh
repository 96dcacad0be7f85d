# shellcheck shell=bash
# A project's own DEBUG variable (make DEBUG=yes) adds nothing to a command's output.

same "$(DEBUG=yes "$KOKKOS_LAUNCH" "$NVCC_WRAPPER" g++ echo fine 2>&1)" fine
