#!/usr/bin/env bash
# A header that newly exists, and that the makefile depends on, rebuilds its object even though a comment in the rules changed too.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
cat > a.c <<'END'
#if __has_include("site.h")
#include "site.h"
#else
#define RESULT 1
#endif
int main(void) { return RESULT; }
END
printf 'app: a.o\n\t$(CC) a.o -o app\na.o: a.c $(wildcard *.h)\n\t$(CC) -MD -c a.c\n-include a.d\n' > Makefile
echo 'format = 1' > flagman.toml
sleep 0.1; make -s CC="flagman gcc"; sleep 0.1
echo '#define RESULT 0' > site.h; echo '# a comment' >> flagman.toml # one "git pull" brings both
make -s CC="flagman gcc"
./app || { echo "make asked for the compile, and flagman kept the old object"; exit 1; }
