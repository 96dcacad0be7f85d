#!/usr/bin/env bash
# Records stay near FLAGMAN_RECORD_LIMIT when each rebuild runs on another host, as in CI containers or on batch nodes.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
mkdir .flagman bin
printf '#!/bin/sh\n[ "$1" = --version ] && echo "g++ (GCC) 12.2.0"\nexit 0\n' > bin/g++
chmod +x bin/g++
touch a.cpp
export FLAGMAN_RECORD_LIMIT=1
options=(-I/opt/software/stack/include/directory{1..700})
for night in $(seq 30); do
  for object in $(seq 20); do
    FLAGMAN_HOST=runner-$night flagman bin/g++ "${options[@]}" -c a.cpp -o "$object.o"
  done
  touch -d '3 days ago' .flagman/*.jsonl   # that host is now long idle
done
size=$(cat .flagman/*.jsonl | wc -c)
echo "20 outputs, limit 1 MiB, records $((size / 1048576)) MiB in $(find .flagman -type f | wc -l) files"
[ "$size" -lt $((4 * 1048576)) ]
