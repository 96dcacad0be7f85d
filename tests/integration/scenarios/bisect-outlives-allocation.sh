#!/usr/bin/env bash
# When the allocation ends and srun can start nothing, bisect takes that for no verdict, and a second call does not start from the beginning.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
echo 'int missing(double x) { return x != x; }' > gaps.c
cat > main.c <<'END'
#include <stdlib.h>
int missing(double);
int main(void) { return missing(strtod("nan", 0)) ? 0 : 1; }
END
printf 'CFLAGS = -O2 -ffast-math\napp: main.o gaps.o\n\t$(CC) $^ -o $@\n' > Makefile
# salloc sends its command no signal unless it is interactive or has -K. srun then ends with status 1.
mkdir bin
cat > bin/srun <<END
#!/bin/sh
if [ "\$(wc -l < "$PWD/started")" -ge "\$(cat "$PWD/allowed")" ]; then
  echo "srun: error: Slurm job 4711 has expired" >&2
  echo "srun: Check SLURM_JOB_ID environment variable. Expired or invalid job 4711" >&2
  exit 1
fi
echo run >> "$PWD/started"
exec "\$@"
END
chmod +x bin/srun
export PATH=$PWD/bin:$PATH
flagman record -- make CC=gcc
search() { : > started; echo "$1" > allowed; flagman bisect . --make 'make CC=gcc' --test 'srun ./app' > log 2>&1; }
search 1000
whole=$(wc -l < started)
if search 8; then echo "a result without the runs for it"; exit 1; fi
tail -n 3 log
search 1000
again=$(wc -l < started)
((again < whole)) || { echo "the 8 finished runs were lost: $again runs again, of $whole"; exit 1; }
