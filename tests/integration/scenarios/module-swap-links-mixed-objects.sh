#!/usr/bin/env bash
# After a variable that a rule reads has changed, a build does not link objects from both values, or it stops and names the variable.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
mkdir -p lib-1/include lib-2/include
echo 'struct grid { int n; };' > lib-1/include/grid.h
echo 'struct grid { int kind, n; };' > lib-2/include/grid.h
printf '#include <grid.h>\nint size(struct grid *g) { return g->n; }\n' > size.c
printf '#include <grid.h>\nint size(struct grid *);\nint main(void) { struct grid g = {.n = 7}; return size(&g) != 7; }\n' > main.c
printf 'format = 1\n[[rule]]\nid = "grid"\nwhy = "A reason."\nadd = ["-I${GRID_ROOT}/include"]\n' > flagman.toml
printf 'cmake_minimum_required(VERSION 3.19)\nproject(app C)\nadd_executable(app main.c size.c)\n' > CMakeLists.txt
export GRID_ROOT=$PWD/lib-1
cmake -C "$PREFIX/share/flagman/flagman.cmake" -G Ninja -B build > /dev/null
cmake --build build > /dev/null; build/app; sleep 0.1
export GRID_ROOT=$PWD/lib-2 # as "module swap" does
echo '/* an edit */' >> main.c
cmake --build build > log 2>&1 || { cat log; grep -qE 'GRID_ROOT|stale' log; exit; }
build/app || { cat log; echo "the two objects disagree about struct grid"; exit 1; }
