#!/usr/bin/env bash
# A secret that a rule takes from a variable is in none of the files that flagman keeps, even if the compiler prints it.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
printf 'format = 1\n[[rule]]\nid = "licence"\nwhy = "A reason."\ndefine = ["LICENCE=${API_TOKEN}"]\n' > flagman.toml
printf '#define S2(x) #x\n#define S(x) S2(x)\n#pragma message "licence " S(LICENCE)\nint a;\n' > a.c
export API_TOKEN=made_up_4711
flagman gcc -MD -c a.c 2> /dev/null
mkdir .flagman
flagman gcc -MD -c a.c 2> /dev/null
mkdir -p "$XDG_CACHE_HOME"
if grep -rl "$API_TOKEN" .flagman "$XDG_CACHE_HOME"; then echo "these hold the secret"; exit 1; fi
