#!/usr/bin/env bash
# A command that compiles and links still works when a rule makes its source HIP, or adds an archive to it.
# hipcc reads every file after a .cpp source as HIP, unless -x none stands between them.
# shellcheck disable=SC2015
set -eu
printf '#include <hip/hip_runtime.h>\n__global__ void k() {}\nint zero();\nint main() { return zero(); }\n' > main.cpp
echo 'int zero() { return 0; }' > zero.cpp
g++ -fPIC -c zero.cpp
ar rcs libzero.a zero.o
hipcc --offload-arch=gfx90a main.cpp -x none zero.o -o plain
rule() { printf 'format = 1\n[[rule]]\nid = "rule-1"\nwhy = "A test."\n' > flagman.toml; printf '%s\n' "$@" >> flagman.toml; }
status=0
links() { rm -f app; flagman "$@" -o app > log 2>&1 && [ -x app ] || { echo "$*: $(grep -a -m1 error log)"; status=1; }; }
rule 'when = { source = "**/main.cpp" }' 'language = "hip"' 'add = ["--offload-arch=gfx90a"]'
links g++ main.cpp zero.o
rule 'when = { step = "link" }' "add = [\"$PWD/libzero.a\"]"
links hipcc --offload-arch=gfx90a main.cpp
exit $status
