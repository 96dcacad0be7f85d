#!/usr/bin/env bash
# A second search from another node does not make a running search give a wrong verdict: one of them stops with status 2, or both are right.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
mkdir project; cd project
cat > f.c <<'END'
__attribute__((noinline)) int st(int *i, float *f) { *i = 1; *f = 0; return *i; }
int f(void) { int x; int *volatile p = &x; return st(p, (float *)p); }
END
echo 'int f(void); int main(void) { return f(); }' > main.c
printf 'CFLAGS=-O2\napp: main.o f.o\n\t$(CC) $^ -o $@\n' > Makefile
flagman record -- make -s
printf 'for _ in $(seq 400); do [ -e "$1" ] && break; sleep 0.1; done\n' > ../await
# The first search's second run waits in the queue until the second search has a trial in place.
first_test='echo >> ../runs; [ $(wc -l < ../runs) != 2 ] || { touch ../queued; sh ../await ../go; }; ./app'
second_test='./app && touch ../go && sh ../await ../done'
FLAGMAN_HOST=login1 flagman bisect . --test "$first_test" > ../first 2> /dev/null & first=$!
sh ../await ../queued
{ FLAGMAN_HOST=login2 timeout 60 flagman bisect . --test "$second_test" > /dev/null 2>&1 || true; touch ../go; } &
status=0; wait $first || status=$?
touch ../done; wait
[ $status = 2 ] || grep -q -- -fno-strict-aliasing ../first || { echo "the first search ended with $status:"; head -n 2 ../first; exit 1; }
