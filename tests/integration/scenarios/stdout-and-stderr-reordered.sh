#!/usr/bin/env bash
# With both streams sent to one file, an untouched command's output keeps the order in which the compiler wrote it.
set -eu
mkdir bin
cat > bin/g++ <<'T'
#!/bin/sh
[ "$1" = --version ] && { echo "g++ (GCC) 12.2.0"; exit; }
i=0
while [ $i -lt 200 ]; do i=$((i + 1)); echo "step $i"; echo "warning about step $i" >&2; done
T
chmod +x bin/g++
touch a.cpp
bin/g++ -c a.cpp > alone.log 2>&1
for _ in 1 2 3; do
  flagman bin/g++ -c a.cpp > through.log 2>&1
  cmp alone.log through.log
done
