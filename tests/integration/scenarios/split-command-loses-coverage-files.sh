#!/usr/bin/env bash
# A compile-and-link that flagman splits leaves its .gcno, .gcda and .dwo files where the compiler alone would.
set -eu
cat > flagman.toml <<'T'
format = 1
[[rule]]
id = "keep-nans"
why = "gaps.cpp tests for NaN."
when = { source = "**/gaps.cpp" }
remove = ["-ffast-math"]
T
echo 'int gaps(); int main() { return gaps(); }' > main.cpp
echo 'int gaps() { return 0; }' > gaps.cpp
mkdir plain ruled tmp
export TMPDIR=$PWD/tmp
(cd plain && g++ -g -gsplit-dwarf --coverage -ffast-math ../main.cpp ../gaps.cpp -o app && ./app)
(cd ruled && flagman g++ -g -gsplit-dwarf --coverage -ffast-math ../main.cpp ../gaps.cpp -o app && ./app)
echo "g++:     $(cd plain && echo *)"
echo "flagman: $(cd ruled && echo *)"
echo "left in TMPDIR: $(find tmp -type f -printf '%p ')"
[ "$(ls plain)" = "$(ls ruled)" ]
