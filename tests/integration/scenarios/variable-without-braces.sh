#!/usr/bin/env bash
# A rule's -I$NAME/include reaches that directory as it would in a shell, or the compile stops and names the rule or the variable.
# shellcheck disable=SC2016
set -eu
mkdir -p old/include new/include
echo '#define RELEASE 1' > old/include/grid.h; echo '#define RELEASE 2' > new/include/grid.h
printf '#include <grid.h>\nint main(void) { return RELEASE != 2; }\n' > a.c
printf 'format = 1\n[[rule]]\nid = "new-grid"\nwhy = "The system has an old release."\nadd = ["-I$GRID_ROOT/include"]\n' > flagman.toml
export GRID_ROOT=$PWD/new
flagman gcc -isystem old/include a.c -o app 2> err || { cat err; grep -qE 'new-grid|GRID_ROOT|flagman.toml' err; exit; }
./app || { echo "the system's old header was taken, and the compile said '$(cat err)'"; exit 1; }
