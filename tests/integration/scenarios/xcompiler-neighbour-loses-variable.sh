#!/usr/bin/env bash
# Removing one option from an -Xcompiler list leaves its neighbours meaning what they meant to nvcc, which expands $NAME in them.
# shellcheck disable=SC2016 # the single quotes hold text for another program
set -eu
command -v nvcc > /dev/null || { echo "needs nvcc on PATH"; exit 77; }
mkdir inc
echo 'int x;' > inc/site.h
echo '#include <site.h>' > a.cpp
export SITE=$PWD
nvcc -Xcompiler '-I$SITE/inc,-ffast-math' -c a.cpp           # control
flagman nvcc -Xcompiler '-I$SITE/inc,-ffast-math' -c a.cpp   # control, without a rule
cat > flagman.toml <<'T'
format = 1
[[rule]]
id = "keep-nans"
why = "The code tests for NaN."
remove = ["-ffast-math"]
T
flagman nvcc -Xcompiler '-I$SITE/inc,-ffast-math' -c a.cpp
