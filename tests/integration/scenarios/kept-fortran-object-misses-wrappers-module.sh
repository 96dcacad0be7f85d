#!/usr/bin/env bash
# A Fortran object is compiled again for a changed module that the compiler's wrapper finds, however long ago the rules were edited.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
mkdir bin lib
printf '#!/bin/sh\nexec gfortran -I"%s/lib" "$@"\n' "$PWD" > bin/mpif90; chmod +x bin/mpif90; export PATH=$PWD/bin:$PATH
library() { printf 'module grid\n  integer, parameter :: cells = %s\nend module\n' "$1" > lib/grid.f90; (cd lib; gfortran -c grid.f90); }
printf 'program main\n  use grid\n  print "(i0)", cells\nend program\n' > main.f90
printf 'app: main.o\n\t$(FC) main.o -o app\nmain.o: main.f90 lib/grid.mod\n\t$(FC) -c main.f90\n' > Makefile
echo 'format = 1' > flagman.toml; library 1
sleep 0.1; make -s FC="flagman mpif90"; sleep 0.1
echo '# a comment' >> flagman.toml; make -s FC="flagman mpif90"; sleep 0.1 # a build later, the library changes
library 2; make -s FC="flagman mpif90"
[ "$(./app)" = 2 ] || { echo "the program has $(./app) cells, and the module has 2"; exit 1; }
