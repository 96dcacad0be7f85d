#!/usr/bin/env bash
# The clangd view of a command of mpicc names the directory of mpi.h, which clangd cannot learn from the wrapper.
set -eu
command -v mpicc > /dev/null || { echo "needs mpicc on PATH"; exit 77; }
mkdir .flagman
printf '#include <mpi.h>\nint main(void) { return MPI_Init(0, 0); }\n' > a.c
flagman mpicc -c a.c
flagman db --view clangd -o compile_commands.json
cat compile_commands.json
while read -r directory; do
  if [ -e "$directory/mpi.h" ]; then exit 0; fi
done < <(grep -oE '/[^" ]+' compile_commands.json)
echo "no directory in the database holds mpi.h"; exit 1
