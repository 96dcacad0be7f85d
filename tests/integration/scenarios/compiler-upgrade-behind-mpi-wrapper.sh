#!/usr/bin/env bash
# A rule on a compiler's version applies once the compiler behind mpicxx has been upgraded to that version.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
mkdir bin; touch a.cpp
install_compiler() {
  printf '#!/bin/sh\n[ "$1" = --version ] && { echo "g++ (GCC) %s"; exit; }\necho " $* " > ran.log\n' "$1" > bin/real
  chmod +x bin/real
}
printf '#!/bin/sh\ncase $1 in -show* | --showme*) echo "%s/bin/real"; exit ;; esac\nexec "%s/bin/real" "$@"\n' "$PWD" "$PWD" > bin/mpicxx; chmod +x bin/mpicxx
printf 'format = 1\n[[rule]]\nid = "gcc13-bug"\nwhy = "A reason."\nwhen = { compiler = "gcc", version = ">=13" }\nadd = ["-O0"]\n' > flagman.toml
install_compiler 12.2.0; flagman bin/mpicxx -c a.cpp
sleep 0.1
install_compiler 13.1.0; flagman bin/mpicxx -c a.cpp
grep -q -- ' -O0 ' ran.log || { echo "GCC 13 ran without the rule:$(cat ran.log)"; exit 1; }
