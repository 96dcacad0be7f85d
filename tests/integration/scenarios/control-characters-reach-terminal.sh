#!/usr/bin/env bash
# diff, stats, explain and audit show control characters of their input in a visible form instead of sending them to the terminal.
# shellcheck disable=SC2059 # the variable is the format
set -eu
entry='[{"directory":"/b","file":"a.cpp","arguments":["g++",%s"-c","a.cpp"]}]\n'
printf "$entry" '' > one.json
printf "$entry" '"-DRED=\u001b[31m",' > two.json
flagman diff one.json two.json > diff.txt || true
echo 'int x;' > a.cpp
mkdir .flagman
flagman g++ $'-DRED=\e[31m' -c a.cpp
flagman explain --build . a.cpp > explain.txt
printf "g++ -c a.cpp\nnvcc fatal   : Unsupported gpu architecture 'compute_90'\b\b\b\a\n" > make.log
flagman audit make.log > audit.txt || true
if grep -l $'[\e\b\a]' diff.txt explain.txt audit.txt; then exit 1; fi
