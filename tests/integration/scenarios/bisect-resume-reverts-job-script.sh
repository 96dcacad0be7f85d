#!/usr/bin/env bash
# A job script that the user edits while a search is interrupted keeps the edit when the search goes on.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
top=$PWD; mkdir project; cd project
cat > f.c <<'END'
__attribute__((noinline)) int st(int *i, float *f) { *i = 1; *f = 0; return *i; }
int f(void) { int x; int *volatile p = &x; return st(p, (float *)p); }
END
echo 'int f(void); int main(void) { return f(); }' > main.c
printf 'CFLAGS=-O2\napp: main.o f.o\n\t$(CC) $^ -o $@\n' > Makefile
echo '#SBATCH -N 1' > job.sub
flagman record -- make -s
test="[ -e '$top/go' ] || { touch '$top/in'; sleep 20; }; ./app"
flagman bisect . --test "$test" > /dev/null 2>&1 & search=$!
for _ in $(seq 300); do [ -e "$top/in" ] && break; sleep 0.1; done
kill -TERM $search; wait $search || true
echo '#SBATCH -t 12:00:00' >> job.sub
touch "$top/go"
flagman bisect . --test "$test" > /dev/null 2>&1 || true
grep -q 12:00:00 job.sub || { echo "the edit to job.sub is gone"; exit 1; }
