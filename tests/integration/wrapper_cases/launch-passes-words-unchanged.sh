# shellcheck shell=bash disable=SC2016
# A command that is not redirected gets its words byte for byte and returns its own status.

printf '#!/bin/sh\nprintf "[%%s]" "$@"\nexit 7\n' > tool; chmod +x tool
rc=0; got=$("$KOKKOS_LAUNCH" "$NVCC_WRAPPER" g++ ./tool 'a b' '' '$HOME' 'x<>y' '*') || rc=$?
same "$got/$rc" '[a b][][$HOME][x<>y][*]/7'
