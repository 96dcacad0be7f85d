#!/usr/bin/env bash
# An edit of flagman.toml rebuilds an object with a dependency file also in a directory such as Jenkins's label=gpu.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
try() {
  mkdir "$1"
  cd "$1"
  rules() { printf 'format = 1\n[[rule]]\nid = "v"\nwhy = "test"\ndefine = ["V=%s"]\n' "$1" > flagman.toml; }
  echo 'int main() { return V; }' > a.cpp
  printf 'rule cxx\n  command = flagman g++ -MD -MF $out.d -c $in -o $out\n  depfile = $out.d\n  deps = gcc\nbuild a.o: cxx a.cpp\n' > build.ninja
  rules 1
  ninja > /dev/null
  sleep 1
  rules 0
  echo "$1: $(ninja | tail -1)"
  g++ a.o -o app
  ./app
}
(try label-gpu)   # control
(try label=gpu)
