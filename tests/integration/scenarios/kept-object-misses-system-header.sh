#!/usr/bin/env bash
# A header under -isystem that the makefile names rebuilds its object, also when the rules were edited at the same time.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
mkdir inc; echo '#define V 1' > inc/v.h
printf '#include <stdio.h>\n#include <v.h>\nint main(void) { printf("%%d\\n", V); }\n' > a.c
printf 'app: a.o\n\t$(CC) a.o -o app\na.o: a.c inc/v.h\n\t$(CC) -MMD -isystem inc -c a.c\n-include a.d\n' > Makefile
echo 'format = 1' > flagman.toml
sleep 0.1; flagman record -- make -s; sleep 0.1
echo '#define V 2' > inc/v.h; echo '# a comment' >> flagman.toml
flagman record -- make -s
[ "$(./app)" = 2 ] || { echo "the program prints $(./app), and the header says 2"; exit 1; }
