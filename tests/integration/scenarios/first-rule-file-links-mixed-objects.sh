#!/usr/bin/env bash
# After a first flagman.toml, make with CC="flagman gcc" does not link objects from before the rule with objects from after it.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
printf '#ifndef REAL\n#define REAL float\n#endif\nREAL half(REAL);\n' > real.h
printf '#include "real.h"\nREAL half(REAL x) { return x / 2; }\n' > half.c
printf '#include "real.h"\nint main(void) { return half(3) != 1.5; }\n' > main.c
printf 'CFLAGS = -MMD\napp: main.o half.o\n\t$(CC) $^ -o $@\n-include *.d\n' > Makefile
make -s CC="flagman gcc"; ./app; sleep 0.1
printf 'format = 1\n[[rule]]\nid = "wide"\nwhy = "A reason."\ndefine = ["REAL=double"]\n' > flagman.toml
echo '/* an edit */' >> main.c
make CC="flagman gcc" > log 2>&1 || { cat log; grep -q 'half\.[oc]' <(grep -v '^flagman gcc' log); exit; }
./app || { cat log; echo "main.o has doubles and half.o has floats"; exit 1; }
