#!/usr/bin/env bash
# An interrupted search leaves the date of a program that the build does not make, since scratch file systems purge by date.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
top=$PWD; mkdir project; cd project
cat > f.c <<'END'
__attribute__((noinline)) int st(int *i, float *f) { *i = 1; *f = 0; return *i; }
int f(void) { int x; int *volatile p = &x; return st(p, (float *)p); }
END
echo 'int f(void); int main(void) { return f(); }' > main.c
printf 'CFLAGS=-O2\napp: main.o f.o\n\t$(CC) $^ -o $@\n' > Makefile
flagman record -- make -s
mkdir runs; cp /bin/true runs/postprocess; before=$(date -r runs/postprocess +%F)
test="if ./app; then touch '$top/in'; sleep 20; else false; fi"
flagman bisect . --test "$test" > /dev/null 2>&1 & search=$!
for _ in $(seq 300); do [ -e "$top/in" ] && break; sleep 0.1; done
kill -TERM $search; wait $search || true
flagman record -- make -s
[ "$(date -r runs/postprocess +%F)" = "$before" ] || { echo "runs/postprocess is dated $(date -r runs/postprocess +%F)"; exit 1; }
