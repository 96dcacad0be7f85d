#!/usr/bin/env bash
# A variable that holds two options, used as add = ["${NAME}"], gives both, or the compile stops and names the rule or the variable.
# shellcheck disable=SC2016
set -eu
printf 'format = 1\n[[rule]]\nid = "site-flags"\nwhy = "The module says what its library was built with."\nadd = ["${GRID_CFLAGS}"]\n' > flagman.toml
printf '#if defined WITH_MPI && defined WIDE_INDEX\nint main(void) { return 0; }\n#else\nint main(void) { return 1; }\n#endif\n' > a.c
export GRID_CFLAGS='-DWITH_MPI -DWIDE_INDEX'
flagman gcc a.c -o app 2> err || { cat err; grep -qE 'site-flags|GRID_CFLAGS' err; exit; }
./app || { echo "a macro is missing, the compile said '$(cat err)', and it $(flagman explain gcc a.c | grep runs)"; exit 1; }
