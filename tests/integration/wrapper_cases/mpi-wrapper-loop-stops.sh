# shellcheck shell=bash
# When the host compiler is an MPI wrapper that points back at the wrapper, it builds or stops rather than recursing.

# The stand-in for mpicxx cuts the loop itself at depth 4, so a failing tool cannot run away.
# It adds -arch so that a stale default architecture cannot end the loop by accident.
cat > mpicxx <<'END'
#!/bin/sh
export DEPTH=$((DEPTH + 1))
if [ "$DEPTH" -ge 4 ]; then : > "$HERE/runaway"; exit 1; fi
exec "${OMPI_CXX:-g++}" "$@" $([ -n "$OMPI_CXX" ] && echo -arch=sm_80)
END
chmod +x mpicxx; cuda_program '' '' > main.cpp
"$NVCC_WRAPPER" -arch=sm_80 -c main.cpp -o control.o; test -s control.o
HERE=$PWD DEPTH=0 OMPI_CXX=$NVCC_WRAPPER NVCC_WRAPPER_DEFAULT_COMPILER=$PWD/mpicxx ./mpicxx -c main.cpp -o main.o 2> err.txt || test -s err.txt
test ! -e runaway
