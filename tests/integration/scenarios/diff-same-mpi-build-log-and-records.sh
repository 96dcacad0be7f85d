#!/usr/bin/env bash
# The log of an MPI build and `flagman record` of the very same build do not differ.
set -eu
command -v mpicc > /dev/null || { echo "needs mpicc on PATH"; exit 77; }
mkdir plain
printf '#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n' > plain/a.c
printf 'app: a.o\n\tmpicc a.o -o $@\na.o: a.c\n\tmpicc -O1 -c $< -o $@\n' > plain/Makefile
cp -r plain recorded
(cd plain && make > make.log)
(cd recorded && flagman record -- make)
flagman diff plain/make.log recorded
